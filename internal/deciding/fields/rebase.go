package fields

import (
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// WrittenByRelease reports whether refit or Helm has written an object, or nothing tells who has.
func WrittenByRelease(live *unstructured.Unstructured) bool {
	entries := live.GetManagedFields()
	return len(entries) == 0 || slices.ContainsFunc(entries, func(e metav1.ManagedFieldsEntry) bool {
		return e.Manager == Manager || e.Manager == Replacer || e.Manager == Carrier
	})
}

// Rebase returns an earlier state of an object with the changes that others have made since a run left it
// as after, and with their field managers. If after is nil, the field managers alone say which those are.
func Rebase(before, after, now *unstructured.Unstructured) *unstructured.Unstructured {
	out := before.DeepCopy()
	mine, theirs := byHelm(now)
	if after == nil {
		out.Object, _ = withTheirs(out.Object, Content(now.DeepCopy()), mine, theirs).(map[string]any)
		dropRemoved(out, now)
	} else {
		out.Object, _ = follow(out.Object, Content(after), Content(now.DeepCopy())).(map[string]any)
	}
	var entries []metav1.ManagedFieldsEntry
	for _, entry := range before.GetManagedFields() {
		entries = append(entries, withSet(entry, setOf(entry).Difference(theirs.Leaves())))
	}
	for _, entry := range now.GetManagedFields() {
		if len(entries) > 0 && entry.Manager != Manager { // one that comes from a record has none
			entries = withEntry(entries, withSet(entry, setOf(entry).Intersection(theirs)))
		}
	}
	out.SetManagedFields(entries)
	return out
}

// dropRemoved takes out the fields that a controller or a person had, and that are gone.
// No apply removes those, but within a list's item, where they may be the rivals of its own.
func dropRemoved(before, now *unstructured.Unstructured) {
	for _, held := range HeldByOthers(before) {
		if held.In(now) == nil && !held.ByInstaller() && !slices.ContainsFunc(held.path, isItem) {
			remove(before.Object, held.path)
		}
	}
}

func isItem(step fieldpath.PathElement) bool { return step.FieldName == nil }

// follow changes base as from has changed into to. Where both have a list whose items have no
// names, it leaves that, since only the field managers know which of those belong together.
func follow(base, from, to any) any {
	was, wasTable := from.(map[string]any)
	is, isTable := to.(map[string]any)
	if wasTable || isTable {
		table, _ := base.(map[string]any)
		return followTable(without(table), was, is)
	}
	list, _ := base.([]any)
	old, wasList := from.([]any)
	next, isList := to.([]any)
	switch {
	case (wasList || isList) && byName(list) != nil && byName(old) != nil && byName(next) != nil:
		return inOrderOf(followItems(byName(list), byName(old), byName(next)), list, next)
	case wasList && isList:
		return base
	}
	return to
}

func followTable(base, from, to map[string]any) map[string]any {
	for _, key := range keysOf(from, to) {
		if reflect.DeepEqual(from[key], to[key]) {
			continue
		}
		base[key] = follow(base[key], from[key], to[key])
		if to[key] == nil && empty(base[key]) {
			delete(base, key)
		}
	}
	return base
}

func followItems(base, from, to map[string]any) map[string]any {
	for _, name := range keysOf(from, to) {
		switch {
		case from[name] == nil || to[name] == nil:
			base[name] = to[name]
		case base[name] != nil: // or else the run has added it
			base[name] = follow(base[name], from[name], to[name])
		}
	}
	return base
}

// inOrderOf returns items as a list, in the order of the first of some lists that has each.
func inOrderOf(items map[string]any, lists ...[]any) []any {
	out := []any{}
	for _, item := range slices.Concat(lists...) {
		name := model.Text(item.(map[string]any), "name")
		if items[name] != nil {
			out = append(out, items[name])
			delete(items, name)
		}
	}
	return out
}
