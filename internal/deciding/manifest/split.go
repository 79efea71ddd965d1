package manifest

import (
	"encoding/json"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Doc is one YAML document and where it starts.
type Doc struct {
	Path string
	Line int
	Text string
}

// Where reads "path:line".
func (d Doc) Where() string { return d.Path + ":" + strconv.Itoa(d.Line) }

// within returns the place of the document's nth line.
func (d Doc) within(line int) Doc { return Doc{Path: d.Path, Line: d.Line + line - 1} }

// Split cuts text into documents: where Helm does, at each line that starts
// with three dashes, and wherever else a YAML reader would stop in silence.
func Split(path, text string) []Doc { return slices.Collect(documents(path, text)) }

func documents(path, text string) iter.Seq[Doc] {
	text = "\n" + text + "\n"
	// Each of these copies the text, which can run to megabytes.
	if strings.Contains(text, "\r") || strings.Contains(text, "\ufeff") {
		text = lineBreaks.Replace(text)
	}
	if endMarker.MatchString(text) {
		text = endMarker.ReplaceAllString(text, "\n---$1")
	}
	text = strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\n")
	return func(yield func(Doc) bool) {
		line := 1
		for part := range strings.SplitSeq(text, "\n---") {
			for _, piece := range jsonValues(part) {
				body := piece[len(blankLines.FindString(piece)):]
				if strings.TrimSpace(body) != "" && !onlyDirectives(body) {
					skipped := strings.Count(piece[:len(piece)-len(body)], "\n")
					if !yield(Doc{Path: path, Line: line + skipped - 1, Text: trimEnd(body)}) {
						return
					}
				}
				line += strings.Count(piece, "\n")
			}
			line++
		}
	}
}

// jsonValues cuts text after each JSON object that it starts with.
func jsonValues(text string) []string {
	var pieces []string
	for startsWithBrace(text) {
		decoder := json.NewDecoder(strings.NewReader(text))
		if decoder.Decode(new(json.RawMessage)) != nil {
			break
		}
		pieces = append(pieces, text[:decoder.InputOffset()])
		text = text[decoder.InputOffset():]
	}
	return append(pieces, text)
}

func startsWithBrace(text string) bool {
	return strings.HasPrefix(strings.TrimLeft(text, " \t\n"), "{")
}

func onlyDirectives(text string) bool {
	return strings.Contains(text, "%") && directives.MatchString(text)
}

var (
	// Files that were joined can have a byte-order mark at the start of any line.
	lineBreaks = strings.NewReplacer("\r\n\ufeff", "\n", "\n\ufeff", "\n", "\r\n", "\n", "\r", "\n")
	endMarker  = regexp.MustCompile(`\n\.\.\.([ \t\n])`)
	blankLines = regexp.MustCompile(`\A([ \t]*\n)*`)
	directives = regexp.MustCompile(`\A(#.*\n+)*%(YAML|TAG) .*(\n+[%#].*)*\s*\z`)
	// Each starts with a literal, which makes it a hundred times as quick as one for both.
	keepLiteral, keepFolded = regexp.MustCompile(`\|\d?\+`), regexp.MustCompile(`>\d?\+`)
)

// trimEnd drops trailing blank lines, unless a block scalar may ask to keep them.
func trimEnd(text string) string {
	end := len(strings.TrimRight(text, " \t\n"))
	last := strings.IndexByte(text[end:], '\n')
	if last < 0 || keepLiteral.MatchString(text) || keepFolded.MatchString(text) {
		return text
	}
	return text[:end+last]
}
