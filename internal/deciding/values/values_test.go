package values

import (
	"fmt"
	"strings"
	"testing"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"sigs.k8s.io/yaml"
)

func parse(t *testing.T, text string) (values map[string]any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &values); err != nil {
		t.Fatal(err)
	}
	return values
}

func operator(t *testing.T) *chart.Chart {
	const defaults = "# Set this to enable them.\ncrds: {enabled: false}\nreplicaCount: 1\nports: {web: 80}\n# replicaCounts: 2\nimage: {tag: '', pull: Always}\nip: a\n"
	ch := &chart.Chart{
		Metadata: &chart.Metadata{Name: "op", Version: "1.0.0"}, Values: parse(t, defaults),
		Raw:       []*common.File{{Name: "values.yaml", Data: []byte(defaults)}},
		Templates: []*common.File{{Name: "templates/a.yaml", Data: []byte(`{{ .Values.image.tags }} {{ get .Values.image "poll" }}`)}},
	}
	ch.AddDependency(&chart.Chart{Metadata: &chart.Metadata{Name: "redis"}, Values: parse(t, "enabled: true\nsize: 1")})
	return ch
}

func TestDropped(t *testing.T) {
	for _, c := range []struct{ old, next, want string }{
		{"{a: 1, b: {c: 2, d: 3}}", "{b: {c: 5}}", "a b.d"},
		{"{b: {c: 2}}", "{b: null}", ""},
		{"{list: [1, 2]}", "{list: []}", ""},
		{"{replicaCount: 1, redis: {size: 1}, empty: {}, unset: null}", "{}", ""},
		{"{replicaCount: 2, redis: {size: 2}}", "{}", "redis.size replicaCount"},
		{"{ports: null}", "{}", "ports"},
		{"{labels: {example.com/team: a}}", "{}", `labels.example\.com/team`},
	} {
		if got := strings.Join(Dropped(parse(t, c.old), parse(t, c.next), operator(t)), " "); got != c.want {
			t.Errorf("%s to %s: got %q, want %q", c.old, c.next, got, c.want)
		}
	}
}

func TestMisspelt(t *testing.T) {
	for set, want := range map[string]string{
		"{replicacount: 2}":                  "[{replicacount replicaCount}]",
		"{crds: {enable: true}}":             "[{crds.enable crds.enabled}]",
		"{imagi: {tag: a}}":                  "[{imagi image}]",
		"{redis: {sizes: 2}}":                "[{redis.sizes redis.size}]",
		"{IP: b}":                            "[{IP ip}]",
		"{replicaCount: 2, other: {tag: a}}": "[]",
		"{replicaCounts: 2}":                 "[]",
		"{image: {tags: a, poll: b}}":        "[]",
		"{ports: {web2: 81}, id: b}":         "[]",
	} {
		if got := fmt.Sprint(Misspelt(parse(t, set), operator(t))); got != want {
			t.Errorf("%s: got %s, want %s", set, got, want)
		}
	}
}

func TestSameChart(t *testing.T) {
	for name, c := range map[string]struct {
		change func(stored *chart.Chart)
		want   bool
	}{
		"a null default":   {func(ch *chart.Chart) { ch.Values["gone"] = nil }, true},
		"an oversized one": {func(ch *chart.Chart) { ch.Templates = nil }, true},
		"another default":  {func(ch *chart.Chart) { ch.Values["replicaCount"] = 2 }, false},
		"another template": {func(ch *chart.Chart) { ch.Templates[0].Data = nil }, false},
		"another version":  {func(ch *chart.Chart) { ch.Metadata.Version = "2.0.0" }, false},
	} {
		stored := operator(t)
		if c.change(stored); SameChart(stored, operator(t)) != c.want {
			t.Errorf("%s: want %v", name, c.want)
		}
	}
}
