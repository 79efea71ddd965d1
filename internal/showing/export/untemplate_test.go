package export

import (
	"slices"
	"strings"
	"testing"

	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/seeded"
)

// Only lines with template text go, and each is reported.
func FuzzUntemplate(f *testing.F) {
	seeded.Fuzz(f, "{{- if .Values.crds }}\nkind: CustomResourceDefinition\nmetadata:\n  name: as.b.c\n  labels:\n    app: {{ .Release.Name }}\n"+
		"    {{- with .Values.labels }}\n    {{- toYaml . }}\n    {{- end }}\nspec:\n  group: b.c\n  {{ if .x }}\n  {{ end }}\n{{- end }}\n---\nkind: Pod\n")
	f.Fuzz(func(t *testing.T, text string) {
		docs := manifest.Split("f", text)
		cleaned, removed := untemplate(docs)
		for i, doc := range docs {
			kept := strings.Split(cleaned[i].Text, "\n")
			for line := range strings.SplitSeq(doc.Text, "\n") {
				if len(kept) > 0 && kept[0] == line {
					kept = kept[1:]
				} else if !strings.Contains(line, "{{") || !slices.Contains(removed, strings.TrimSpace(line)) {
					t.Fatalf("%q is lost", line)
				}
			}
		}
	})
}
