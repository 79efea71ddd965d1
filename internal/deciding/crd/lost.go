package crd

import (
	"reflect"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// lostValues lists what before has and its pruned copy lacks. The old schema,
// which may be nil, supplies the defaults that do not count.
func lostValues(before, after map[string]any, old *schema.Structural) []string {
	return sortedSet(lostBelow("", before, after, old))
}

const indexStep = "[*]"

func lostBelow(path string, before, after any, old *schema.Structural) (lost []string) {
	switch before := before.(type) {
	case map[string]any:
		kept, _ := after.(map[string]any)
		inMetadata := path == "metadata" || strings.HasSuffix(path, ".metadata")
		for name, value := range before {
			switch left, ok := kept[name]; {
			case ok && isContainer(value):
				lost = append(lost, lostBelow(fieldPath(path, name), value, left, fieldSchema(old, name))...)
			case ok, value == nil, isDefault(value, old, name):
			case inMetadata && isEmpty(value) && fieldsOf(objectMetaType)[name] != nil:
				// Metadata passes through a Go type, which omits what is empty.
			default:
				lost = append(lost, fieldPath(path, name))
			}
		}
	case []any:
		kept, _ := after.([]any)
		if old != nil {
			old = old.Items
		}
		for i := range min(len(before), len(kept)) {
			lost = append(lost, lostBelow(eachPath(path), before[i], kept[i], old)...)
		}
	}
	return lost
}

func isContainer(value any) bool {
	switch value.(type) {
	case map[string]any, []any:
		return true
	}
	return false
}

func fieldSchema(parent *schema.Structural, name string) *schema.Structural {
	if parent == nil {
		return nil
	}
	if s, ok := parent.Properties[name]; ok {
		return &s
	}
	if parent.AdditionalProperties != nil {
		return parent.AdditionalProperties.Structural
	}
	return nil
}

// isDefault reports whether defaulting alone could have put the value there.
func isDefault(value any, parent *schema.Structural, name string) bool {
	if parent == nil {
		return false
	}
	s := parent.Properties[name]
	supplied := runtime.DeepCopyJSONValue(s.Default.Object)
	defaulting.Default(supplied, &s)
	return reflect.DeepEqual(value, supplied)
}

// Pruner returns a function that lists what one version of a CRD would take from
// an object, as Effect.Pruned does. A version that the CRD lacks takes nothing.
func Pruner(d *Definition, version string) func(obj map[string]any) []string {
	s, err := newShape(d, version)
	return func(obj map[string]any) []string {
		if err != nil {
			return nil
		}
		before := copyStored(obj)
		after := copyMap(before)
		s.pruneStored(after)
		return lostValues(before, after, nil)
	}
}

// Declared returns a copy of an object without the fields that strict field validation calls unknown.
// It returns nil if the CRD lacks the object's version, or the server would refuse its metadata.
func Declared(d *Definition, obj *unstructured.Unstructured) *unstructured.Unstructured {
	s, err := newShape(d, obj.GroupVersionKind().Version)
	if err != nil {
		return nil
	}
	declared := obj.DeepCopy()
	if !s.unpruned {
		pruning.Prune(declared.Object, s.structural, true)
	}
	if objectmeta.Coerce(nil, declared.Object, s.structural, true, false) != nil {
		return nil
	}
	return declared
}
