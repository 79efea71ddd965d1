package manifest

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Kinds returns those of a stored manifest's objects, by the lines at its left margin and without the cost
// of a Parser. ok is false if any document is written so that only a Parser can tell, as a List is.
func Kinds(text string) (kinds []schema.GroupVersionKind, ok bool) {
	for doc := range documents("", text) {
		var versions, names []string
		empty := true
		for line := range strings.Lines(doc.Text) {
			if line[0] == '#' || strings.TrimSpace(line) == "" {
				continue
			}
			if empty && !isLetter(line[0]) {
				return nil, false
			}
			empty = false
			if rest, found := strings.CutPrefix(line, "apiVersion:"); found {
				versions = append(versions, strings.TrimSpace(rest))
			} else if rest, found := strings.CutPrefix(line, "kind:"); found {
				names = append(names, strings.TrimSpace(rest))
			}
		}
		if empty {
			continue
		}
		if len(versions) != 1 || len(names) != 1 || !isWord(versions[0]) || !isWord(names[0]) || strings.HasSuffix(names[0], "List") {
			return nil, false
		}
		kinds = append(kinds, schema.FromAPIVersionAndKind(versions[0], names[0]))
	}
	return kinds, true
}

func isLetter(c byte) bool { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }

func isWord(text string) bool {
	return text != "" && isLetter(text[0]) && !strings.ContainsAny(text, " \t#:")
}
