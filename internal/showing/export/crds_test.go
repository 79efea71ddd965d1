package export

import (
	"encoding/base64"
	"strings"
	"testing"

	"k8s.io/client-go/util/cert"
)

func exportCRDs(t *testing.T, req Request) *Result {
	t.Helper()
	r, err := CRDs(t.Context(), req)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestSwitches(t *testing.T) {
	files := map[string]string{
		"Chart.yaml":          chartFile,
		"values.yaml":         "installCRDs: false\ncrds: {enabled: false, extra: false, broken: false, job: false}",
		"crds/static.yaml":    definition("statics", "", ""),
		"templates/main.yaml": when("or .Values.installCRDs .Values.crds.enabled", definition("mains", "", "")),
		"templates/more.yaml": when(".Values.crds.extra", definition("extras", "", "")),
		"templates/fail.yaml": when(".Values.crds.broken", `{{ fail "no" }}`),
	}
	r := exportCRDs(t, requestOf(t, files, nil))
	expect(t, r.Files.names(), "statics", "mains", "extras")
	expect(t, r.Remarks, "crds.enabled=true", "crds.extra=true", "!installCRDs", "!crds.broken", "!crds.job")

	r = exportCRDs(t, requestOf(t, files, map[string]any{"crds": map[string]any{"extra": false}}))
	expect(t, r.Files.names(), "mains", "!extras")
}

func TestChartForANewerKubernetes(t *testing.T) {
	req := requestOf(t, map[string]string{"Chart.yaml": chartFile + "kubeVersion: '>=1.22.0-0'", "templates/a.yaml": definition("as", "", "")}, nil)
	req.KubeVersion = "1.15"
	r := exportCRDs(t, req)
	expect(t, r.Stream(), "apiextensions.k8s.io/v1beta1", "preserveUnknownFields: false")
	expect(t, r.Remarks, "requires Kubernetes >=1.22.0-0")
	_, err := Flux(t.Context(), req, fluxOptions)
	expect(t, err, "requires Kubernetes")
}

func TestSourceTreeFiles(t *testing.T) {
	const quoted = `  labels:
    app: '{{ template "name" . }}'
    tier: core
    # Generated {{- include "labels" . | nindent 4 }}
  annotations: {ca: '{{ .Release.Namespace }}/ca', example: 'Hello {{ name }}'}`
	const bare = `  {{- with .Values.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
  labels:
    app: {{ template "name" . }}
    tier: core
    {{- include "labels" . | nindent 4 }}`

	r := exportCRDs(t, requestOf(t, map[string]string{"a.yaml": definition("as", quoted, "")}, nil))
	expect(t, r.Stream(), "tier: core", "Hello {{ name }}", "!app:", "!.Release")
	expect(t, r.Remarks, "1 label with template text: app", "1 annotation with template text: ca")

	req := requestFor(t, "-", nil)
	req.Source.Stdin = strings.NewReader(when(".Values.crds", definition("as", bare, "")+"---\n"+definition("bs", bare, "")))
	r = exportCRDs(t, req)
	expect(t, r.Stream(), "name: as.", "name: bs.", "tier: core", "!{{", "!app:")
	expect(t, r.Remarks, "Warning: The source holds template text")

	// Dropping these lines would change what the CRD means.
	conditional := when(".Values.crds", definition("as", bare, when(".Values.old", "  preserveUnknownFields: true")))
	_, err := CRDs(t.Context(), requestOf(t, map[string]string{"a.yaml": conditional}, nil))
	expect(t, err, "a.yaml", "export from the chart")
}

func conversion(service, bundle string) string {
	return "  conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {caBundle: '" + bundle +
		"', service: {namespace: hooks, name: '" + service + "'}}}}"
}

func TestCABundles(t *testing.T) {
	pem, _, err := cert.GenerateSelfSignedCertKey("hook", nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	genuine := base64.StdEncoding.EncodeToString(pem)
	for name, c := range map[string]struct{ metadata, bundle, output, remark string }{
		"genuine":   {"", genuine, genuine, "!caBundle"},
		"newline":   {"", "Cg==", "!caBundle", "placeholder"},
		"injected":  {"  annotations: {cert-manager.io/inject-ca-from: a/b}", genuine, "!caBundle", "placeholder"},
		"generated": {"", `{{ (genCA "ca" 9).Cert | b64enc }}`, "!caBundle", "each render makes anew"},
	} {
		t.Run(name, func(t *testing.T) {
			text := definition("as", c.metadata, conversion("{{ .Release.Name }}-hook", c.bundle))
			r := exportCRDs(t, requestOf(t, map[string]string{"Chart.yaml": chartFile, "templates/a.yaml": text}, nil))
			expect(t, r.Stream(), c.output, "name: shop-hook")
			expect(t, r.Remarks, c.remark, "Service hooks/shop-hook")
		})
	}
}

func TestOutputIsStable(t *testing.T) {
	text := definition("as", "  annotations: {nonce: '{{ randAlpha 20 }}', helm.sh/hook: pre-install}", "")
	req := requestOf(t, map[string]string{"Chart.yaml": chartFile, "templates/a.yaml": text}, nil)
	first, second := exportCRDs(t, req), exportCRDs(t, req)
	expect(t, first.Stream(), string(second.Stream()), "name: as.", "!nonce", "!helm.sh/hook")
	expect(t, first.Remarks, "each render makes anew: nonce")
}

func TestBadCRDs(t *testing.T) {
	good := definition("as", "", "")
	for want, text := range map[string]string{
		"its name must be":      strings.Replace(good, "as.example.com", `'..\as.example.com'`, 1),
		"may not contain":       strings.Replace(good, "as.example.com", "../as.example.com", 1),
		"its name is template":  strings.Replace(good, "group: example.com", "group: '{{ .Values.group }}'", 1),
		"spec.conversion holds": definition("as", "", conversion("{{ .Release.Name }}", "")),
		"the field spec.scpoe":  definition("as", "", "  scpoe: Cluster"),
		"cannot unmarshal":      strings.Replace(good, "served: true", "served: always", 1),
	} {
		_, err := CRDs(t.Context(), requestOf(t, map[string]string{"a.yaml": text}, nil))
		expect(t, err, want, "a.yaml")
	}
}

func TestLongestName(t *testing.T) {
	group := strings.Repeat(strings.Repeat("g", 61)+".", 4) + "io"
	r := exportCRDs(t, requestOf(t, map[string]string{"a.yaml": strings.ReplaceAll(definition("as", "", ""), "example.com", group)}, nil))
	if _, err := r.Write(t.TempDir()); err != nil {
		t.Error(err)
	}
}
