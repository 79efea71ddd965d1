package plain

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"

	"sigs.k8s.io/yaml"
)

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
