// Package restore plans putting a backup's objects back. It does no I/O, and
// keeps only identities, since an archive can be larger than memory.
package restore

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/owner"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/review"
)

// Archive is some backups, read as one.
type Archive struct {
	// Origins has one for each, the newest first.
	Origins []Origin
	Each    func(visit func(*unstructured.Unstructured) error) error
	// Entry is an object's path in a file.
	Entry func(model.ObjectID) string
	// Encrypted says that the backups may be.
	Encrypted bool

	// NoBackup says that what is overwritten is not saved first.
	NoBackup bool

	crds map[schema.GroupKind]*unstructured.Unstructured // nil for a custom kind whose CRD was not saved
}

// Index reads an archive once, which shows that it is whole.
func Index(a Archive) (Archive, error) {
	a.crds = map[schema.GroupKind]*unstructured.Unstructured{}
	return a, a.Each(func(obj *unstructured.Unstructured) error {
		if id := model.IDOf(obj); model.Is(id, model.CRD) {
			a.crds[model.KindOf(obj).GroupKind] = obj
		} else if _, known := a.crds[id.GroupKind()]; !known && model.Custom(id) {
			a.crds[id.GroupKind()] = nil
		}
		return nil
	})
}

// Plan plans the restoring of an indexed archive. seen is shown its objects.
func Plan(cluster facts.Cluster, archive Archive, allow check.Allowances, seen func(...*unstructured.Unstructured)) (*plan.Plan, error) {
	report := &review.Report{Allow: allow}
	checkOrigins(report, archive.Origins)
	crds, err := compareCRDs(cluster, report, archive)
	if err != nil {
		return nil, err
	}
	// Discovery may have come from an API server that lags behind the live CRDs.
	cluster.Catalog = cluster.Catalog.With(crds.live)
	p := &plan.Plan{Result: model.Result{Action: "restore"}, Catalog: cluster.Catalog.With(crds.missing)}
	entries := sortedEntries(crds.entries(p.Catalog, archive))
	err = pairUp(cluster, archive, func(saved, live *unstructured.Unstructured) {
		seen(saved)
		entries = append(entries, compare(report, p.Catalog, crds.changed[model.IDOf(saved).GroupKind()], saved, live))
	})
	if err != nil {
		return nil, err
	}
	for _, def := range crds.changed {
		def.report(report, archive)
	}
	first, err := missingNamespaces(cluster.Ask, entries)
	if err != nil {
		return nil, err
	}
	var served []plan.Step
	for _, o := range crds.missing {
		first = append(first, plan.Create(o.Body, ""))
		served = append(served, plan.AwaitServed{CRD: o.Body})
	}
	slices.SortFunc(entries, func(a, b *entry) int { return model.CompareIDs(a.ID, b.ID) })
	objects, unchanged := objectStages(entries, outsideOwners(cluster.Ask, entries))
	p.Unchanged = unchanged
	p.Commit = slices.Concat(
		backupStage(entries, archive.NoBackup),
		plan.Do("Creating namespaces and CRDs", first...),
		plan.Do("Waiting for CRDs to be served", served...),
		objects,
		plan.Do("Giving detached objects their owners back", reattachments(cluster, p.Catalog, report, entries)...),
	)
	if len(p.Commit) > 0 {
		report.Skip("Admission rules and quotas were not tried beforehand")
	}
	return report.Conclude(p, cluster), nil
}

// backupStage saves the objects that are overwritten.
func backupStage(entries []*entry, off bool) plan.Stages {
	var step plan.Backup
	for _, e := range entries {
		if e.Way == plan.Overwritten {
			step.Objects = append(step.Objects, e.ID)
		}
	}
	if off || len(step.Objects) == 0 {
		return nil
	}
	return plan.Do("Backing up", step)
}

// pairUp visits each saved object but the CRDs with its live counterpart, or nil.
func pairUp(cluster facts.Cluster, archive Archive, visit func(saved, live *unstructured.Unstructured)) error {
	const atOnce = 128
	var batch []*unstructured.Unstructured
	flush := func() error {
		versions := map[model.ObjectID]string{}
		for _, saved := range batch {
			versions[model.IDOf(saved)] = ""
			if cluster.Catalog.Serves(saved.GroupVersionKind()) {
				versions[model.IDOf(saved)] = saved.GroupVersionKind().Version
			}
		}
		live := cluster.Ask.Read(versions)
		for _, saved := range batch {
			id := model.IDOf(saved)
			if err := live[id].Err(); err != nil {
				return fmt.Errorf("reading %s: %w", id, err)
			}
			visit(saved, live[id].Value)
		}
		batch = nil
		return nil
	}
	err := archive.Each(func(saved *unstructured.Unstructured) error {
		if !model.Is(model.IDOf(saved), model.CRD) {
			batch = append(batch, saved)
		}
		if len(batch) < atOnce {
			return nil
		}
		return flush()
	})
	if err != nil {
		return err
	}
	return flush()
}

// compare decides what becomes of a saved object. def is nil unless its CRD has changed.
func compare(report *review.Report, catalog *model.Catalog, def *definition, saved, live *unstructured.Unstructured) *entry {
	id := model.IDOf(saved)
	e := newEntry(catalog, saved, live)
	switch {
	case live != nil && live.GetDeletionTimestamp() != nil:
		report.Add(check.Terminating.Block(id, "It is being deleted.", "let the deletion finish."))
	case live != nil && differs(Fresh(saved), Fresh(live), def == nil && (model.Custom(id) || model.Is(id, model.Secret, model.ConfigMap))):
		e.Way = plan.Overwritten
		report.Add(check.Differs.Block(id, "It exists, and differs from the backup's copy.", "{option} to overwrite it.", check.Differs.Allow()))
	case live == nil && len(catalog.Kinds[id.GroupKind()].Versions) == 0:
		report.Add(check.APIVersion.Block(id, "Neither the cluster nor the backup has its CRD.", "install the CRD first."))
	}
	if def != nil && e.Way != plan.Completed {
		def.check(saved)
	}
	return e
}

// Fresh returns a saved object as it can be created again: without status, and
// without what the server assigned.
func Fresh(saved *unstructured.Unstructured) *unstructured.Unstructured {
	obj := saved.DeepCopy()
	manifest.StripServerFields(obj)
	delete(obj.Object, "status")
	if model.Is(model.IDOf(obj), model.Service) && model.Text(obj.Object, "spec", "clusterIP") != "None" {
		unstructured.RemoveNestedField(obj.Object, "spec", "clusterIP")
		unstructured.RemoveNestedField(obj.Object, "spec", "clusterIPs")
	}
	obj.SetOwnerReferences(nil)
	setDetached(obj, nil)
	return obj
}

// differs reports whether live lacks something of saved or, if exact, has more
// than it. A newer CRD or server may add defaults.
func differs(saved, live *unstructured.Unstructured, exact bool) bool {
	if owner.Of(live, nil).Release.Name != "" {
		saved = owner.Unmark(saved) // it stays the release's that has it now
	}
	hasAll := func(table, entries labels.Set) bool { return labels.ValidatedSetSelector(entries).Matches(table) }
	if !hasAll(live.GetLabels(), saved.GetLabels()) || !hasAll(live.GetAnnotations(), saved.GetAnnotations()) {
		return true
	}
	delete(saved.Object, "metadata")
	delete(live.Object, "metadata")
	return !fields.Within(saved.Object, live.Object) || exact && !fields.Within(live.Object, saved.Object)
}

// Origin is where a backup is, and which cluster it was made of.
type Origin struct {
	model.Archive
	Cluster model.ClusterID
}

// checkOrigins finds backups of two clusters, as a pattern over a shared folder gives them.
// The newest copy of each object would count, whichever cluster it came from.
func checkOrigins(report *review.Report, origins []Origin) {
	for i, one := range origins {
		for _, other := range origins[:i] {
			if one.Cluster.Differs(other.Cluster) {
				report.Add(check.MixedClusters.Block(model.ObjectID{},
					fmt.Sprintf("The backups are of different clusters: %s of %s, and %s of %s.", one.Archive, one.Cluster, other.Archive, other.Cluster),
					"name those of one cluster or, if the one took the other's place, {option}.", check.MixedClusters.Allow()))
				return
			}
		}
	}
}
