package release

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// HelmRelease names the one whose labels Flux has put on obj, or returns "".
func HelmRelease(obj metav1.Object) string {
	labels := obj.GetLabels()
	if name := labels["helm.toolkit.fluxcd.io/name"]; name != "" {
		return "Flux HelmRelease " + strings.TrimPrefix(labels["helm.toolkit.fluxcd.io/namespace"]+"/"+name, "/")
	}
	return ""
}

// HelmReleaseOf names the one that made a living release, or returns "". Flux
// adds its labels in a post-renderer, so the stored manifest has them.
func HelmReleaseOf(h *model.History) string {
	if !h.Living() {
		return ""
	}
	for _, r := range slices.Backward(h.Current) {
		for _, o := range r.Objects {
			if name := HelmRelease(o.Body); name != "" {
				return name
			}
		}
	}
	return ""
}

// OnlyOf reports whether obj is claimed by nothing but the HelmRelease that made
// a release. Flux gives the CRDs of crds/ its own labels, and not Helm's marks.
func OnlyOf(h *model.History, obj metav1.Object) bool {
	name := HelmRelease(obj)
	return name != "" && name == OtherOwner(obj) && name == HelmReleaseOf(h)
}

// GitOps names the HelmRelease, Kustomization or Application that applies obj, or returns "".
func GitOps(obj metav1.Object) string {
	if name := cmp.Or(tracker(obj), HelmRelease(obj)); name != "" {
		return name
	}
	labels := obj.GetLabels()
	if name := labels["argocd.argoproj.io/instance"]; name != "" || slices.ContainsFunc(obj.GetManagedFields(), byArgo) {
		// Before version 3, Argo CD tracks by the label that charts set too.
		if name = cmp.Or(name, labels["app.kubernetes.io/instance"]); name == "" {
			return "Argo CD"
		}
		return "Argo CD Application " + name
	}
	return ""
}

// Pruner names the Kustomization or Application that may prune obj, and the annotation that would stop it, or returns "".
func Pruner(obj metav1.Object) (name, annotation string) {
	const flux, argo = "kustomize.toolkit.fluxcd.io/prune", "argocd.argoproj.io/sync-options"
	switch name, annotations := GitOps(obj), obj.GetAnnotations(); {
	case name == HelmRelease(obj):
	case obj.GetLabels()["kustomize.toolkit.fluxcd.io/name"] != "":
		if annotations[flux] != "disabled" && obj.GetLabels()[flux] != "disabled" {
			return name, flux + ": disabled"
		}
	case !strings.Contains(annotations[argo], "Prune=false") && !strings.Contains(annotations[argo], "Prune=confirm"):
		return name, argo + ": Prune=false"
	}
	return "", ""
}

func byArgo(entry metav1.ManagedFieldsEntry) bool {
	return entry.Manager == "argocd-controller" || entry.Manager == "argocd-application-controller"
}
