package restore

import (
	"encoding/json"
	"maps"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/review"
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

// fewNamespaces is how many are searched one by one, which needs fewer permissions than searching all.
const fewNamespaces = 4

// reattachments are for the objects outside an archive that are detached from an
// owner in it: what holds data, and what an earlier restore brought back without its owner.
func reattachments(cluster facts.Cluster, catalog *model.Catalog, report *review.Report, entries sortedEntries) (steps []plan.Step) {
	found := map[model.ObjectID]plan.Reattach{}
	var mu sync.Mutex
	var listings []*facts.Heads
	for _, q := range searches(cluster.Catalog, entries) {
		listings = append(listings, &facts.Heads{Query: q, Visit: func(head *metav1.PartialObjectMetadata) {
			step := plan.Reattach{ID: model.NewID(q.Kind, head.Namespace, head.Name)}
			for _, ref := range Detached(head) {
				if owner := OwnerID(catalog, ref, head.Namespace); entries.find(owner) != nil && !adopted(head, ref) {
					step.Owners = append(step.Owners, owner)
				}
			}
			mu.Lock()
			defer mu.Unlock()
			if len(step.Owners) > 0 && head.DeletionTimestamp == nil {
				found[step.ID] = step
			}
		}})
	}
	cluster.Ask(facts.Many(listings)...)
	for _, listing := range listings {
		// Only who may list a kind can have restored its objects, but anyone's deletion may have detached what holds data.
		if err := listing.Err(); err != nil && !apierr.Outdated(err) && (!apierr.Denied(err) || listing.Kind == model.PVC) {
			report.Skip(model.Plural(listing.Kind.Kind) + " could not be listed, so any that are detached from a restored owner stay so")
		}
	}
	for _, id := range slices.SortedFunc(maps.Keys(found), model.CompareIDs) {
		own := entries.find(id)
		if own == nil || slices.ContainsFunc(found[id].Owners, func(owner model.ObjectID) bool { return !slices.Contains(own.owners, owner) }) {
			steps = append(steps, found[id])
		}
	}
	return steps
}

// searches list the detached objects that the entries can own. One in a namespace owns only what is in the same.
func searches(catalog *model.Catalog, entries sortedEntries) (queries []facts.Query) {
	namespaces := sets.New[string]()
	for _, e := range entries {
		namespaces.Insert(e.ID.Namespace)
	}
	if namespaces.Has("") || len(namespaces) > fewNamespaces {
		namespaces = sets.New("")
	}
	for _, kind := range catalog.StoredKinds() {
		for namespace := range namespaces {
			if namespace == "" || catalog.Kinds[kind].Namespaced {
				queries = append(queries, facts.Query{Kind: kind, Namespace: namespace, Labels: detachedLabel})
			}
		}
	}
	return queries
}
