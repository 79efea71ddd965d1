package dryrun

import (
	"maps"
	"reflect"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// stored reports whether an object comes from a server, and not from a manifest.
func stored(obj *unstructured.Unstructured) bool { return obj != nil && obj.GetUID() != "" }

// overlaid returns what a write asks the server to hold, as far as that can be told without a schema.
func overlaid(write model.Write) *unstructured.Unstructured {
	if !stored(write.Live) {
		return write.Object
	}
	return fields.TakeOver(write).Overlay(write)
}

var builtInTypes = sync.OnceValue(func() managedfields.TypeConverter { return applyconfigurations.NewTypeConverter(scheme.Scheme) })

// Prepare loads the schemas of the built-in kinds, which the first dry run would otherwise wait for.
func Prepare() { builtInTypes() }

// applied is overlaid for a built-in kind, by the server's own code for server-side apply.
func applied(write model.Write) *unstructured.Unstructured {
	if !stored(write.Live) || len(write.Live.GetManagedFields()) == 0 {
		return overlaid(write)
	}
	live := write.Live.DeepCopy()
	if takeover := fields.TakeOver(write); takeover.Needed {
		live.SetManagedFields(takeover.Entries)
	}
	kind := write.Object.GroupVersionKind()
	manager, err := managedfields.NewDefaultFieldManager(builtInTypes(), asItIs{}, asItIs{}, asItIs{}, kind, kind.GroupVersion(), "", nil)
	if err != nil {
		return overlaid(write)
	}
	result, err := manager.Apply(live, write.Object.DeepCopy(), fields.Manager, true)
	if obj, ok := result.(*unstructured.Unstructured); ok && err == nil {
		return obj
	}
	return overlaid(write) // as refit then writes a merge patch
}

// asItIs spares the field manager all conversion and defaulting.
type asItIs struct{ runtime.ObjectConvertor }

func (asItIs) ConvertToVersion(obj runtime.Object, _ runtime.GroupVersioner) (runtime.Object, error) {
	return obj, nil
}

func (asItIs) Default(runtime.Object) {}

func (asItIs) New(kind schema.GroupVersionKind) (runtime.Object, error) {
	obj := &unstructured.Unstructured{}
	obj.SetGroupVersionKind(kind)
	return obj, nil
}

// result returns the outcome of a write, given its live and its next object as they were decoded here. Only their
// differences are carried over, so it does not matter that the server's types and defaults are of another release.
func result(write model.Write, before, after map[string]any) *unstructured.Unstructured {
	if write.Live == nil {
		return &unstructured.Unstructured{Object: after}
	}
	content := func(obj map[string]any) map[string]any {
		return fields.Content(&unstructured.Unstructured{Object: obj})
	}
	body, _ := carry(write.Live.Object, content(before), content(after)).(map[string]any)
	return manifest.CopyMetadata(&unstructured.Unstructured{Object: body})
}

// carry changes live as before has changed into after. The result shares structure with them.
func carry(live, before, after any) any {
	if reflect.DeepEqual(before, after) {
		return live
	}
	switch after := after.(type) {
	case map[string]any:
		table, _ := live.(map[string]any)
		was, _ := before.(map[string]any)
		out := map[string]any{}
		maps.Copy(out, table)
		for key := range was {
			if after[key] == nil && was[key] != nil {
				delete(out, key)
			}
		}
		for key, value := range after {
			if value != nil && !reflect.DeepEqual(was[key], value) {
				out[key] = carry(table[key], was[key], value)
			}
		}
		return out
	case []any:
		list, _ := live.([]any)
		was, _ := before.([]any)
		if len(list) != len(after) || len(was) != len(after) {
			return after
		}
		out := make([]any, len(after))
		for i := range after {
			out[i] = carry(list[i], was[i], after[i])
		}
		return out
	}
	return after
}
