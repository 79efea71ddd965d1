// Package fields reasons about field managers: which fields an apply takes
// over, which it leaves to others, and what the object then looks like. It
// does no I/O, and needs no schema beyond what managedFields reveal.
package fields

import (
	"bytes"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"
)

func setOf(entry metav1.ManagedFieldsEntry) *fieldpath.Set {
	set := fieldpath.NewSet()
	if entry.FieldsV1 != nil && set.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes())) != nil {
		return fieldpath.NewSet() // the server ignores an entry that it cannot read, too
	}
	return set
}

// parted returns the fields of the entries that match, and those of the rest.
func parted(entries []metav1.ManagedFieldsEntry, matches func(metav1.ManagedFieldsEntry) bool) (matching, rest *fieldpath.Set) {
	matching = fieldpath.NewSet()
	rest = fieldpath.NewSet()
	for _, entry := range entries {
		if matches(entry) {
			matching = matching.Union(setOf(entry))
		} else {
			rest = rest.Union(setOf(entry))
		}
	}
	return matching, rest
}

func isMine(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == Manager }

func withSet(entry metav1.ManagedFieldsEntry, set *fieldpath.Set) metav1.ManagedFieldsEntry {
	raw, _ := set.ToJSON() // a set that was decoded, or built from names, encodes
	entry.FieldsType = "FieldsV1"
	entry.FieldsV1 = metav1.NewFieldsV1(string(raw))
	return entry
}

func field(name string) fieldpath.PathElement { return fieldpath.PathElement{FieldName: &name} }

// get returns the value at path.
func get(node any, path fieldpath.Path) (any, bool) {
	for _, step := range path {
		var found bool
		node, found = child(node, step)
		if !found {
			return nil, false
		}
	}
	return node, true
}

// remove deletes a field, if it is there. The path must end in a name.
func remove(obj map[string]any, path fieldpath.Path) {
	last := len(path) - 1
	parent, _ := get(obj, path[:last])
	table, _ := parent.(map[string]any)
	delete(table, *path[last].FieldName)
}

func child(node any, step fieldpath.PathElement) (any, bool) {
	if step.FieldName != nil {
		table, _ := node.(map[string]any)
		v, found := table[*step.FieldName]
		return v, found
	}
	list, _ := node.([]any)
	for i, item := range list {
		if step.Index != nil && *step.Index == i || selects(step, item) {
			return item, true
		}
	}
	return nil, false
}

// selects reports whether step names this item of a list.
func selects(step fieldpath.PathElement, item any) bool {
	if step.Value != nil {
		return value.Equals(*step.Value, value.NewValueInterface(item))
	}
	table, ok := item.(map[string]any)
	if step.Key == nil || !ok {
		return false
	}
	for _, key := range *step.Key {
		v, found := table[key.Name]
		if !found && key.Name == "protocol" {
			v = "TCP" // the one list key that Kubernetes' own kinds default
		}
		if !value.Equals(key.Value, value.NewValueInterface(v)) {
			return false
		}
	}
	return true
}

// filter returns the members of set that keep accepts.
func filter(set *fieldpath.Set, keep func(fieldpath.Path) bool) *fieldpath.Set {
	out := fieldpath.NewSet()
	set.Iterate(func(path fieldpath.Path) {
		if keep(path) {
			out.Insert(path.Copy())
		}
	})
	return out
}

// holds reports whether set has step, or anything below it.
func holds(set *fieldpath.Set, step fieldpath.PathElement) bool {
	return set.Members.Has(step) || !set.WithPrefix(step).Empty()
}

// steps lists the path elements at the top of set.
func steps(set *fieldpath.Set) []fieldpath.PathElement {
	return slices.AppendSeq(slices.Collect(set.Members.All()), set.Children.All())
}

// Reversion returns entries that name only the kept API versions, with to in
// place of any other, and reports whether that differs. An entry in a version
// that a CRD has lost breaks every server-side apply of the object.
func Reversion(entries []metav1.ManagedFieldsEntry, kept []string, to string) (out []metav1.ManagedFieldsEntry, changed bool) {
	for _, entry := range entries {
		if !slices.Contains(kept, entry.APIVersion) {
			entry.APIVersion = to
			changed = true
		}
		out = withEntry(out, entry)
	}
	return out, changed
}

// withEntry adds an entry to a list, or its fields to its twin there.
func withEntry(entries []metav1.ManagedFieldsEntry, entry metav1.ManagedFieldsEntry) []metav1.ManagedFieldsEntry {
	twin := slices.IndexFunc(entries, func(e metav1.ManagedFieldsEntry) bool {
		return e.Manager == entry.Manager && e.Operation == entry.Operation && e.Subresource == entry.Subresource && e.APIVersion == entry.APIVersion
	})
	if twin < 0 {
		return append(entries, entry)
	}
	entries[twin] = withSet(entries[twin], setOf(entries[twin]).Union(setOf(entry)))
	return entries
}

// ReturnVersions returns a CRD's entries without the Migrator's, and reports
// whether it had one. spec.versions is owned as a whole, and goes back to those
// who wrote the rest of the spec, so that their next apply meets no conflict.
func ReturnVersions(entries []metav1.ManagedFieldsEntry) (out []metav1.ManagedFieldsEntry, changed bool) {
	for _, entry := range entries {
		switch set := setOf(entry); {
		case entry.Manager == Migrator:
			changed = true
		case set.Has(fieldpath.MakePathOrDie("spec", "group")):
			set.Insert(fieldpath.MakePathOrDie("spec", "versions"))
			out = append(out, withSet(entry, set))
		default:
			out = append(out, entry)
		}
	}
	if len(out) == 0 {
		out = []metav1.ManagedFieldsEntry{{}} // an empty list would mean no change
	}
	return out, changed
}
