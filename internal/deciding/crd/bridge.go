package crd

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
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
	spec := mapAt(bridge.Object, "spec")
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
