package operators

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// NamesSecrets reports whether Secrets finds any in the objects of a kind.
func NamesSecrets(kind schema.GroupKind) bool {
	return slices.ContainsFunc(all, func(op operator) bool {
		return slices.ContainsFunc(op.readers, func(reader Reader) bool { return reader.Kind == kind })
	})
}

// LiveHome is Home for whichever of a cluster's workloads runs an operator, or "" if none does.
func LiveHome(workloads []*unstructured.Unstructured) string {
	for _, op := range all {
		if op.home == nil {
			continue
		}
		if i := slices.IndexFunc(workloads, op.runs); i >= 0 {
			id := model.IDOf(workloads[i])
			return op.home(model.ReleaseID{Namespace: id.Namespace}, []model.Object{{ID: id, Body: workloads[i]}})
		}
	}
	return ""
}
