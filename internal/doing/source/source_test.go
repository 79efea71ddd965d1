package source

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"helm.sh/helm/v4/pkg/cli"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// load writes files into a new working directory, and loads spec there.
func load(t *testing.T, files map[string]string, spec Spec) (*Source, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	t.Setenv("HOME", ".")
	for name, text := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	spec.Settings = cli.New()
	return Load(spec)
}

func target() Target {
	catalog, _ := OfflineCatalog("")
	return Target{Release: model.ReleaseID{Namespace: "ns", Name: "op"}, Catalog: catalog}
}

func render(t *testing.T, files map[string]string, spec Spec) (*model.Rendered, error) {
	t.Helper()
	s, err := load(t, files, spec)
	if err != nil {
		return nil, err
	}
	return s.Render(t.Context(), target())
}

const (
	chartFile = "apiVersion: v2\nname: c\nversion: 1.0.0\n"
	configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {word: WORD}\n"
	crdFile   = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: as.b.c}\n" +
		"spec: {group: b.c, scope: Cluster, names: {kind: A, plural: as}}\n"
)

// utf16 saves text as PowerShell does.
func utf16(order unicode.Endianness) func(string) string {
	return func(text string) string {
		out, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
		return out
	}
}

var utf16LE = utf16(unicode.LittleEndian)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for name, save := range map[string]func(string) string{
		"clean":     func(text string) string { return text },
		"bom":       func(text string) string { return "\ufeff---\n" + text },
		"utf-16 le": utf16LE,
		"utf-16 be": utf16(unicode.BigEndian),
	} {
		files := map[string]string{
			"plain.yaml": save(strings.Replace(configMap, "WORD", "café", 1)), "values.yaml": save("word: café\n"),
			"k/kustomization.yaml": save("resources: [a.yml]\n"), "k/a.yml": save(crdFile + "---\n" + strings.Replace(configMap, "WORD", "café", 1)),
			"c/Chart.yaml": chartFile, "c/templates/a.yaml": strings.Replace(configMap, "WORD", "{{ .Values.word }}", 1),
		}
		chart := Spec{Ref: "c"}
		chart.Flags.ValueFiles = []string{"values.yaml"}
		piped := Spec{Ref: "c", Stdin: strings.NewReader(files["values.yaml"])}
		piped.Flags.ValueFiles = []string{"-"}
		for _, spec := range []Spec{{Ref: "plain.yaml"}, {Ref: "k"}, chart, piped} {
			if out, err := render(t, files, spec); err != nil || model.Text(out.Objects[0].Body.Object, "data", "word") != "café" {
				t.Errorf("%s, %s: got %v, %v", name, spec.Ref, out, err)
			}
		}
	}
	if _, err := render(t, map[string]string{"a.yaml": "caf\xe9"}, Spec{Ref: "a.yaml"}); err == nil || !strings.Contains(err.Error(), "a.yaml is not UTF-8") {
		t.Errorf("Latin-1: got %v", err)
	}
}

func TestNamespacesFollowScope(t *testing.T) {
	text := crdFile + "---\napiVersion: b.c/v1\nkind: A\nmetadata: {name: x, namespace: wrong}\n---\n" + configMap +
		"---\napiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {name: r, namespace: wrong}\n"
	out, err := render(t, map[string]string{"a.yaml": text}, Spec{Ref: "a.yaml"})
	if err != nil {
		t.Fatal(err)
	}
	if got := model.FewIDs(model.IDs(out.Objects)); got != "ConfigMap ns/a, CustomResourceDefinition as.b.c, ClusterRole r, A x" {
		t.Errorf("got %s", got)
	}
}

func TestSwitchOfASubChart(t *testing.T) {
	out, err := render(t, map[string]string{
		"c/Chart.yaml":                    chartFile + "dependencies: [{name: crds, version: 1.0.0, condition: crds.install}]\n",
		"c/values.yaml":                   "crds: {install: false, annotate: false}\nbreakCRDs: false\n",
		"c/templates/a.yaml":              `{{ if .Values.breakCRDs }}{{ fail "no" }}{{ end }}` + configMap,
		"c/charts/crds/Chart.yaml":        strings.Replace(chartFile, "name: c", "name: crds", 1),
		"c/charts/crds/templates/as.yaml": crdFile,
	}, Spec{Ref: "c"})
	if err != nil || len(out.Objects) != 1 || len(out.Switches) != 1 || out.Switches[0].Value != "crds.install" {
		t.Errorf("got %+v, %v", out, err)
	}
}

func TestRenderWithCRDs(t *testing.T) {
	for values, want := range map[string]string{
		"{installCRDs: false, crds: {enabled: false}}": "The chart's CRDs were turned on with crds.enabled=true.",
		"{installCRDs: true, crds: {enabled: false}}":  "",
	} {
		s, err := load(t, map[string]string{
			"c/Chart.yaml": chartFile, "c/values.yaml": values,
			"c/templates/as.yaml": "{{ if or .Values.installCRDs .Values.crds.enabled }}" + crdFile + "{{ end }}",
		}, Spec{Ref: "c"})
		if err != nil {
			t.Fatal(err)
		}
		out, err := s.RenderWithCRDs(t.Context(), target())
		if err != nil || len(out.CRDs()) != 1 || out.Switches != nil {
			t.Fatalf("%s: got %+v, %v", values, out, err)
		}
		got := ""
		for _, f := range out.Findings {
			got += f.Message
		}
		if got != want {
			t.Errorf("%s: got %q", values, got)
		}
	}
}

func TestChartsAreReadAsLenientlyAsHelmReadsThem(t *testing.T) {
	out, err := render(t, map[string]string{
		"c/Chart.yaml": chartFile, "c/crds/as.yaml": crdFile, "c/templates/as.yaml": crdFile,
		"c/templates/a.yaml": configMap, "c/templates/b.yaml": configMap + "data: {word: last}\n",
		"c/templates/old.yaml": strings.Replace(configMap, "name: a", "name: old, annotations: {helm.sh/hook: crd-install}", 1),
	}, Spec{Ref: "c"})
	if err != nil || len(out.Objects) != 2 || len(out.Hooks) != 0 || len(out.Findings) != 3 {
		t.Fatalf("got %+v, %v", out, err)
	}
	if model.Text(out.Objects[0].Body.Object, "data", "word") != "last" || out.Objects[1].OutsideManifest {
		t.Errorf("got %+v", out.Objects)
	}
	if got := out.Findings[0]; got.Check != "duplicate-key" || got.Message != `c/templates/b.yaml:5: the key "data" is already set on line 4. The last one wins.` {
		t.Errorf("got %+v", got)
	}
}
