// Package release has Helm's release records as data, and knows the labels and
// annotations by which an object says whose it is. It does no I/O.
package release

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

const (
	nameMark      = "meta.helm.sh/release-name"
	namespaceMark = "meta.helm.sh/release-namespace"
	managedBy     = "app.kubernetes.io/managed-by"
)

// Mark returns a copy of obj with the marks that Helm puts on a release's objects.
func Mark(obj *unstructured.Unstructured, release model.ReleaseID) *unstructured.Unstructured {
	obj = manifest.CopyMetadata(obj)
	manifest.Annotate(obj, nameMark, release.Name)
	manifest.Annotate(obj, namespaceMark, release.Namespace)
	obj.SetLabels(labels.Merge(obj.GetLabels(), labels.Set{managedBy: "Helm"}))
	return obj
}

// Unmark returns a copy of obj that names no release.
func Unmark(obj *unstructured.Unstructured) *unstructured.Unstructured {
	obj = manifest.CopyMetadata(obj)
	unstructured.RemoveNestedField(obj.Object, "metadata", "annotations", nameMark)
	unstructured.RemoveNestedField(obj.Object, "metadata", "annotations", namespaceMark)
	return obj
}

// Untrack returns a copy of obj that no GitOps tool takes for its own.
func Untrack(obj *unstructured.Unstructured) *unstructured.Unstructured {
	obj = manifest.CopyMetadata(obj)
	for _, label := range []string{"kustomize.toolkit.fluxcd.io/name", "kustomize.toolkit.fluxcd.io/namespace", "argocd.argoproj.io/instance"} {
		unstructured.RemoveNestedField(obj.Object, "metadata", "labels", label)
	}
	unstructured.RemoveNestedField(obj.Object, "metadata", "annotations", "argocd.argoproj.io/tracking-id")
	return obj
}

// MarkPatch returns the merge patch that gives an object to a release.
func MarkPatch(release model.ReleaseID) map[string]any {
	return Mark(&unstructured.Unstructured{}, release).Object
}

// Marked returns the release that obj is marked for, or the zero ReleaseID.
func Marked(obj metav1.Object) model.ReleaseID {
	annotations := obj.GetAnnotations()
	if annotations[nameMark] == "" || annotations[namespaceMark] == "" {
		return model.ReleaseID{}
	}
	return model.ReleaseID{Namespace: annotations[namespaceMark], Name: annotations[nameMark]}
}

// Holds reports whether a release may delete obj: it carries that release's
// marks, and no GitOps tool has adopted it since.
func Holds(release model.ReleaseID, obj metav1.Object) bool {
	return Marked(obj) == release && tracker(obj) == ""
}

// tracker names the GitOps tool whose inventory holds obj. No chart sets these
// marks, and the tools leave Helm's in place.
func tracker(obj metav1.Object) string {
	labels := obj.GetLabels()
	if name := labels["kustomize.toolkit.fluxcd.io/name"]; name != "" {
		return "Flux Kustomization " + strings.TrimPrefix(labels["kustomize.toolkit.fluxcd.io/namespace"]+"/"+name, "/")
	}
	if id := obj.GetAnnotations()["argocd.argoproj.io/tracking-id"]; id != "" {
		application, _, _ := strings.Cut(id, ":")
		return "Argo CD Application " + application
	}
	return ""
}

// OtherOwner names an owner of obj that is not a plain Helm release, or returns "".
func OtherOwner(obj metav1.Object) string {
	if name := tracker(obj); name != "" {
		return name
	}
	if ref := metav1.GetControllerOf(obj); ref != nil {
		return "its controller, " + ref.Kind + " " + ref.Name
	}
	labels := obj.GetLabels()
	switch {
	case HelmRelease(obj) != "":
		return HelmRelease(obj)
	case labels["argocd.argoproj.io/instance"] != "":
		return "Argo CD Application " + labels["argocd.argoproj.io/instance"]
	case labels["addonmanager.kubernetes.io/mode"] != "":
		return "the cluster's add-on manager"
	}
	for key := range labels {
		if key == "olm.managed" || key == "olm.owner" || strings.HasPrefix(key, "operators.coreos.com/") {
			return "OLM"
		}
	}
	for _, entry := range obj.GetManagedFields() {
		switch {
		case byArgo(entry):
			return GitOps(obj)
		case entry.Manager == "eks":
			return "the cluster's add-on manager"
		}
	}
	return ""
}
