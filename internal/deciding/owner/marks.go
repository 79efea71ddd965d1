package owner

import (
	"slices"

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
	instance      = "app.kubernetes.io/instance"
)

func marked(obj metav1.Object) model.ReleaseID {
	annotations := obj.GetAnnotations()
	if annotations[nameMark] == "" || annotations[namespaceMark] == "" {
		return model.ReleaseID{}
	}
	return model.ReleaseID{Namespace: annotations[namespaceMark], Name: annotations[nameMark]}
}

// Mark returns a copy of obj with the marks that Helm puts on a release's objects.
func Mark(obj *unstructured.Unstructured, release model.ReleaseID) *unstructured.Unstructured {
	obj = manifest.CopyMetadata(obj)
	manifest.Annotate(obj, nameMark, release.Name)
	manifest.Annotate(obj, namespaceMark, release.Namespace)
	obj.SetLabels(labels.Merge(obj.GetLabels(), labels.Set{managedBy: "Helm"}))
	return obj
}

// MarkPatch returns the merge patch that gives an object to a release.
func MarkPatch(release model.ReleaseID) map[string]any {
	return Mark(&unstructured.Unstructured{}, release).Object
}

// HasMarks reports whether obj has all that Mark gives it, so that Helm adopts it.
func HasMarks(obj metav1.Object, release model.ReleaseID) bool {
	return marked(obj) == release && obj.GetLabels()[managedBy] == "Helm"
}

// IsMark reports whether a field's path is that of one of the marks that Mark puts on an object.
func IsMark(path string) bool {
	return slices.Contains([]string{"metadata.annotations." + nameMark, "metadata.annotations." + namespaceMark, "metadata.labels." + managedBy}, path)
}

// Unmark returns a copy of obj that names no release.
func Unmark(obj *unstructured.Unstructured) *unstructured.Unstructured {
	obj = manifest.CopyMetadata(obj)
	unstructured.RemoveNestedField(obj.Object, "metadata", "annotations", nameMark)
	unstructured.RemoveNestedField(obj.Object, "metadata", "annotations", namespaceMark)
	return obj
}

// MarkLike returns a copy of obj with the marks that Helm, Flux or Argo CD has put on live, as that tool would put them again.
func MarkLike(obj, live *unstructured.Unstructured) *unstructured.Unstructured {
	obj = manifest.CopyMetadata(obj)
	marks := labels.Set{}
	keys := []string{kustomizationName, kustomizationNamespace, helmReleaseName, helmReleaseNamespace, argoInstance}
	if marked(live).Name != "" {
		keys = append(keys, managedBy)
	}
	if managerOf(live).Kind == Application && live.GetAnnotations()[argoTrackingID] == "" {
		keys = append(keys, instance)
	}
	for _, key := range keys {
		if value := live.GetLabels()[key]; value != "" {
			marks[key] = value
		}
	}
	if len(marks) > 0 {
		obj.SetLabels(labels.Merge(obj.GetLabels(), marks))
	}
	for _, key := range []string{nameMark, namespaceMark, argoTrackingID, manifest.LastApplied} {
		if value := live.GetAnnotations()[key]; value != "" {
			manifest.Annotate(obj, key, value)
		}
	}
	return obj
}

// Untrack returns a copy of obj that no Kustomization or Application takes for its own.
func Untrack(obj *unstructured.Unstructured) *unstructured.Unstructured {
	obj = manifest.CopyMetadata(obj)
	for _, label := range []string{kustomizationName, kustomizationNamespace, argoInstance} {
		unstructured.RemoveNestedField(obj.Object, "metadata", "labels", label)
	}
	unstructured.RemoveNestedField(obj.Object, "metadata", "annotations", argoTrackingID)
	return obj
}
