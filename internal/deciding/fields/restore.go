package fields

import (
	"reflect"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// byHelm parts an object's fields into those that refit or Helm wrote, and those that only others hold.
func byHelm(obj *unstructured.Unstructured) (mine, theirs *fieldpath.Set) {
	mine, theirs = parted(obj.GetManagedFields(), isMine)
	return mine, theirs.Difference(mine)
}

// Rewritten reports whether refit or Helm has written an object since an earlier state of it.
func Rewritten(before, now *unstructured.Unstructured) (rewritten bool) {
	had, _ := byHelm(before)
	mine, theirs := byHelm(now)
	held := mine.Union(theirs).Leaves().Intersection(mine)
	if !held.Difference(had).Empty() { // nobody else can give it a field
		return true
	}
	if Same(before, now) {
		return false
	}
	held.Iterate(func(path fieldpath.Path) {
		old, _ := get(before.Object, path)
		value, _ := get(now.Object, path)
		rewritten = rewritten || !reflect.DeepEqual(old, value)
	})
	return rewritten || lastWrite(now).After(lastWrite(before)) // which alone shows a removal
}

func lastWrite(obj *unstructured.Unstructured) (last time.Time) {
	for _, entry := range obj.GetManagedFields() {
		if entry.Manager == Manager && entry.Time != nil && entry.Time.After(last) {
			last = entry.Time.Time
		}
	}
	return last
}

// Restoring returns what to write so that an object is as it was before, but
// for the fields that only others hold now. now is nil if it is gone.
func Restoring(before, now *unstructured.Unstructured) *unstructured.Unstructured {
	id := model.IDOf(before)
	out := before.DeepCopy()
	if now != nil {
		mine, theirs := byHelm(now)
		out.Object, _ = withTheirs(out.Object, now.DeepCopy().Object, mine, theirs).(map[string]any)
	}
	status := out.Object["status"]
	out.Object = Content(out)
	out.SetDeletionTimestamp(nil)
	out.SetDeletionGracePeriodSeconds(nil)
	switch {
	case model.Custom(id) && status != nil: // where it may be an ordinary field
		out.Object["status"] = status
	case model.Is(id, model.PVC) && now != nil: // it cannot shrink
		resources, _, _ := unstructured.NestedMap(now.Object, "spec", "resources")
		_ = unstructured.SetNestedMap(out.Object, resources, "spec", "resources") // it has a spec
	case model.Is(id, model.Job) && model.Value(out.Object, "spec", "manualSelector") != true: // the server makes these from the UID
		unstructured.RemoveNestedField(out.Object, "spec", "selector")
		for _, label := range []string{"controller-uid", batchv1.ControllerUidLabel} {
			unstructured.RemoveNestedField(out.Object, "metadata", "labels", label)
			unstructured.RemoveNestedField(out.Object, "spec", "template", "metadata", "labels", label)
		}
	}
	return out
}

// withTheirs changes was, so that it has now's values for their fields.
func withTheirs(was, now any, mine, theirs *fieldpath.Set) any {
	switch now := now.(type) {
	case map[string]any:
		table, _ := was.(map[string]any)
		if table == nil {
			table = map[string]any{}
		}
		for name, node := range now {
			if step := field(name); !theirs.WithPrefix(step).Empty() {
				table[name] = withTheirs(table[name], node, mine.WithPrefix(step), theirs.WithPrefix(step))
			} else if theirs.Members.Has(step) && !holds(mine, step) {
				table[name] = node
			}
		}
		return table
	case []any:
		list, _ := was.([]any)
		known := steps(theirs)
		for _, item := range now {
			k := slices.IndexFunc(known, func(step fieldpath.PathElement) bool { return selects(step, item) })
			if k < 0 {
				continue
			}
			step := known[k]
			switch i := slices.IndexFunc(list, func(old any) bool { return selects(step, old) }); {
			case i >= 0:
				list[i] = withTheirs(list[i], item, mine.WithPrefix(step), theirs.WithPrefix(step))
			case !holds(mine, step):
				list = append(list, item)
			}
		}
		return list
	}
	return now
}

// Returned gives the fields that refit holds in a restored object back to the managers that had them
// before. Otherwise its next apply would remove those that the source does not name.
func Returned(before, now *unstructured.Unstructured) (entries []metav1.ManagedFieldsEntry) {
	mine, others := parted(now.GetManagedFields(), isMine)
	entries = slices.DeleteFunc(now.GetManagedFields(), isMine)
	earlier := before.GetManagedFields()
	if len(earlier) == 0 { // it comes from a record
		earlier = []metav1.ManagedFieldsEntry{withSet(metav1.ManagedFieldsEntry{Manager: Manager, Operation: metav1.ManagedFieldsOperationApply}, mine.Difference(others))}
	}
	for _, entry := range earlier {
		if share := setOf(entry).Intersection(mine); !share.Empty() {
			entry.APIVersion = now.GetAPIVersion()
			entries = withEntry(entries, withSet(entry, share))
		}
	}
	if len(entries) == 0 {
		return []metav1.ManagedFieldsEntry{{}} // an empty list would mean no change
	}
	return entries
}
