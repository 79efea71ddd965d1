package restore

import (
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// An object that must outlast its owner, or that is restored before it, cannot
// refer to it, or the garbage collector would take it. So it keeps the reference in
// an annotation, and has a label to be found by. Both are a stored format.
const (
	detachedLabel = "refit-k8s.github.io/detached"
	ownersKey     = "refit-k8s.github.io/owners"
)

// Detach moves an owner reference into the annotation, for a restore of that owner to put back.
func Detach(obj metav1.Object, ref metav1.OwnerReference) {
	obj.SetOwnerReferences(slices.DeleteFunc(obj.GetOwnerReferences(), func(other metav1.OwnerReference) bool { return other.UID == ref.UID }))
	setDetached(obj, append(withoutOwner(Detached(obj), ref), ref))
}

// Attach gives an object an owner reference, in place of any other to that name. It
// leaves an object that another controller has adopted, since it can have only one.
func Attach(obj metav1.Object, ref metav1.OwnerReference) {
	if adopted(obj, ref) {
		return
	}
	refs := obj.GetOwnerReferences()
	if i := slices.IndexFunc(refs, func(other metav1.OwnerReference) bool { return sameOwner(ref, other) }); i >= 0 {
		refs[i] = ref
	} else {
		refs = append(refs, ref)
	}
	obj.SetOwnerReferences(refs)
	setDetached(obj, withoutOwner(Detached(obj), ref))
}

func adopted(obj metav1.Object, former metav1.OwnerReference) bool {
	controller := metav1.GetControllerOf(obj)
	return former.Controller != nil && *former.Controller && controller != nil && !sameOwner(*controller, former)
}

// Detached returns the references that Detach has taken from an object.
func Detached(obj metav1.Object) (refs []metav1.OwnerReference) {
	if json.Unmarshal([]byte(obj.GetAnnotations()[ownersKey]), &refs) != nil {
		return nil
	}
	return refs
}

// Owners returns an object's owner references, with those that are detached.
func Owners(obj metav1.Object) []metav1.OwnerReference {
	refs := Detached(obj)
	for _, ref := range obj.GetOwnerReferences() {
		refs = withoutOwner(refs, ref)
	}
	return append(obj.GetOwnerReferences(), refs...)
}

// OwnerID returns the object that a reference of one in a namespace names.
func OwnerID(catalog *model.Catalog, ref metav1.OwnerReference, namespace string) model.ObjectID {
	return catalog.Place(model.NewID(kindOf(ref), "", ref.Name), namespace)
}

func kindOf(ref metav1.OwnerReference) schema.GroupKind {
	return schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind()
}

func sameOwner(a, b metav1.OwnerReference) bool { return kindOf(a) == kindOf(b) && a.Name == b.Name }

func withoutOwner(refs []metav1.OwnerReference, owner metav1.OwnerReference) []metav1.OwnerReference {
	return slices.DeleteFunc(refs, func(ref metav1.OwnerReference) bool { return sameOwner(ref, owner) })
}

func setDetached(obj metav1.Object, refs []metav1.OwnerReference) {
	if len(refs) > 0 {
		text, _ := json.Marshal(refs) // plain data
		obj.SetAnnotations(labels.Merge(obj.GetAnnotations(), labels.Set{ownersKey: string(text)}))
		obj.SetLabels(labels.Merge(obj.GetLabels(), labels.Set{detachedLabel: "true"}))
	} else if obj.GetAnnotations()[ownersKey] != "" {
		obj.SetAnnotations(withoutKey(obj.GetAnnotations(), ownersKey))
		obj.SetLabels(withoutKey(obj.GetLabels(), detachedLabel))
	}
}

// withoutKey returns nil in place of an empty map.
func withoutKey(table map[string]string, key string) map[string]string {
	delete(table, key)
	if len(table) == 0 {
		return nil
	}
	return table
}
