package manifest

import (
	helm "helm.sh/helm/v4/pkg/release/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// IsHook reports whether an object has Helm's hook annotation.
func IsHook(obj metav1.Object) bool {
	_, annotated := obj.GetAnnotations()[helm.HookAnnotation]
	return annotated
}
