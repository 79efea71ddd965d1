package fields

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// tends reports whether the entry is a controller's or a person's.
func tends(entry metav1.ManagedFieldsEntry) bool {
	return entry.Subresource == "scale" || entry.Subresource != "status" && entry.Manager != Replacer && !isInstaller(entry.Manager)
}

// Yield returns want as it leaves in place what others have written where it says nothing.
func Yield(want, live *unstructured.Unstructured) *unstructured.Unstructured {
	return withTheirConversion(yieldPlaceholders(want, live), live)
}

// withTheirConversion gives a CRD that names no conversion the webhook that an operator has added.
// Whatever reads the CRD as it is sent would otherwise take the default, None, for the source's wish.
func withTheirConversion(want, live *unstructured.Unstructured) *unstructured.Unstructured {
	strategy := []string{"spec", "conversion", "strategy"}
	if !model.Is(model.IDOf(want), model.CRD) || model.Text(want.Object, strategy...) != "" || model.Text(live.Object, strategy...) != "Webhook" {
		return want
	}
	if !slices.ContainsFunc(Holders(live, strategy...), func(manager string) bool { return !isInstaller(manager) }) {
		return want
	}
	conversion, _, _ := unstructured.NestedMap(live.Object, "spec", "conversion")
	unstructured.RemoveNestedField(conversion, "webhook", "clientConfig", "caBundle") // which is renewed at any time
	spec := without(model.Table(want.Object, "spec"))
	spec["conversion"] = conversion
	out := &unstructured.Unstructured{Object: without(want.Object)}
	out.Object["spec"] = spec
	return out
}

// yieldPlaceholders returns want without the empty values that stand where
// another manager has put something, such as an aggregated role's rules.
func yieldPlaceholders(want, live *unstructured.Unstructured) *unstructured.Unstructured {
	out := want
	for _, entry := range live.GetManagedFields() {
		if !tends(entry) {
			continue
		}
		setOf(entry).Leaves().Iterate(func(path fieldpath.Path) {
			if v, found := get(out.Object, path); !found || isItem(path[len(path)-1]) || !empty(v) {
				return
			}
			if out == want {
				out = want.DeepCopy()
			}
			remove(out.Object, path)
		})
	}
	return out
}

func empty(node any) bool {
	switch node := node.(type) {
	case map[string]any:
		return len(node) == 0
	case []any:
		return len(node) == 0
	}
	return node == nil || node == ""
}

// Clash is a field that an apply takes from another manager.
type Clash struct{ Manager, Path string }

// Clashes compares the live object with the result of applying the step.
func Clashes(step model.Write, result *unstructured.Unstructured) (clashes []Clash) {
	for _, entry := range step.Live.GetManagedFields() {
		if !tends(entry) {
			continue
		}
		setOf(entry).Leaves().Iterate(func(path fieldpath.Path) {
			_, wanted := get(step.Object.Object, path)
			before, _ := get(step.Live.Object, path)
			after, _ := get(result.Object, path)
			if (wanted || after == nil) && !reflect.DeepEqual(before, after) {
				clashes = append(clashes, Clash{entry.Manager, strings.TrimPrefix(path.String(), ".")})
			}
		})
	}
	return clashes
}

// Within reports whether live holds every value of want, with lists of the
// same length. It may hold more, such as defaults.
func Within(want, live any) bool {
	switch want := want.(type) {
	case map[string]any:
		table, ok := live.(map[string]any)
		for name, v := range want {
			if !Within(v, table[name]) {
				return false
			}
		}
		return ok || live == nil
	case []any:
		list, _ := live.([]any)
		return slices.EqualFunc(want, list, Within)
	}
	return want == nil || want == live
}

// Same reports whether two states of an object are equal but for what the
// server keeps about them.
func Same(a, b *unstructured.Unstructured) bool {
	return reflect.DeepEqual(Content(a), Content(b))
}

// Content returns an object without its status and the server's bookkeeping.
// The result shares structure with obj.
func Content(obj *unstructured.Unstructured) map[string]any {
	out := without(obj.Object, "status")
	out["metadata"] = without(model.Table(obj.Object, "metadata"), "uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink")
	return out
}

func without(table map[string]any, names ...string) map[string]any {
	out := make(map[string]any, len(table))
	maps.Copy(out, table)
	for _, name := range names {
		delete(out, name)
	}
	return out
}

// OnlyBy reports whether one manager wrote all of an object.
func OnlyBy(live *unstructured.Unstructured, manager string) bool {
	entries := live.GetManagedFields()
	return len(entries) == 1 && entries[0].Manager == manager
}
