package fields

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// Held is one value of a live object that somebody other than Helm, refit and Kubernetes' own controllers has written.
type Held struct {
	Manager string
	path    fieldpath.Path
}

// String reads "spec.containers[main].image".
func (h Held) String() string { return spell(h.path) }

// In returns what an object, which may be nil, has in that place.
func (h Held) In(obj *unstructured.Unstructured) any {
	if obj == nil {
		return nil
	}
	value, _ := get(obj.Object, h.path)
	return value
}

// ByInstaller reports whether its manager puts whole objects in place, and so has them from somewhere.
func (h Held) ByInstaller() bool { return isInstaller(h.Manager) }

// HeldByOthers returns such values, but for those that are empty, and a status or a scale.
func HeldByOthers(live *unstructured.Unstructured) (held []Held) {
	entries := live.GetManagedFields()
	other := func(entry metav1.ManagedFieldsEntry) bool { return entry.Subresource == "" && !Routine(entry.Manager) }
	if !slices.ContainsFunc(entries, other) {
		return nil
	}
	theirs, rest := parted(entries, other)
	leaves := theirs.Union(rest).Leaves() // a map that one manager made and another filled is no value of the first
	for _, entry := range entries {
		if !other(entry) {
			continue
		}
		setOf(entry).Intersection(leaves).Iterate(func(path fieldpath.Path) {
			if value, _ := get(live.Object, path); !empty(value) {
				held = append(held, Held{entry.Manager, path.Copy()})
			}
		})
	}
	return held
}

// Routine reports whether a manager's writes are part of a release's life.
func Routine(manager string) bool { return slices.Contains(routine, manager) }

// Holders returns the managers of one field.
func Holders(live *unstructured.Unstructured, names ...string) (managers []string) {
	var path fieldpath.Path
	for _, name := range names {
		path = append(path, field(name))
	}
	for _, entry := range live.GetManagedFields() {
		if setOf(entry).Has(path) {
			managers = append(managers, entry.Manager)
		}
	}
	return managers
}
