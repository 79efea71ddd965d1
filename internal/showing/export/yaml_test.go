package export

import (
	"reflect"
	"strings"
	"testing"

	yamlv3 "go.yaml.in/yaml/v3"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"
)

func TestTextSurvivesYAMLAndHelm(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"a", " ", "\n", "\t", "\r", "---", "#", ": ", "- ", "=", "y", "0", "1e3", ":", "~", "'", `"`, `\`, "|", "{", "}", "{{", "-}}",
		"${x}", "<no value>", "<<", "null", "é", "\u2028", "\u0085", "\ufeff", "\x00",
	})
	texts := rapid.Map(rapid.SliceOfN(pieces, 0, 6), func(parts []string) string { return strings.Join(parts, "") })
	dir := t.TempDir()
	rapid.Check(t, func(r *rapid.T) {
		text := texts.Draw(r, "text")
		want := map[string]any{"apiVersion": "v1", "kind": "Thing", "metadata": map[string]any{"name": "a"},
			"spec": map[string]any{"list": []any{text, map[string]any{text: text}}, "z": text}}
		var old, modern map[string]any
		if err := yaml.Unmarshal(encode(want), &old); err != nil || !reflect.DeepEqual(old, want) {
			r.Fatalf("YAML 1.1 reads %q (%v) from\n%s", old, err, encode(want))
		}
		if err := yamlv3.Unmarshal(encode(want), &modern); err != nil || !reflect.DeepEqual(modern, want) {
			r.Fatalf("YAML 1.2 reads %q (%v) from\n%s", modern, err, encode(want))
		}
		writeFiles(t, dir, map[string]string{"Chart.yaml": chartFile, "templates/a.yaml": string(asTemplates(Files{"a": encode(want)})["a"])})
		if got := rendered(t, dir, nil).Objects[0].Body.Object; !reflect.DeepEqual(got, want) {
			r.Fatalf("Helm renders %q", got)
		}
	})
}

func TestScalarsThatYAML11WouldMisread(t *testing.T) {
	got := string(encode([]any{"=", "No", "1:30", "0o7", "1_000", "2001-01-01", 1e21, 1e6, int64(1<<53 + 1)}))
	want := `- "="
- "No"
- "1:30"
- "0o7"
- "1_000"
- "2001-01-01"
- 1000000000000000000000
- 1000000
- 9007199254740993
`
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
