package export

import (
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"sigs.k8s.io/yaml"
)

const (
	fromRepository = "chart: {spec: {chart: shop, sourceRef: {kind: HelmRepository, name: theirs}}}"
	fromRegistry   = "chartRef: {kind: OCIRepository, name: theirs}"
	atHome         = "name: shop, namespace: flux-system"
	fromCluster    = atHome + ", uid: a1, resourceVersion: '7'"
	installedShop  = "status: {storageNamespace: flux-system, history: [{name: shop, namespace: flux-system, version: 2, chartName: shop}, {version: 1}]}\n"
)

var switchedChart = map[string]string{
	"Chart.yaml":       chartFile,
	"values.yaml":      "installCRDs: false",
	"crds/b.yaml":      definition("bs", "", ""),
	"templates/a.yaml": when(".Values.installCRDs", definition("as", "", "")),
	"templates/b.yaml": settings,
}

func oldRelease(metadata string, spec ...string) string {
	return "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {" + metadata + "}\nspec: {" + strings.Join(spec, ", ") + "}\n"
}

// takeover is a command line with --helmrelease.
type takeover struct {
	file, release, namespace string
	opts                     FluxOptions
	source                   map[string]string
	values                   map[string]any
}

func (c takeover) run(t *testing.T) (*Result, error) {
	t.Helper()
	if c.source == nil {
		c.source = switchedChart
	}
	req := requestOf(t, c.source, c.values)
	if req.Release.Namespace = c.namespace; c.release != "" {
		req.Release.Name = c.release
	}
	if c.file != "" {
		c.opts.HelmRelease = filepath.Join(writeFiles(t, t.TempDir(), map[string]string{"old.yaml": c.file}), "old.yaml")
	}
	if c.opts.Path = "apps"; c.opts.GitSource == "" {
		c.opts.GitSource = "fleet"
	}
	return Flux(t.Context(), req, c.opts)
}

func (c takeover) export(t *testing.T) *Result {
	t.Helper()
	result, err := c.run(t)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func inUTF16(text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		data = append(data, byte(unit), byte(unit>>8))
	}
	return string(data)
}

func TestTakeoverKeepsTheIdentity(t *testing.T) {
	targeted := oldRelease("name: op, namespace: fleet", "targetNamespace: ops", fromRepository)
	other := oldRelease("name: other, namespace: fleet", fromRepository)
	item := func(text string) string {
		return "- " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n  ") + "\n"
	}
	long := "an-operator-with-a-name-that-is-rather-long"
	type identityFields struct{ Name, Namespace, ReleaseName, TargetNamespace, StorageNamespace string }
	op := identityFields{"op", "fleet", "", "ops", ""}
	for name, c := range map[string]struct {
		takeover
		want identityFields
	}{
		"defaults":        {takeover{file: oldRelease("name: shop, namespace: a", fromRepository)}, identityFields{Name: "shop", Namespace: "a"}},
		"targetNamespace": {takeover{file: targeted, release: "ops-op"}, op},
		"flags that agree": {
			takeover{file: targeted, release: "ops-op", namespace: "ops", opts: FluxOptions{Place: Place{Name: "op", Namespace: "fleet"}}}, op,
		},
		"all set": {
			takeover{file: oldRelease("name: a.b, namespace: c", "releaseName: shop, targetNamespace: d, storageNamespace: e", fromRepository)},
			identityFields{"a.b", "c", "shop", "d", "e"},
		},
		"a long name": {
			takeover{
				file:    oldRelease("namespace: a, name: "+long, "targetNamespace: operators-system", fromRepository),
				release: "operators-system-an-operator-with-a-name-1dbd3f102b28",
			},
			identityFields{long, "a", "", "operators-system", ""},
		},
		"no namespace": {
			takeover{file: oldRelease("name: op", "targetNamespace: ops"), release: "ops-op", opts: FluxOptions{Place: Place{Namespace: "fleet"}}}, op,
		},
		"v2beta1":   {takeover{file: strings.Replace(targeted, "/v2", "/v2beta1", 1), release: "ops-op"}, op},
		"documents": {takeover{file: "# ours\n---\n" + settings + "---\n" + other + "---\n" + targeted, release: "ops-op"}, op},
		"a List":    {takeover{file: "apiVersion: v1\nkind: List\nitems:\n" + item(other) + item(targeted), release: "ops-op"}, op},
		"BOM, CRLF": {takeover{file: "\ufeff" + strings.ReplaceAll(targeted, "\n", "\r\n"), release: "ops-op"}, op},
		"UTF-16":    {takeover{file: inUTF16(targeted), release: "ops-op"}, op},
	} {
		t.Run(name, func(t *testing.T) {
			var got struct {
				APIVersion     string
				Metadata, Spec identityFields
			}
			if err := yaml.Unmarshal(c.export(t).Files["release/helmrelease.yaml"], &got); err != nil {
				t.Fatal(err)
			}
			got.Spec.Name, got.Spec.Namespace = got.Metadata.Name, got.Metadata.Namespace
			if got.Spec != c.want || got.APIVersion != "helm.toolkit.fluxcd.io/v2" {
				t.Errorf("got %+v, want %+v", got, c.want)
			}
		})
	}
}

func TestTakeoverRefuses(t *testing.T) {
	shop := oldRelease(atHome, fromRepository)
	for want, c := range map[string]takeover{
		"needs RELEASE ops-shop, not shop":             {file: oldRelease(atHome, "targetNamespace: ops")},
		"needs --namespace flux-system, not shop":      {file: shop, namespace: "shop"},
		"needs --name shop, not store":                 {file: shop, opts: FluxOptions{Place: Place{Name: "store"}}},
		"needs --flux-namespace flux-system, not ours": {file: shop, opts: FluxOptions{Place: Place{Namespace: "ours"}}},
		"choose one with -n":                           {file: shop + "---\n" + oldRelease("name: shop, namespace: b")},
		"has no namespace; pass --flux-namespace":      {file: oldRelease("name: shop")},
		"has a variable":                               {file: oldRelease(atHome, "storageNamespace: '${NS}'")},
		"holds no HelmRelease":                         {file: settings},
		"no HelmRelease of helm.toolkit.fluxcd.io":     {file: strings.Replace(shop, "helm.toolkit.fluxcd.io/v2", "helm.fluxcd.io/v1", 1)},
		"has the version v3":                           {file: strings.Replace(shop, "/v2", "/v3", 1)},
		"no such file":                                 {opts: FluxOptions{HelmRelease: "repo/name"}},
		"old.yaml:4":                                   {file: oldRelease(atHome, "releaseName: a, releaseName: shop")},
		"storageNamespace of type string":              {file: oldRelease(atHome, "storageNamespace: 12")},
		"SOPS":                                         {file: shop + "sops: {version: '3'}"},
		"patchesJson6902, which v2 lacks":              {file: oldRelease(atHome, "postRenderers: [{kustomize: {patchesJson6902: [{}]}}]")},
		"is damaged":                                   {file: oldRelease(atHome + ", annotations: {" + tookOver + `: '{"turnedOff":[[]]}'}`)},
		"holds only CRDs":                              {file: shop, source: map[string]string{"a.yaml": definition("as", "", "")}},
		"has the chart store, not shop":                {file: strings.Replace(shop, "chart: shop", "chart: store", 1)},
		"has the chart fork, not shop": {
			file: oldRelease(fromCluster, fromRegistry) + strings.Replace(installedShop, "chartName: shop", "chartName: fork", 1),
		},
		"already changes the storage namespace from flux-system to b": {file: oldRelease(fromCluster, "storageNamespace: b") + installedShop},
	} {
		_, err := c.run(t)
		expect(t, err, want)
	}
}

func TestTakeoverKeepsTheSettings(t *testing.T) {
	result := takeover{values: map[string]any{"replicas": 3}, file: oldRelease(
		"name: shop, namespace: tenant, labels: {sharding.fluxcd.io/key: one, kustomize.toolkit.fluxcd.io/name: apps}, "+
			"annotations: {kubectl.kubernetes.io/last-applied-configuration: stale, reconcile.fluxcd.io/requestedAt: now}",
		"interval: 1h, suspend: true, futureField: 1, serviceAccountName: deployer, kubeConfig: {secretRef: {name: edge}}",
		"values: {installCRDs: true, replicas: 2, token: 'correct-${HORSE}'}, valuesFrom: [{kind: Secret, name: more}]",
		"upgrade: {crds: CreateReplace, remediation: {retries: 4}}, postRenderers: [{kustomize: {images: [{name: mirrored}]}}]",
		"chart: {spec: {chart: ./shop, valuesFiles: [prod.yaml], sourceRef: {kind: GitRepository, name: theirs}}}",
	)}.export(t)
	expect(t, result.Files["release/helmrelease.yaml"],
		"sharding.fluxcd.io/key: one", "!name: apps", "!stale", "!requestedAt",
		"interval: 1h", "suspend: true", "futureField: 1", "serviceAccountName: deployer", "name: edge",
		"installCRDs: false", "replicas: 3", "correct-${HORSE}", "name: more", "retries: 4", "!CreateReplace", "name: mirrored",
		"!theirs", "!createNamespace", "name: fleet\n        namespace: flux-system")
	expect(t, result.Remarks, "leaves out spec.chart.spec.valuesFiles", "spec.valuesFrom", "as it is in spec.values.token", "is suspended",
		"does not say which chart", "prune=disabled", "!correct-", "!pass it with --helmrelease")

	for stage := range strings.SplitSeq(strings.TrimPrefix(string(result.Files["kustomizations.yaml"]), "---"), "---") {
		expect(t, stage, "namespace: tenant", "name: fleet\n    namespace: flux-system")
		if strings.Contains(stage, "apps/release") {
			expect(t, stage, "!kubeConfig", "!serviceAccountName")
		} else {
			expect(t, stage, "name: edge", "serviceAccountName: deployer")
		}
	}
}

func TestTakeoverRemarks(t *testing.T) {
	const guarded = ", annotations: {" + fluxPrune + ": disabled}"
	const owned = ", labels: {kustomize.toolkit.fluxcd.io/name: shop, kustomize.toolkit.fluxcd.io/namespace: flux-system}"
	renamed := strings.Replace(fromRepository, "shop", "store", 1) + ", upgrade: {chartNameChangeStrategy: InPlaceUpdate}"
	for file, want := range map[string]string{
		oldRelease(fromCluster+guarded, fromRegistry, "values: {text: '${KEPT}'}") + installedShop: "!Warning",
		oldRelease(atHome+guarded, renamed):              "!Warning",
		oldRelease(atHome+guarded, fromRegistry):         "If its name is not shop, Flux uninstalls",
		oldRelease(atHome+guarded+owned, fromRepository): "it would prune all else",
	} {
		expect(t, takeover{file: file}.export(t).Remarks, want)
	}
	expect(t, takeover{namespace: "shop"}.export(t).Remarks, "Warning: If a HelmRelease already manages this release, pass it with --helmrelease")
}

func TestTakeoverByManifests(t *testing.T) {
	result := takeover{
		file:   oldRelease(atHome, strings.Replace(fromRepository, "shop", "store", 1), "values: {a: 1}"),
		source: map[string]string{"a.yaml": definition("as", "", ""), "b.yaml": settings},
		opts:   FluxOptions{GitSource: "sources/fleet"},
	}.export(t)
	expect(t, result.Files[copiedChart(result)+"/Chart.yaml"], "name: store")
	expect(t, result.Files["release/helmrelease.yaml"], "!values", "namespace: sources")
	expect(t, result.Remarks, "leaves out spec.values")
}

// An export's own HelmRelease stands in for the one that it replaced.
func TestTakeoverOfItself(t *testing.T) {
	source := map[string]string{"templates/stuck.yaml": definition("cs", "", "")}
	for name, text := range switchedChart {
		source[name] = text
	}
	old := oldRelease(atHome, fromRepository, "values: {installCRDs: true}, postRenderers: [{kustomize: {images: [{name: mirrored}]}}]")
	first := takeover{file: old, source: source}.export(t)
	expect(t, first.Files["release/helmrelease.yaml"], "name: mirrored", "$patch", "installCRDs: false")
	opts := FluxOptions{Dir: t.TempDir()}
	if _, err := first.Write(opts.Dir); err != nil {
		t.Fatal(err)
	}
	opts.HelmRelease = filepath.Join(opts.Dir, "release", "helmrelease.yaml")
	second := takeover{opts: opts, source: source}.export(t)
	expect(t, second.Remarks, "!Warning")
	if w, err := second.Write(opts.Dir); err != nil || len(w.Changed)+len(w.Removed) > 0 {
		t.Errorf("got %+v, %v", w, err)
	}
}

func TestExportingAgainKeepsTheIdentity(t *testing.T) {
	plain, taken := takeover{namespace: "shop"}, takeover{file: oldRelease(atHome, "releaseName: shop, targetNamespace: shop", fromRepository)}
	renamed := map[string]string{"Chart.yaml": strings.Replace(chartFile, "shop", "store", 1), "crds/a.yaml": definition("as", "", "")}
	for want, runs := range map[string][2]takeover{
		"to keep them, pass --helmrelease":                {taken, plain},
		"the storage namespace from shop to flux-system":  {plain, taken},
		"the target namespace from shop to b":             {plain, {namespace: "b"}},
		"the release's name from shop to b":               {plain, {namespace: "shop", release: "b", opts: FluxOptions{Place: Place{Name: "shop"}}}},
		"the HelmRelease from flux-system/shop to b/shop": {plain, {namespace: "shop", opts: FluxOptions{Place: Place{Namespace: "b"}}}},
		"the chart's name from shop to store":             {plain, {namespace: "shop", source: renamed}},
		"would remove HelmRelease flux-system/shop":       {plain, {namespace: "shop", source: map[string]string{"a.yaml": definition("as", "", "")}}},
		"would change the kubeConfig":                     {taken, {file: strings.Replace(taken.file, "spec: {", "spec: {kubeConfig: {secretRef: {name: b}}, ", 1)}},
	} {
		runs[1].opts.Dir = t.TempDir()
		if _, err := runs[0].export(t).Write(runs[1].opts.Dir); err != nil {
			t.Fatal(err)
		}
		_, err := runs[1].run(t)
		expect(t, err, want)
	}
}
