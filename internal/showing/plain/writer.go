// Package plain keeps what refit prints from being obeyed, by a CI runner that
// reads the log or by a terminal.
package plain

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"sigs.k8s.io/yaml"
)

// Writer breaks up the marks that start a workflow command, and spells out control
// characters other than colours. It holds nothing back, so a prompt shows at once.
type Writer struct {
	out    io.Writer
	escape func(rune) string

	mu   sync.Mutex
	line line
}

// NewWriter returns a Writer for text that people read. It breaks a mark with a backslash.
func NewWriter(out io.Writer) *Writer { return &Writer{out: out, escape: Spell} }

// NewJSONWriter returns a Writer for JSON, which keeps its meaning: a mark can only be within a string.
func NewJSONWriter(out io.Writer) *Writer {
	return &Writer{out: out, escape: func(r rune) string { return fmt.Sprintf(`\u%04x`, r) }}
}

// Text returns whole lines as NewWriter would write them.
func Text(text string) string { return NewWriter(nil).filter(text) }

// Beneath returns the stream that a Writer writes to, and any other as it is.
func Beneath(w io.Writer) io.Writer {
	if filter, ok := w.(*Writer); ok {
		return filter.out
	}
	return w
}

func (w *Writer) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if _, err := io.WriteString(w.out, w.filter(string(data))); err != nil {
		return 0, err
	}
	return len(data), nil
}

var colour = regexp.MustCompile(`^\x1b\[[0-9;]*m`)

func (w *Writer) filter(text string) string {
	var out strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == '\x1b' && colour.MatchString(text):
			size = len(colour.FindString(text))
			out.WriteString(text[:size])
		case w.line.completesMark(r) || IsControl(r) && !strings.HasPrefix(text, "\r\n"):
			out.WriteString(w.escape(r))
			w.line = line{begun: true}
		default:
			out.WriteString(text[:size])
			w.line = w.line.after(r)
		}
		text = text[size:]
	}
	return out.String()
}

// IsControl reports whether a character does more to a terminal than a line break or a tab does.
func IsControl(r rune) bool {
	return r != '\n' && r != '\t' && (unicode.IsControl(r) || r >= utf8.RuneSelf && unicode.Is(unicode.Bidi_Control, r))
}

// Spell returns a character after a backslash, as \r, \x1b or \[.
func Spell(r rune) string {
	if !IsControl(r) {
		return `\` + string(r)
	}
	return strings.Trim(fmt.Sprintf("%+q", r), "'")
}

// line is how far a line has come towards a mark. GitHub Actions obeys :: after any
// indent, and ##[ anywhere. Azure Pipelines has ##vso[, and TeamCity ##teamcity[.
type line struct {
	begun bool // it has more than an indent
	colon bool // it is an indent and one colon
	// hashes counts those that it ends with, and word says that it ends with two and some letters.
	hashes int
	word   bool
}

func (l line) completesMark(r rune) bool {
	return r == ':' && l.colon || r == '[' && (l.hashes >= 2 || l.word)
}

func (l line) after(r rune) line {
	switch {
	case r == '\n':
		return line{}
	case r == '#':
		return line{begun: true, hashes: l.hashes + 1}
	case unicode.IsSpace(r), r == utf8.RuneError: // that may be a space which two writes share
		return line{begun: l.begun}
	}
	return line{begun: true, colon: r == ':' && !l.begun, word: unicode.IsLetter(r) && (l.hashes >= 2 || l.word)}
}

// betweenDocuments also takes the comments that lead a document, such as Helm's "# Source:".
var betweenDocuments = regexp.MustCompile(`(?m)^---[ \t\r]*\n(#.*\n)*`)

// YAML returns a stream with the same meaning, in which a Writer finds nothing to change.
// A block scalar has no escapes, so a document that needs some becomes JSON, which is YAML too.
func YAML(stream string) string {
	var out strings.Builder
	done := 0
	for _, gap := range betweenDocuments.FindAllStringIndex(stream, -1) {
		out.WriteString(document(stream[done:gap[0]]))
		out.WriteString(Text(stream[gap[0]:gap[1]]))
		done = gap[1]
	}
	return out.String() + document(stream[done:])
}

func document(text string) string {
	escaped := Text(text)
	if escaped == text {
		return text
	}
	data, err := yaml.YAMLToJSON([]byte(text))
	var indented bytes.Buffer
	if err != nil || string(data) == "null" || json.Indent(&indented, data, "", "  ") != nil {
		return escaped // it is comments, or no YAML, so it has no meaning to keep
	}
	return NewJSONWriter(nil).filter(indented.String()) + "\n"
}
