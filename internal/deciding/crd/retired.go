package crd

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// retired is the deprecation warning of a version that Retire has kept. No client
// sees it, since the version is not served. A later release must know it again.
const retired = "Kept by refit for API servers that lag. The next refit apply or refit migrate removes it."

// Retirable returns those of live's versions that next drops, and that an API
// server which lags may still write. A version that only a webhook which goes
// could convert is not among them: an object in it would be misread in silence.
func Retirable(live, next *Definition) (versions []string) {
	for _, v := range live.Spec.Versions {
		switch {
		case findVersion(next, v.Name) != nil || slices.Contains(Retired(live), v.Name):
		case !v.Served && !slices.Contains(Stored(live), v.Name):
		case DropsWebhook(live, next) && !Alike(live, v.Name, StorageVersion(next)):
		default:
			versions = append(versions, v.Name)
		}
	}
	return versions
}

// Retire returns next with some of live's versions, unserved, so that an object
// that is stored in one of them after all can still be read.
func Retire(live *Definition, next *unstructured.Unstructured, versions []string) (*unstructured.Unstructured, error) {
	wanted, err := Parse(next)
	if err != nil {
		return nil, err
	}
	out := next.DeepCopy()
	spec := mapAt(out.Object, "spec")
	entries, _ := spec["versions"].([]any)
	for _, name := range versions {
		kept := keptVersion(findVersion(live, name), live, wanted)
		kept.Served = false
		kept.Deprecated = true
		kept.DeprecationWarning = new(retired)
		var entry map[string]any
		if err := recode(kept, &entry); err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	spec["versions"] = entries
	return out, nil
}

// Retired returns the versions that Retire has kept.
func Retired(d *Definition) (versions []string) {
	for _, v := range d.Spec.Versions {
		if v.DeprecationWarning != nil && *v.DeprecationWarning == retired {
			versions = append(versions, v.Name)
		}
	}
	return versions
}
