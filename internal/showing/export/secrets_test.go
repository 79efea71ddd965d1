package export

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

func secretWith(data string) string {
	return "apiVersion: v1\nkind: Secret\nmetadata: {name: {{ .Values.name | default \"login\" }} }\nstringData:\n  " + data + "\n"
}

func chartOf(template string) map[string]string {
	return map[string]string{"Chart.yaml": chartFile, "values.yaml": "user: administrator", "templates/a.yaml": template}
}

func valuesOf(t *testing.T, text string) (values map[string]any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &values); err != nil {
		t.Fatal(err)
	}
	return values
}

func TestValuesThatEndUpInASecret(t *testing.T) {
	const harmless = "\nname: database\nenabled: true\nreplicas: 2\nimage: {tag: latest}\nuser: administrator"
	for _, c := range []struct{ template, values, want string }{
		{secretWith("a: {{ .Values.db.password }}"), "db: {password: correct-horse, host: db}", "db.password"},
		{secretWith("a: {{ .Values.a }}"), "a: correct-horse\ncopy: correct-horse\nurl: db://u:correct-horse@db", "a, copy, url"},
		{secretWith("a: {{ .Values.a }}"), "a: x\nb: x", "a"},
		{secretWith("a: {{ .Values.a | quote }}"), "a: 1234", "a"},
		{secretWith("a: {{ .Values.a | quote }}"), "a: '!пароль!'", "a"},
		{secretWith("a: {{ .Values.a | sha256sum }}"), "a: horse", "a"},
		{secretWith("a: {{ htpasswd .Values.user .Values.a | quote }}"), "a: horse", "a"},
		{secretWith("a: {{ randAlpha 9 }}{{ .Values.a | upper | trunc 3 }}"), "a: horse", "a"},
		{secretWith("a: {{ .Values.a | b64dec }}"), "a: Y29ycmVjdC1ob3JzZQ==", "a"},
		{secretWith("a: {{ toJson .Values.config | quote }}"), "config: {a: {b: one}, c: [two], d: true}", "config.a.b, config.c"},
		{secretWith(`a: {{ if not (hasPrefix "key-" .Values.a) }}{{ fail "no key" }}{{ end }}{{ sha1sum .Values.a }}`), "a: key-1", "a"},
		{when(`eq .Values.mode "basic"`, secretWith("a: {{ .Values.a }}")), "mode: basic\na: horse", "a"},
		{strings.Replace(secretWith("a: {{ .Values.a }}"), "metadata: {", "metadata: {annotations: {helm.sh/hook: test}, ", 1), "a: horse", "a"},
		{"{{ toYaml (first .Values.extra) }}", "extra: [{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {a: x}}]", "extra"},
		{"{{ tpl .Values.extra . }}", "extra: '{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {a: correct-horse}}'", "extra"},

		{when(".Values.enabled", secretWith("a: {{ .Values.user }}-{{ .Values.enabled }}")), "", ""},
		{secretWith("{{ .Values.key }}: fixed-text"), "key: password", ""},
		{secretWith("url: https://{{ .Values.name }}.svc"), "", ""},
		{secretWith("a: {{ randAlpha 9 }}-{{ uuidv4 }}-{{ (genSignedCert .Values.host nil nil 1 (genCA .Values.host 1)).Key | b64enc }}"), "host: example.com", ""},
		{secretWith(`a: {{ if eq .Values.mode "strict" }}one{{ else }}other{{ end }}`), "mode: strict", ""},
		{secretWith(`a: {{ if ne .Values.mode "strict" }}{{ fail "no mode" }}{{ end }}one`), "mode: strict", ""},
		{secretWith("a: latest"), "", ""},
		{settings + "data: {a: {{ .Values.password }} }", "password: correct-horse", ""},
	} {
		d, err := deliver(t.Context(), requestOf(t, chartOf(c.template), valuesOf(t, c.values+harmless)), fluxOptions.Place, true)
		if err != nil {
			t.Errorf("%s: %v", c.template, err)
		} else if got := listed(d.secret); got != c.want {
			t.Errorf("%s: got %q, want %q", c.template, got, c.want)
		}
	}
}

var loginChart = chartOf(secretWith("a: {{ .Values.db.password }}\n  b: {{ .Values.token | default \"none\" }}"))

func referencesOf(t *testing.T, result *Result) []reference {
	t.Helper()
	expect(t, result.Files, "!correct-horse", "!optional")
	expect(t, result.Remarks, "!correct-horse")
	return exportedIn(func(name string) []byte { return result.Files[name] }).Spec.ValuesFrom
}

func TestFluxReadsSecretValuesFromASecret(t *testing.T) {
	opts := fluxOptions
	opts.Dir = t.TempDir()
	files := maps.Clone(loginChart)
	files["values.yaml"] = "db: {password: none}"
	export := func(values string) *Result {
		result, err := Flux(t.Context(), requestOf(t, files, valuesOf(t, values)), opts)
		if err == nil {
			_, err = result.Write(opts.Dir)
		}
		if err != nil {
			t.Fatal(err)
		}
		return result
	}
	result := export("db: {password: correct-horse}\nreplicas: 2")
	first := referencesOf(t, result)
	if len(first) != 1 || first[0].Kind != "Secret" {
		t.Fatalf("got %v", first)
	}
	expect(t, result.Files["release/helmrelease.yaml"], "replicas: 2", "!db:")
	expect(t, result.Remarks, "does not hold them: db.password.", "kubectl create secret generic "+first[0].Name+" -n flux-system --from-file=values.yaml=FILE")

	// Neither another password nor none at all drops the reference. One more value needs another Secret.
	for _, values := range []string{"db: {password: other}", "replicas: 3"} {
		if got := referencesOf(t, export(values)); len(got) != 1 || got[0] != first[0] {
			t.Errorf("%s: got %v", values, got)
		}
	}
	if got := referencesOf(t, export("token: correct-horse")); len(got) != 2 || got[0] != first[0] {
		t.Errorf("got %v", got)
	}
}

func TestTakeoverMovesSecretValues(t *testing.T) {
	file := oldRelease(fromCluster, fromRepository, "values: {db: {password: correct-horse, host: db}}, valuesFrom: [{kind: ConfigMap, name: more, valuesKey: key}]")
	result := takeover{source: loginChart, file: file}.export(t)
	refs := referencesOf(t, result)
	if len(refs) != 2 || refs[0].Name != "more" || !valuesSecret.MatchString(refs[1].Name) {
		t.Fatalf("got %v", refs)
	}
	exported := string(result.Files["release/helmrelease.yaml"])
	expect(t, exported, "host: db", "valuesKey: key")
	again := takeover{source: loginChart, file: exported, values: valuesOf(t, "db: {password: correct-horse}")}.export(t)
	if got := string(again.Files["release/helmrelease.yaml"]); got != exported {
		t.Errorf("exporting again gives\n%s", got)
	}
}

func TestExportsThatWouldHoldASecret(t *testing.T) {
	const values = "db: {password: correct-horse}"
	with := func(name, text string) Request {
		files := maps.Clone(loginChart)
		files[name] = text
		return requestOf(t, files, valuesOf(t, values))
	}
	flux := func(req Request) (*Result, error) { return Flux(t.Context(), req, fluxOptions) }
	argo := func(req Request) (*Result, error) { return ArgoCD(t.Context(), req, argoOpts) }
	crds := func(req Request) (*Result, error) { return CRDs(t.Context(), req) }
	chart := func(req Request) (*Result, error) { return Chart(t.Context(), req, ChartOptions{}) }
	patched := func(patch string) func(Request) (*Result, error) {
		return func(Request) (*Result, error) {
			return takeover{file: oldRelease(atHome, fromRepository, "postRenderers: [{kustomize: {patches: ["+patch+"]}}]")}.run(t)
		}
	}
	manifests := requestOf(t, map[string]string{"a.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {a: correct-horse}}"}, nil)
	inCRD := with("templates/b.yaml", definition("as", "  annotations: {a: {{ .Values.db.password }} }", ""))
	for _, c := range []struct {
		export func(Request) (*Result, error)
		req    Request
		want   string
	}{
		{argo, with("README.md", ""), "puts db.password into a Secret, and an Application"},
		{flux, manifests, "values of Secret shop/login"},
		{argo, manifests, "values of Secret shop/login"},
		{flux, with("production.yaml", values), "file production.yaml holds db.password"},
		{flux, with("password.txt", "correct-horse\n"), "file password.txt holds db.password"},
		{flux, inCRD, "into a CRD"},
		{crds, inCRD, "into a CRD"},
		{chart, inCRD, "into a CRD"},
		{chart, with("templates/b.yaml", definition("as", "", "")), "<nil>"},
		{patched("{target: {kind: Secret}, patch: '[{op: add, path: /stringData/a, value: correct-horse}]'}"), Request{}, "patches a Secret's data"},
		{patched("{patch: '{kind: Secret, metadata: {name: a}, data: {a: correct-horse}}'}"), Request{}, "patches a Secret's data"},
		{patched("{target: {kind: Secret}, patch: '[{op: add, path: /metadata/labels/a, value: b}]'}"), Request{}, "<nil>"},
	} {
		_, err := c.export(c.req)
		expect(t, fmt.Sprint(err), c.want, "!correct-horse")
	}
}
