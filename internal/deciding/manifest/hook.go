package manifest

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	helm "helm.sh/helm/v4/pkg/release/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// IsHook reports whether an object has Helm's hook annotation.
func IsHook(obj metav1.Object) bool {
	_, annotated := obj.GetAnnotations()[helm.HookAnnotation]
	return annotated
}

var hookAnnotations = []string{helm.HookAnnotation, helm.HookWeightAnnotation, helm.HookDeleteAnnotation, helm.HookOutputLogAnnotation}

// inheritHook replaces an item's hook annotations with its List's. They are
// all that tells a hook's object, once it is in the cluster, from a stranger's.
func inheritHook(item map[string]any, list *unstructured.Unstructured) {
	own := model.Value(item, "metadata", "annotations")
	if annotations, ok := own.(map[string]any); ok {
		if _, claims := annotations[helm.HookAnnotation]; claims || IsHook(list) {
			maps.DeleteFunc(annotations, func(key string, _ any) bool { return slices.Contains(hookAnnotations, key) })
		}
	}
	if !IsHook(list) {
		return
	}
	if own == nil {
		unstructured.RemoveNestedField(item, "metadata", "annotations") // a null
	}
	for key, value := range list.GetAnnotations() {
		if slices.Contains(hookAnnotations, key) {
			_ = unstructured.SetNestedField(item, value, "metadata", "annotations", key) // validation reports what is no map
		}
	}
}

// quoteAnnotations makes text of a List's annotations, such as an unquoted
// weight. Helm reads them so, and no server ever sees them.
func quoteAnnotations(list *unstructured.Unstructured) {
	annotations := model.Table(list.Object, "metadata", "annotations")
	for key, value := range annotations {
		if value != nil {
			annotations[key] = fmt.Sprint(value)
		}
	}
}

// HookList returns a document as the List that it is, if that List is a hook.
// objects are what the document was parsed to.
func HookList(doc Doc, objects []model.Object) *unstructured.Unstructured {
	if len(objects) == 0 || !IsHook(objects[0].Body) || objects[0].Text == doc.Text {
		return nil
	}
	value, _, _ := decode(doc) // it has been parsed before
	fields, _ := value.(map[string]any)
	list := &unstructured.Unstructured{Object: fields}
	quoteAnnotations(list)
	if isList(list) && IsHook(list) {
		return list
	}
	return nil
}

// RunOrder puts the Jobs and Pods of a hook's List last. Helm creates all items
// before it waits for any, so these may need an item that follows them.
func RunOrder(items []model.Object) []model.Object {
	var first, last []model.Object
	for _, o := range items {
		if model.Is(o.ID, model.Job, model.Pod) {
			last = append(last, o)
		} else {
			first = append(first, o)
		}
	}
	return append(first, last...)
}

// StoredHooks reads a record's hooks, one for each object. Helm stores a List
// as one hook; its items keep that hook's name, which gives them their turn.
func StoredHooks(stored []*helm.Hook) ([]model.Hook, error) {
	var hooks []model.Hook
	for _, whole := range stored {
		objects, err := Parser{}.Stored(whole.Manifest)
		if err != nil {
			return nil, err
		}
		for _, o := range RunOrder(objects) {
			spec := *whole
			if len(objects) > 1 || o.ID.Kind != spec.Kind && strings.HasSuffix(spec.Kind, "List") {
				spec.Kind = o.ID.Kind
				spec.Manifest = o.Text
			}
			o.Path = spec.Path
			hooks = append(hooks, model.Hook{Object: o, Spec: &spec})
		}
	}
	return hooks, nil
}
