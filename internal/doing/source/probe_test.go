package source

import (
	"fmt"
	"strings"
	"testing"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	helm "helm.sh/helm/v4/pkg/release/v1"
	"sigs.k8s.io/yaml"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// renderFiles renders a chart of some names and contents.
func renderFiles(t *testing.T, values string, target Target, files ...string) *model.Rendered {
	t.Helper()
	buffered := []*archive.BufferedFile{{Name: "Chart.yaml", Data: []byte("apiVersion: v2\nname: op\nversion: 1.0.0\n")}}
	for i := 0; i < len(files); i += 2 {
		if files[i] == "Chart.yaml" {
			buffered[0].Data = append(buffered[0].Data, files[i+1]...)
		} else {
			buffered = append(buffered, &archive.BufferedFile{Name: files[i], Data: []byte(files[i+1])})
		}
	}
	ch, err := loader.LoadFiles(buffered)
	if err != nil {
		t.Fatal(err)
	}
	s := &Source{chart: ch}
	target.Release = model.ReleaseID{Namespace: "ns", Name: "op"}
	if target.Catalog, err = OfflineCatalog(""); err != nil || yaml.Unmarshal([]byte(values), &s.Values) != nil {
		t.Fatal(err, values)
	}
	rendered, err := s.Render(t.Context(), target)
	if err != nil {
		t.Fatal(err)
	}
	return rendered
}

func TestRandomKeys(t *testing.T) {
	const secret = `{{ $ca := genCA "ca" 1 }}apiVersion: v1
kind: Secret
metadata: {name: login}
stringData:
  password: {{ .Values.auth.password | default (randAlphaNum 8) }}
  id: {{ uuidv4 }}
  tls.crt: {{ $ca.Cert | quote }}
  tls.key: {{ $ca.Key | quote }}
  hash: {{ htpasswd "admin" "fixed" | quote }}
  since: {{ now | quote }}
`
	for values, want := range map[string]string{"": "map[id: password:auth.password]", "auth: {password: mine}": "map[id:]"} {
		rendered := renderFiles(t, values, Target{}, "values.yaml", `auth: {password: "", existingSecret: ""}`, "templates/secret.yaml", secret)
		if got := fmt.Sprint(rendered.Random()[model.NewID(model.Secret, "ns", "login")]); got != want {
			t.Errorf("with %q: got %s", values, got)
		}
	}
}

func TestIgnoredValues(t *testing.T) {
	const values = "storageSize: 50Gi\nteam: ours\nlevel: info\nimage: {name: a, pull: Always}\nlabels: {a: b}\nstale: mine\ncache: {size: 3Gi}"
	template := func(body string) string {
		return "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {a: '" + body + "'}}"
	}
	old := renderFiles(t, values, Target{}, "values.yaml", "image: {name: x}", "templates/c.yaml",
		template("{{ .Values.storageSize }} {{ .Values.level }} {{ .Values.image.name }} {{ .Values.image.pull }} {{ .Values.labels }} {{ .Values.stale }}"))
	next := renderFiles(t, values, Target{}, "values.yaml", "storage: {size: 1Gi}\nimage: {name: x}\nlabels: {}\nstale: x", "templates/c.yaml",
		template(`{{ .Values.storage.size }} {{ .Values.level | default "info" }} {{ .Values.image.name }} {{ .Values.labels }}`))
	if got := strings.Join(next.Ignored(old.Chart, ""), " "); got != "image.pull stale storageSize" {
		t.Error(got)
	}
	stored := *renderFiles(t, values, Target{}, "Chart.yaml", "dependencies: [{name: cache}]", "charts/cache/Chart.yaml", "{apiVersion: v2, name: cache, version: 1.0.0}").Chart
	stored.Raw = nil
	stored.SetDependencies()
	if got := strings.Join(next.Ignored(&stored, "storage: 3Gi"), " "); got != "cache" {
		t.Errorf("of a sub-chart: %s", got)
	}
}

func TestSubcharts(t *testing.T) {
	withCache := func(version string, target Target) []model.Finding {
		return renderFiles(t, "", target, "Chart.yaml", "dependencies: [{name: cache, version: "+version+", repository: 'https://example.com', condition: cache.enabled}]",
			"values.yaml", "cache: {enabled: false}", "charts/cache/Chart.yaml", "{apiVersion: v2, name: cache, version: 1.0.0}").Findings
	}
	previous := &model.Record{Release: &helm.Release{Chart: renderFiles(t, "", Target{}, "values.yaml", "a: b").Chart}}
	for want, findings := range map[string][]model.Finding{
		"":                 withCache("1.x", Target{Previous: previous, Reuse: ResetThenReuse}),
		"stale-dependency": withCache("2.0.0", Target{}),
		"subchart-on":      withCache("1.x", Target{Previous: previous, Reuse: ReuseAll}),
	} {
		if got := strings.Join(model.Map(findings, func(f model.Finding) string { return f.Check }), " "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
