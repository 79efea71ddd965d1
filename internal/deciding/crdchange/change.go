// Package crdchange answers whether a change to a CRD hurts its objects, and how
// the cluster gets from the live CRD to the next. Compare and Migration each
// make a Change, and Assess scans its objects and reports what it finds.
package crdchange

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/review"
)

// Assessor asks a cluster for facts, and tells a report.
type Assessor struct {
	facts.Cluster
	*review.Report
	// Release is the one that is planned. Its own manifest does not count as a user of a version.
	Release model.ReleaseID
	// Offline says that there may be no objects to ask for. Each change that could hurt one then warns.
	Offline bool
	// Deployer names the tool that writes the CRDs, if that is not refit. It migrates nothing, and makes no backup.
	Deployer string
}

// Change is what happens to one CRD.
type Change struct {
	ID         model.ObjectID
	Live, Next *crd.Definition // Live is nil for a new CRD
	// Differs says that the specs do. Not every difference is among the Changes.
	Differs bool
	Changes []crd.Change
	// Adopted says that the release did not have the CRD before.
	Adopted bool
	// Ahead says that an earlier run has left Live newer than the release, so that an older Next need not be a downgrade.
	Ahead bool
	// Own are the API versions of the previous revision's CRD, if an earlier run may have left Live with newer ones.
	Own []string

	Route  Route
	Target string // the version that objects are migrated to
	// dropped are the live versions that Next lacks, and unserved those that it stops serving.
	// retired are those of the dropped that stay, unserved, for a later run to drop.
	dropped, unserved, retired []string
	gap                        bool // nothing is known to convert to Target
	migration                  bool // the CRD stays, and only its objects are rewritten

	Verdict
}

// Kind returns that of the CRD's objects.
func (c Change) Kind() schema.GroupKind { return crd.Kind(c.Next) }

// Parse sets a source's CRD beside the live one. The write has a webhook of its own if it was repointed or is another manager's.
func Parse(write model.Write, source *crd.Definition) (Change, error) {
	live, err := crd.Parse(write.Live)
	c := Change{ID: write.ID, Live: live, Next: source}
	if err == nil && model.Text(write.Object.Object, "spec", "conversion", "strategy") == "Webhook" {
		c.Next, err = crd.Parse(write.Object)
	}
	if err == nil && crd.SameSpec(live, c.Next) {
		live.Spec.Versions = c.Next.Spec.Versions // so that the schemas are held once, and compare at once
	}
	return c, err
}

// Compare finds the differences, and the Route. resumed says that an earlier run has left its new versions in
// the live CRD, whose webhook may not be running yet. It returns a blocker if the server cannot make the change.
func (a Assessor) Compare(c Change, resumed bool) (Change, *model.Finding) {
	if reason, older := crd.Downgrade(c.Live, c.Next); older && a.Deployer != "" {
		a.Add(check.Downgrade.Warn(c.ID, a.Deployer+" would apply an older copy: "+reason+".", ""))
	} else if older && !c.Ahead {
		a.Add(check.Downgrade.Block(c.ID, "The source's copy is a downgrade: "+reason+".",
			"{option} to leave the CRDs as they are, or {option}.", check.SkipCRDs, check.Downgrade.Allow()))
	}
	if crd.SameSpec(c.Live, c.Next) {
		return c, nil
	}
	c.Differs = true
	c.Changes = crd.Compare(c.Live, c.Next)
	old := c.Live.Spec
	next := c.Next.Spec
	var field string
	switch {
	case old.Scope != next.Scope:
		field = "spec.scope"
	case old.Names.Kind != next.Names.Kind:
		field = "spec.names.kind"
	case a.Deployer != "":
		c = c.routed(resumed)
		c.Route = NoMigration
		c.gap = false
		return c, c.stillStored(a.Deployer)
	default:
		return a.retire(c.routed(resumed)), nil
	}
	return c, new(check.CRDIdentity.At(field).Block(c.ID,
		fmt.Sprintf("It would change from kind %s, scope %s, to kind %s, scope %s. Both fields are immutable.", old.Names.Kind, old.Scope, next.Names.Kind, next.Scope),
		"keep both as they are, or define the new kind in a CRD of another name."))
}

// Settled reports whether a write would change nothing. overlaid is the live CRD with the write's metadata.
func (c Change) Settled(write model.Write, overlaid *unstructured.Unstructured) bool {
	bundle := model.Text(write.Object.Object, crd.CABundlePath...)
	return c.Live != nil && !c.Differs && (bundle == "" || bundle == model.Text(write.Live.Object, crd.CABundlePath...)) &&
		reflect.DeepEqual(overlaid.Object["metadata"], write.Live.Object["metadata"])
}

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
