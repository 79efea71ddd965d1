package fields

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// KeepDefaulted returns want with the live value in place of each null in its spec that the server has filled in. Admission
// does that only when an object is created, so applying the null would take the value away. rendered are the object's copies in the records.
func KeepDefaulted(want, live *unstructured.Unstructured, rendered func() []*unstructured.Unstructured) *unstructured.Unstructured {
	if id := model.IDOf(want); model.Custom(id) || model.Is(id, model.CRD) || live.GetUID() == "" {
		return want
	}
	out := want
	eachNull(model.Table(want.Object, "spec"), []string{"spec"}, func(path []string) {
		value, isText := model.Value(live.Object, path...).(string)
		if !isText || slices.ContainsFunc(Holders(live, path...), func(manager string) bool { return manager != Manager && manager != "before-first-apply" }) ||
			slices.ContainsFunc(rendered(), func(c *unstructured.Unstructured) bool { return c != nil && model.Value(c.Object, path...) != nil }) {
			return
		}
		if out == want {
			out = want.DeepCopy()
		}
		_ = unstructured.SetNestedField(out.Object, value, path...) // it has that path
	})
	return out
}

func eachNull(table map[string]any, parent []string, visit func(path []string)) {
	for key, value := range table {
		if inner, isTable := value.(map[string]any); isTable {
			eachNull(inner, append(slices.Clip(parent), key), visit)
		} else if value == nil {
			visit(append(slices.Clip(parent), key))
		}
	}
}
