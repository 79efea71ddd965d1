package export

import (
	"path"
	"testing"
)

// copiedChart returns the folder that an export's HelmRelease reads.
func copiedChart(flux *Result) string {
	return path.Base(exportedIn(func(name string) []byte { return flux.Files[name] }).Spec.Chart.Spec.Chart)
}

func chartWith(template string) map[string]string {
	return map[string]string{"Chart.yaml": "{apiVersion: v2, name: shop, version: 1.0.0}", "templates/a.yaml": template}
}

func TestChartWithoutCRDs(t *testing.T) {
	flux, argo := both(t, chartWith(settings))
	expect(t, flux.Files.names(), "!crds/")
	expect(t, flux.Files["kustomizations.yaml"], "!shop-crds", "dependsOn:\n  - name: shop\n")
	expect(t, argo.Files["applications.yaml"], "!shop-crds", "name: shop\n")
	expect(t, argo.Remarks, "holds no CRDs", "!Warning")
}

func TestArgoCDWarnsOfWhatItCannotKeep(t *testing.T) {
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: tls}, stringData: {key: '{{ randAlpha 20 }}'}}"
	const lookup = `{{ lookup "v1" "Secret" .Release.Namespace "tls" | toJson | quote }}`
	for template, want := range map[string][]string{
		secret:                                 {"renders Secret shop/tls differently", "!lookup"},
		settings + "data: {a: " + lookup + "}": {"lookup for Secret shop/tls", "!differently"},
		settings + when("false", lookup):       {"!Warning"},
	} {
		flux, argo := both(t, chartWith(template))
		expect(t, argo.Remarks, want...)
		expect(t, flux.Remarks, "!lookup", "!differently")
	}
}

func TestArgoCDNeverPrunesANamespace(t *testing.T) {
	_, argo := both(t, map[string]string{"a.yaml": "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}"})
	expect(t, argo.Files["chart/templates/namespace-shop.yaml"], "Prune=false,Delete=false")
}

// The HelmRelease in the cluster must not find the next chart before it is applied itself.
func TestChangedChartGetsAnotherPath(t *testing.T) {
	first, _ := both(t, chartWith(settings+"data: {a: b}\n"))
	windows, _ := both(t, chartWith(settings+"data: {a: b}\r\n"))
	next, _ := both(t, chartWith(settings+"data: {a: c}\n"))
	if copiedChart(windows) != copiedChart(first) {
		t.Error("line endings have moved the chart")
	}
	expect(t, next.Files.names(), "!"+copiedChart(first), copiedChart(next)+"/Chart.yaml")
}
