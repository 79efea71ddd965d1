package export

import (
	"path/filepath"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

var (
	fluxOptions = FluxOptions{Place: Place{Path: "apps", Namespace: "flux-system"}, GitSource: "fleet"}
	argoOpts    = ArgoOptions{Place: Place{Path: "apps", Namespace: "argocd"}, GitURL: "ssh://git@example.com/f.git", Project: "default"}
)

const settings = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\n"

func both(t *testing.T, files map[string]string) (flux, argo *Result) {
	t.Helper()
	flux, err := Flux(t.Context(), requestOf(t, files, nil), fluxOptions)
	if err != nil {
		t.Fatal(err)
	}
	if argo, err = ArgoCD(t.Context(), requestOf(t, files, nil), argoOpts); err != nil {
		t.Fatal(err)
	}
	return flux, argo
}

func TestSwitchThatIsOnByDefault(t *testing.T) {
	flux, argo := both(t, map[string]string{
		"Chart.yaml":       chartFile,
		"values.yaml":      "crds: {install: true, groups: {a: true}}",
		".gitignore":       "charts/",
		"templates/a.yaml": when("and .Values.crds.install .Values.crds.groups.a", definition("as", "", "")),
		"templates/b.yaml": settings + "data: {nonce: '{{ randAlpha 20 }}'}",
	})
	expect(t, flux.Files["release/helmrelease.yaml"], "install: false", "!groups", "!postRenderers")
	expect(t, flux.Files.names(), copiedChart(flux)+"/templates/a.yaml", "!.gitignore")
	expect(t, argo.Files["applications.yaml"], "install: false")
}

// The only value that turns these CRDs off changes the operator too.
func TestCRDsWithoutASwitch(t *testing.T) {
	files := map[string]string{
		"Chart.yaml":       chartFile,
		"values.yaml":      "watchCRDs: true",
		"crds/b.yaml":      definition("bs", "", ""),
		"templates/a.yaml": when(".Values.watchCRDs", definition("as", "", "")),
		"templates/b.yaml": settings + "data: {watch: '{{ .Values.watchCRDs }}'}",
	}
	flux, argo := both(t, files)
	expect(t, flux.Files["release/helmrelease.yaml"], "!watchCRDs")
	expect(t, flux.Files.names(), "crds/as.", "crds/bs.")

	// Flux hands the patches to kustomize.
	var release object[helmReleaseSpec]
	if err := yaml.Unmarshal(flux.Files["release/helmrelease.yaml"], &release); err != nil {
		t.Fatal(err)
	}
	patched := rendered(t, writeFiles(t, t.TempDir(), map[string]string{
		"all.yaml":           definition("as", "", "") + "---\n" + settings,
		"kustomization.yaml": "resources: [all.yaml]\n" + string(encode(release.Spec.PostRenderers[0]["kustomize"])),
	}), nil)
	expect(t, names(patched.Objects), "[settings]")

	expect(t, argo.Files.names(), "!crds/as.", "crds/bs.")
	expect(t, argo.Remarks, "No value turns off just as.example.com")
	expect(t, argo.Files["applications.yaml"], "path: apps/chart\n    repoURL: ssh://git@example.com/f.git\n    targetRevision: \"\"\n  syncPolicy:\n    automated: {}")
}

func TestManifestsBecomeAChart(t *testing.T) {
	flux, _ := both(t, map[string]string{
		"a.yaml": definition("as", "", ""),
		"b.yaml": settings + "data: {text: '{{ .Values.x }}'}",
		"c.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: 'a:b', annotations: {helm.sh/hook: pre-install}}, stringData: {k: ''}}",
	})
	dir := t.TempDir()
	if _, err := flux.Write(dir); err != nil {
		t.Fatal(err)
	}
	r := rendered(t, filepath.Join(dir, copiedChart(flux)), nil)
	expect(t, names(contents(r)), "[settings a:b]")
	expect(t, r.Objects[0].Body.Object, "text:{{ .Values.x }}")
	expect(t, r.Hooks[0].Spec.Events, "pre-install")
}

func TestSourceWithOnlyCRDs(t *testing.T) {
	text := definition("as", "  annotations: {argocd.argoproj.io/sync-options: 'Replace=true, Validate=false'}", "")
	flux, argo := both(t, map[string]string{"a.yaml": text})
	expect(t, flux.Files.names(), "!release/", "!chart")
	expect(t, flux.Files["kustomizations.yaml"], "dependsOn:\n  - name: shop-crds", "!name: shop\n")
	expect(t, argo.Files["applications.yaml"], "name: shop-crds", "name: shop-resources", "!name: shop\n")
	expect(t, argo.Files["crds/as.example.com.yaml"], "ServerSideApply=true,Prune=false,Delete=false,Validate=false\n")
}

func names(objects []model.Object) (all []string) {
	for _, o := range objects {
		all = append(all, o.ID.Name)
	}
	return all
}
