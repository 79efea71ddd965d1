package manifest

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// NotText is the error for a file in an encoding that nothing marks.
func NotText(path string) error { return fmt.Errorf("%s is not UTF-8 text; save it as UTF-8", path) }

var (
	lineNumber = regexp.MustCompile(`line (\d+): (.*)`)
	// quotesValue matches the YAML reader's messages that repeat a scalar.
	quotesValue = regexp.MustCompile(`(unknown anchor|invalid map key|cannot decode|unsupported map key|unsupported value|anchor )`)
)

// syntaxError says where in the file a document is broken, and never with
// which value: it may be a Secret's.
func syntaxError(doc Doc, err error) error {
	reason := strings.TrimPrefix(err.Error(), "yaml: ")
	if match := quotesValue.FindString(reason); match != "" {
		reason = strings.TrimSpace(match) + "; a value that starts with *, &, ! or { needs quotes"
	}
	line := 1
	if match := lineNumber.FindStringSubmatch(reason); match != nil {
		line, _ = strconv.Atoi(match[1])
		reason = match[2]
	}
	place := doc.within(line)
	switch {
	case strings.Contains(reason, "exceeded max depth"):
		return fmt.Errorf("%s: %w", place.Where(), errTooDeep)
	case strings.Contains(reason, "excessive aliasing"):
		reason = "nearly all of it comes from aliases, which is past the YAML reader's limit"
	case strings.Contains(doc.Text, "\x00"):
		return NotText(doc.Path) // UTF-16 without its mark, most likely
	}
	return fmt.Errorf("%s: invalid YAML: %s%s", place.Where(), reason, hint(doc.Text, line))
}

// slips are what pasting leaves in a file, and the YAML reader does not name.
var slips = []struct {
	*regexp.Regexp
	hint string
}{
	{regexp.MustCompile("(?m)^```"), "remove the Markdown fence"},
	{regexp.MustCompile(`(?m)^ *\t\s*\S`), "indent with spaces, not tabs"},
	{regexp.MustCompile("(?m)(^ *|:)\u00a0"), "replace the no-break space with a plain one"},
	{regexp.MustCompile(`(?m)^\s*//`), "a comment starts with #, not //"},
}

// hint looks for a slip around a line, since the reader can be off by one.
func hint(text string, line int) string {
	lines := strings.SplitN(text, "\n", line+2)
	near := strings.Join(lines[min(max(line-2, 0), len(lines)):min(line+1, len(lines))], "\n")
	for _, slip := range slips {
		if slip.MatchString(near) {
			return "; " + slip.hint
		}
	}
	return ""
}
