package release

import "testing"

func TestPruner(t *testing.T) {
	const flux, argo = "labels: {kustomize.toolkit.fluxcd.io/name: k", "annotations: {argocd.argoproj.io/tracking-id: 'app:x'"
	for metadata, want := range map[string]string{
		"": "",
		"labels: {helm.toolkit.fluxcd.io/name: h}": "",
		flux + "}": "Flux Kustomization k",
		flux + ", kustomize.toolkit.fluxcd.io/prune: disabled}":                "",
		flux + "}, annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}": "",
		argo + "}": "Argo CD Application app",
		argo + ", argocd.argoproj.io/sync-options: Delete=false}":               "Argo CD Application app",
		argo + ", argocd.argoproj.io/sync-options: 'Replace=true,Prune=false'}": "",
	} {
		if got, annotation := Pruner(withMetadata(t, metadata)); got != want || (annotation == "") != (want == "") {
			t.Errorf("%s: got %q and %q, want %q", metadata, got, annotation, want)
		}
	}
}
