package crdchange

import (
	"slices"
	"strings"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Migration returns the Change that rewrites a live CRD's objects in its storage version, or a blocker.
func (a Assessor) Migration(live *crd.Definition) (Change, *model.Finding) {
	c := Change{ID: model.NewID(model.CRD, "", live.Name), Live: live, Next: live, Target: crd.StorageVersion(live), migration: true}
	if crd.Readable(live) == "" {
		return c, new(check.Rejected.Block(c.ID, "It serves no version, so its objects cannot be rewritten.", "serve its storage version."))
	}
	old := crd.OldStored(live)
	if len(old) > 0 {
		c.Route = AtCommit
	}
	if !crd.UsesWebhook(live) && slices.ContainsFunc(old, func(v string) bool { return !crd.Serves(live, v) }) {
		a.Skip("A stored version is not served, so values that only it has could not be looked for", c.ID)
	}
	return c, nil
}

// StorageFaults says why a CRD needs a Migration, given a scan of its objects and that scan's error.
func StorageFaults(live *crd.Definition, harm crd.Harm, err error) (faults []string) {
	if removed := apierr.RemovedVersion(err); removed != "" {
		faults = append(faults, check.Unlistable(removed))
	}
	if crd.Migrating(live) {
		faults = append(faults, "A migration is under way, or was stopped.")
	}
	if stored := live.Status.StoredVersions; len(stored) > 1 {
		faults = append(faults, "storedVersions lists "+strings.Join(stored, ", ")+", so no upgrade can drop the older ones.")
	}
	if harm.StaleManagedFields > 0 {
		faults = append(faults, "The managedFields of "+model.Count(harm.StaleManagedFields, "object")+" name a removed version, which breaks server-side apply.")
	}
	return faults
}
