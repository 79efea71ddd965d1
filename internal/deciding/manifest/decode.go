package manifest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	yamlv3 "go.yaml.in/yaml/v3"
	kjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"
)

// decode returns a document's value. Of a repeated key the last one wins, and
// repeat says where that happened first.
func decode(doc Doc) (value any, repeat string, err error) {
	if !utf8.ValidString(doc.Text) {
		return nil, "", NotText(doc.Path)
	}
	data, repeat, err := toJSON(doc)
	if err == nil {
		err = kjson.UnmarshalCaseSensitivePreserveInts(data, &value)
	}
	if err != nil {
		return nil, "", syntaxError(doc, err)
	}
	return value, repeat, nil
}

func toJSON(doc Doc) (data []byte, repeat string, err error) {
	text := []byte(doc.Text + "\n")
	// The YAML reader refuses some JSON, such as an emoji in two \u escapes.
	if startsWithBrace(doc.Text) && json.Valid(text) {
		var value any
		repeats, err := kjson.UnmarshalStrict(text, &value, kjson.DisallowDuplicateFields)
		if err != nil {
			return nil, "", errors.New("a number is out of range")
		}
		if len(repeats) > 0 {
			repeat = cmp.Or(repeatedKey(doc), doc.Where()+": "+repeats[0].Error())
		}
		data, err = json.Marshal(value) // which makes 1.0 a 1, as for YAML
		return data, repeat, err
	}
	data, refusal := yaml.YAMLToJSONStrict(text)
	if refusal == nil {
		return data, "", nil
	}
	data, err = yaml.YAMLToJSON(text)
	if err != nil {
		return nil, "", err
	}
	// The strict reader also takes a key that overrides a merged one for a repeat.
	repeat = repeatedKey(doc)
	if repeat == "" && !strings.Contains(doc.Text, "<<") {
		repeat = syntaxError(doc, refusal).Error() // two spellings of one key, such as on and yes
	}
	return data, repeat, nil
}

// repeatedKey says where a map first sets a key that it has already.
func repeatedKey(doc Doc) string {
	roots, _ := trees(doc) // the caller has read it in its own way
	first, again := findRepeat(&yamlv3.Node{Content: roots})
	if again == nil {
		return ""
	}
	return fmt.Sprintf("%s: the key %q is already set on line %d", doc.within(again.Line).Where(), again.Value, doc.within(first.Line).Line)
}

func findRepeat(node *yamlv3.Node) (first, again *yamlv3.Node) {
	keys := map[string]*yamlv3.Node{}
	for i, child := range node.Content {
		if node.Kind == yamlv3.MappingNode && i%2 == 0 && child.Tag != "!!merge" {
			if first := keys[child.Value]; first != nil {
				return first, child
			}
			keys[child.Value] = child
		}
		if first, again := findRepeat(child); again != nil {
			return first, again
		}
	}
	return nil, nil
}

// blockMap matches a document that starts with a key at the left margin, and so
// lasts until the text ends or a line break other than \n hides a separator.
var blockMap = regexp.MustCompile(`\A([ \t]*(#.*)?\n)*[A-Za-z]\w*:\s`)

// checkEnd refuses text that goes on after its document, which the YAML reader
// would pass over in silence.
func checkEnd(doc Doc) error {
	usual := blockMap.MatchString(doc.Text) && !strings.Contains(doc.Text, "\n%") &&
		!strings.Contains(doc.Text, "\u0085") && !strings.Contains(doc.Text, "\u2028") && !strings.Contains(doc.Text, "\u2029")
	if usual || json.Valid([]byte(doc.Text)) {
		return nil
	}
	roots, err := trees(doc)
	if len(roots) > 1 || len(roots) == 1 && err != nil {
		return fmt.Errorf("%s: invalid YAML: more text follows this document; mend the indentation, or put a line of --- between the two", doc.Where())
	}
	return nil
}

// Values lays the documents of a values file over base, as Helm does. Of a
// repeated key the last one wins, and repeats has each document's first.
func Values(base map[string]any, path, text string) (repeats []string, err error) {
	var aliases Aliases
	for doc := range documents(path, text) {
		if err := aliases.Add(doc); err != nil {
			return nil, err
		}
		value, repeat, err := decode(doc)
		if err == nil {
			err = checkEnd(doc)
		}
		if err != nil {
			return nil, err
		}
		if repeat != "" {
			repeats = append(repeats, repeat)
		}
		table, ok := value.(map[string]any)
		if !ok && value != nil {
			return nil, fmt.Errorf("%s: values must be a map of names to values", doc.Where())
		}
		if err := CheckNesting(table); err != nil {
			return nil, fmt.Errorf("%s: %w", doc.Where(), err)
		}
		withFloats(table)
		merge(base, table)
	}
	return repeats, nil
}

// withFloats makes every number a float64, which is what templates get from Helm.
func withFloats(value any) any {
	switch value := value.(type) {
	case int64:
		return float64(value)
	case map[string]any:
		for key, item := range value {
			value[key] = withFloats(item)
		}
	case []any:
		for i, item := range value {
			value[i] = withFloats(item)
		}
	}
	return value
}

// merge is Helm's MergeMaps without its copy of base for each document.
func merge(base, over map[string]any) {
	for key, value := range over {
		below, wasMap := base[key].(map[string]any)
		if table, isMap := value.(map[string]any); isMap && wasMap {
			merge(below, table)
		} else {
			base[key] = value
		}
	}
}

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
