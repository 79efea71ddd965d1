package crd

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Bridge returns the CRD to hold while an upgrade can still be undone: next,
// plus live's entries for the versions that next drops or stops serving. It
// returns next itself if there are none.
//
// If only live has a conversion webhook, the new operator may not answer it, and
// it knows none of next's new versions. So it stays only where next's clients
// never need it, caBundle included: an apply that left the bundle out would
// remove it unless another manager owned it. Where it goes, so does the serving
// of the versions that it had to convert, lest they be misread.
func Bridge(live *Definition, next *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	wanted, err := Parse(next)
	if err != nil {
		return nil, err
	}
	leaving := slices.DeleteFunc(slices.Clone(live.Spec.Versions), func(v apiVersion) bool {
		other := findVersion(wanted, v.Name)
		return other != nil && (other.Served || !v.Served)
	})
	if len(leaving) == 0 {
		return next, nil
	}
	bridge := next.DeepCopy()
	if err := keepVersions(bridge, leaving, live, wanted); err != nil {
		return nil, fmt.Errorf("%s %s: %w", definitionKind, next.GetName(), err)
	}
	return bridge, nil
}

func keepVersions(bridge *unstructured.Unstructured, leaving []apiVersion, live, wanted *Definition) error {
	spec := model.Table(bridge.Object, "spec")
	versions, _ := spec["versions"].([]any)
	if len(versions) == 0 {
		return fmt.Errorf("it names no version")
	}
	webhookGoes := DropsWebhook(live, wanted)
	stays := webhookGoes && len(wanted.Spec.Versions) == 1 && findVersion(live, StorageVersion(wanted)) != nil
	shared := sharedVersions(live, wanted)
	for _, v := range leaving {
		kept := keptVersion(&v, live, wanted)
		// With a version in common, objects are converted to one before the bridge is written.
		if webhookGoes && !stays && v.Name != StorageVersion(wanted) && len(shared) > 0 &&
			!slices.ContainsFunc(shared, func(other string) bool { return other != v.Name && Alike(live, v.Name, other) }) {
			kept.Served = false
		}
		var entry map[string]any
		if err := recode(kept, &entry); err != nil {
			return err
		}
		if i := slices.IndexFunc(wanted.Spec.Versions, func(w apiVersion) bool { return w.Name == v.Name }); i >= 0 {
			versions[i] = entry
		} else {
			versions = append(versions, entry)
		}
	}
	spec["versions"] = versions
	if !stays {
		return nil
	}
	var conversion map[string]any
	err := recode(live.Spec.Conversion, &conversion)
	spec["conversion"] = conversion
	return err
}

func keptVersion(v *apiVersion, live, wanted *Definition) *apiVersion {
	if v.Name == StorageVersion(wanted) {
		// Objects are about to be stored in it, so only its serving is held back.
		kept := *findVersion(wanted, v.Name)
		kept.Served = true
		return &kept
	}
	kept := v.DeepCopy()
	kept.Storage = false
	if live.Spec.PreserveUnknownFields {
		// The bridge switches pruning on, which needs a structural schema and
		// must not touch the objects that are still stored in this version.
		newLoosener(true).version(kept)
	}
	return kept
}

// retired is the deprecation warning of a version that Retire has kept. No client
// sees it, since the version is not served. A later release must know it again.
const retired = "Kept by refit for API servers that lag. The next refit apply or refit migrate removes it."

// Retirable returns those of live's versions that next drops, and that an API
// server which lags may still write. A version that only a webhook which goes
// could convert is not among them: an object in it would be misread in silence.
func Retirable(live, next *Definition) []string {
	return versionsWhere(live, func(v *apiVersion) bool {
		dropped := findVersion(next, v.Name) == nil && !slices.Contains(Retired(live), v.Name)
		written := v.Served || slices.Contains(Stored(live), v.Name)
		return dropped && written && (!DropsWebhook(live, next) || Alike(live, v.Name, StorageVersion(next)))
	})
}

// Retire returns next with some of live's versions, unserved, so that an object
// that is stored in one of them after all can still be read.
func Retire(live *Definition, next *unstructured.Unstructured, versions []string) (*unstructured.Unstructured, error) {
	wanted, err := Parse(next)
	if err != nil {
		return nil, err
	}
	out := next.DeepCopy()
	spec := model.Table(out.Object, "spec")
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
func Retired(d *Definition) []string {
	return versionsWhere(d, func(v *apiVersion) bool { return ptr.Deref(v.DeprecationWarning, "") == retired })
}
