package applicationset

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

func object(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	obj := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte("{"+text+"}"), &obj.Object); err != nil {
		t.Fatal(err)
	}
	return obj
}

func generate(t *testing.T, spec string) ([]*unstructured.Unstructured, error) {
	t.Helper()
	files := fstest.MapFS{
		"apps/Web_UI/config.yaml": {Data: []byte("team: {name: front}")},
		"apps/db/config.yaml":     {Data: []byte("[{team: {name: a}}, {team: {name: b}}]")},
		"apps/.old/notes.txt":     {Data: []byte("just a text")},
	}
	secret := object(t, "apiVersion: v1, kind: Secret, metadata: {name: s, labels: {env: prod}}, stringData: {name: EU 1, server: 'https://eu', config: token}")
	return Generate(object(t, "metadata: {namespace: argocd}, spec: {"+spec+"}"), Inputs{
		Files:    func(_, _ string) (fs.FS, error) { return files, nil },
		Clusters: func() ([]*unstructured.Unstructured, error) { return []*unstructured.Unstructured{secret}, nil },
	})
}

func TestGenerators(t *testing.T) {
	const (
		envs   = "{list: {elements: [{env: dev, size: '1'}, {env: prod, size: '1'}]}}"
		dirs   = "{git: {directories: [{path: 'apps/*'}]}}"
		asGo   = "goTemplate: true,"
		strict = asGo + "goTemplateOptions: [missingkey=error],"
	)
	for _, c := range []struct{ rule, settings, generators, name, want string }{
		{"list", "", envs, "{{env}}-{{ size }}", "dev-1 prod-1"},
		{"a tag that is no parameter stays", "", envs, "{{env}}{{other}}", "dev{{other}} prod{{other}}"},
		{"elementsYaml", asGo, "{list: {elements: [], elementsYaml: '[{a: {b: x}}]'}}", "{{.a.b | upper}}", "X"},
		{"a selector", "", "{list: {elements: [{env: dev}, {env: prod}]}, selector: {matchExpressions: [{key: env, operator: NotIn, values: [dev]}]}}", "{{env}}", "prod"},
		{"folders, but no hidden ones", "", dirs, "{{path}}:{{path[0]}}:{{path.basenameNormalized}}", "apps/Web_UI:apps:web-ui apps/db:apps:db"},
		{"an exclusion wins in any order", asGo, "{git: {directories: [{path: apps/db, exclude: true}, {path: 'apps/*'}]}}", "{{index .path.segments 1}}", "Web_UI"},
		{"a star of files spans folders", "", "{git: {files: [{path: '*.yaml'}]}}", "{{team.name}}:{{path.filename}}", "front:config.yaml a:config.yaml b:config.yaml"},
		{"a prefix and values", asGo, "{git: {directories: [{path: apps/db}], pathParamPrefix: p, values: {v: 'x-{{.p.path.basename}}'}}}", "{{.values.v}}", "x-db"},
		{"clusters include Argo CD's own", "", "{clusters: {}}", "{{nameNormalized}}@{{server}}", "eu-1@https://eu in-cluster@https://kubernetes.default.svc"},
		{"but not by a selector", "", "{clusters: {selector: {matchLabels: {env: prod}}}}", "{{metadata.labels.env}}{{config}}", "prod{{config}}"},
		{"flatList", asGo, "{clusters: {flatList: true}}", "n{{len .clusters}}", "n2"},
		{"matrix", "", "{matrix: {generators: [" + envs + ", " + dirs + "]}}", "{{env}}-{{path.basename}}", "dev-Web_UI dev-db prod-Web_UI prod-db"},
		{"its second generator uses the first", asGo, "{matrix: {generators: [" + envs + ", {clusters: {selector: {matchLabels: {env: '{{.env}}'}}, values: {v: '{{.server}}'}}}]}}", "{{.env}}@{{.values.v}}", "prod@https://eu"},
		{"merge adds no elements", "", "{merge: {mergeKeys: [env], generators: [" + envs + ", {list: {elements: [{env: prod, size: '9'}, {env: qa}]}}]}}", "{{env}}-{{size}}", "dev-1 prod-9"},
		{"a generator's template", "", "{list: {elements: [{a: b}], template: {metadata: {name: 'own-{{a}}'}}}}", "set", "own-b"},
		{"templatePatch", asGo + `templatePatch: '{{if eq .env "prod"}}metadata: {name: patched}{{end}}',`, envs, "{{.env}}", "dev patched"},
		{"Argo CD's functions", asGo, "{list: {elements: [{a: 'k: My_App'}]}}", "{{(fromYaml .a).k | normalize}}", "my-app"},

		{"a service", "", "{pullRequest: {}}", "a", "error: a generator that asks another service: pullRequest"},
		{"one name twice", "", envs, "same", "error: it generates two Applications named same"},
		{"no name", "", envs, "", "error: it generates an Application with no name"},
		{"a missing key", strict, envs, "{{.other}}", `error: no entry for key "other"`},
		{"an unknown option", asGo + "goTemplateOptions: [x],", envs, "{{.env}}", "error: none of the goTemplateOptions"},
		{"the environment", asGo, envs, `{{env "HOME"}}`, `error: function "env" not defined`},
		{"a file of no parameters", "", "{git: {files: [{path: '*.txt'}]}}", "a", "error: neither a map"},
		{"a matrix of one", "", "{matrix: {generators: [" + envs + "]}}", "a", "error: two generators"},
	} {
		apps, err := generate(t, fmt.Sprintf("%s generators: [%s], template: {metadata: {name: %q}}", c.settings, c.generators, c.name))
		got := strings.Join(model.Map(apps, (*unstructured.Unstructured).GetName), " ")
		if text, fails := strings.CutPrefix(c.want, "error: "); fails != (err != nil) || fails && !strings.Contains(err.Error(), text) || !fails && got != c.want {
			t.Errorf("%s: got %q, %v", c.rule, got, err)
		}
	}
}

func TestApplicationsCascadeUnlessPreserved(t *testing.T) {
	for policy, want := range map[string]int{"": 1, "preserveResourcesOnDeletion: true": 0} {
		apps, err := generate(t, "generators: [{list: {elements: [{}]}}], template: {metadata: {name: a}}, syncPolicy: {"+policy+"}")
		if err != nil || len(apps[0].GetFinalizers()) != want || model.IDOf(apps[0]).String() != "Application argocd/a" {
			t.Errorf("%q: got %v, %v", policy, apps, err)
		}
	}
}
