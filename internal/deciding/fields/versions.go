package fields

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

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
