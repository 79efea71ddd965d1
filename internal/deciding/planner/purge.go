package planner

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/operators"
	"github.com/refit-k8s/refit/internal/deciding/release"
)

// ownCRDs returns the CRDs that a backup or a purge is about: those of the
// records, and those of a crds/ folder that plain Helm installed.
func (d *Draft) ownCRDs() []model.ObjectID {
	if !d.in.Purge && d.in.Mode != Backup {
		return nil
	}
	var ids []model.ObjectID
	for _, r := range d.in.History.Current {
		ids = append(ids, r.CRDs()...)
		for _, file := range r.Chart.CRDObjects() {
			objects, _ := manifest.Parser{}.Stored(string(file.File.Data)) // Helm installed nothing from a file that does not parse
			ids = append(ids, model.IDs(objects)...)
		}
	}
	ids = slices.DeleteFunc(ids, func(id model.ObjectID) bool { return !model.Is(id, model.CRD) })
	slices.SortFunc(ids, model.CompareIDs)
	return slices.Compact(ids)
}

// considerEstate asks for all that hangs on the release's CRDs.
func (d *Draft) considerEstate() {
	if !d.in.Purge && d.in.Mode != Backup {
		return
	}
	estate := &Estate{Release: d.release}
	for _, id := range d.ownCRDs() {
		seen := d.seen.Objects[id]
		if seen.Err != nil {
			d.unreadable(id, seen.Err)
		}
		if seen.Object == nil {
			continue
		}
		marked, owner := release.Marked(seen.Object), release.OtherOwner(seen.Object)
		if other := d.seen.Owners[marked]; other.Err != nil || other.History.Lists(id) {
			owner = "release " + marked.String()
		}
		if d.in.Purge && owner != "" {
			d.add(check.PurgeShared.Block(id, "It belongs to "+owner+".", "uninstall without --purge."))
		}
		if model.Readable(seen.Object).Version == "" {
			d.add(check.Unreadable.Block(id, "It serves no version, so its objects cannot be backed up.", "serve one, or pass --allow unreadable."))
		}
		estate.CRDs = append(estate.CRDs, seen.Object)
	}
	d.probes.Estate = estate
	if d.in.Purge {
		d.removals = slices.DeleteFunc(d.removals, func(r *removal) bool { return model.Is(r.id, model.CRD) || d.purges(r.id) })
	}
}

// purges reports whether an object is of a kind that the run purges.
func (d *Draft) purges(id model.ObjectID) bool {
	return d.in.Purge && slices.ContainsFunc(d.probes.Estate.CRDs, func(crd *unstructured.Unstructured) bool { return model.Is(id, model.KindOf(crd).GroupKind) })
}

// checkSilentAPIs weighs the aggregated APIs that are down. They hold none of
// the CRDs' objects, but may hold objects that those own.
func (d *Draft) checkSilentAPIs(estate *Estate) {
	objects := 0
	for _, stock := range estate.Stock {
		objects += stock.Count
	}
	for gv, err := range d.in.Catalog.Unavailable {
		message := fmt.Sprintf("It is unavailable, so any object of its API that the CRDs' objects own is left out of the backup: %v.", err)
		switch id := model.APIServiceOf(gv); {
		case objects == 0 || model.HoldsNoObjects(gv.Group):
		case d.in.Purge:
			d.add(check.Unreadable.Block(id, message, "repair it or, if it stores nothing of theirs, pass --allow unreadable="+id.Name+"."))
		default:
			d.add(check.Unchecked.Warn(id, message, ""))
		}
	}
}

func (d *Draft) judgeEstate() {
	estate := d.probes.Estate
	if estate == nil {
		return
	}
	d.checkSilentAPIs(estate)
	if estate.Err != nil {
		d.add(check.Unreadable.Block(whole, fmt.Sprintf("Not all objects could be read, so the backup would be incomplete: %v.", estate.Err),
			"run this again once they can be read, or pass --allow unreadable."))
	}
	if !d.in.Purge {
		return
	}
	for _, crd := range estate.CRDs {
		id, stock := model.IDOf(crd), estate.Stock[model.KindOf(crd).GroupKind]
		for _, other := range slices.SortedFunc(maps.Keys(stock.Others), func(a, b model.ReleaseID) int { return strings.Compare(a.String(), b.String()) }) {
			finding := check.PurgeShared.Block(id, fmt.Sprintf("Release %s has objects of it: %s.", other, model.FewPaths(stock.Others[other])),
				"remove them from that release first, or uninstall without --purge.")
			finding.Affected = stock.Others[other]
			d.add(finding)
		}
		if len(stock.Finalizers) > 0 && !d.running() {
			d.add(check.Finalizers.Block(id,
				fmt.Sprintf("Its objects have the finalizer %s, and no workload of the release is ready to finish them.", model.Few(stock.Finalizers)),
				"bring the operator up, or pass --allow finalizers to strip them."))
		}
	}
}

// running reports whether any workload of the release has a Ready pod.
func (d *Draft) running() bool {
	return slices.ContainsFunc(d.removals, func(r *removal) bool {
		live := d.seen.Objects[r.id].Object
		return live != nil && model.RollsPods(r.id) && ready(live) && model.Replicas(live) > 0
	})
}

// saveEstate adds the CRDs, their objects and what those own or name to a backup.
func (d *Draft) saveEstate(step *model.Backup) {
	estate := d.probes.Estate
	if estate == nil {
		return
	}
	for _, crd := range estate.CRDs {
		step.Objects = append(step.Objects, model.IDOf(crd))
		if kind := model.Readable(crd); kind.Version != "" {
			step.Kinds = append(step.Kinds, kind)
		}
	}
	for _, owned := range estate.Owned {
		if !owned.Remade() && !model.HoldsData(owned.ID) {
			step.Objects = append(step.Objects, owned.ID)
		}
	}
	step.Home = d.home()
	slices.SortFunc(step.Objects, model.CompareIDs)
	step.Objects = slices.Compact(step.Objects)
}

// purgeStages delete the objects of the release's CRDs, and then the CRDs. What
// others refer to goes last, since finishing those may need it.
func (d *Draft) purgeStages() (objects, crds model.Stages) {
	if !d.in.Purge {
		return nil, nil
	}
	purge := model.Purge{Release: d.release, CRDs: d.probes.Estate.CRDs, Home: d.home()}
	var first, last []string
	for _, crd := range purge.CRDs {
		if operators.ReferredTo(model.KindOf(crd).GroupKind) {
			last = append(last, crd.GetName())
		} else {
			first = append(first, crd.GetName())
		}
	}
	if len(first) > 0 {
		objects.Add("Deleting the CRDs' objects", model.PurgeObjects{Purge: purge, Names: first})
	}
	if len(last) > 0 {
		objects.Add("Deleting the objects that those referred to", model.PurgeObjects{Purge: purge, Names: last})
	}
	if len(purge.CRDs) > 0 {
		crds.Add("Deleting CRDs", model.PurgeCRDs{Purge: purge})
	}
	return objects, crds
}

func (d *Draft) home() string { return operators.Home(d.release, d.in.History.Latest().Objects) }

// estateChanges say what a purge deletes, second-level deletions included.
func (d *Draft) estateChanges() []model.Change {
	estate := d.probes.Estate
	if !d.in.Purge {
		return nil
	}
	var changes []model.Change
	for _, crd := range estate.CRDs {
		kind := model.KindOf(crd)
		changes = append(changes, model.Change{Action: "delete", Object: model.IDOf(crd), Detail: "with " + model.Count(estate.Stock[kind.GroupKind].Count, kind.Kind)})
	}
	for _, owned := range estate.Owned {
		if model.HoldsData(owned.ID) {
			d.add(check.Kept.Note(owned.ID, "It would be garbage-collected with a purged object. Its owner reference is removed first, so it stays."))
		} else {
			changes = append(changes, model.Change{Action: "delete", Object: owned.ID, Detail: "garbage-collected with " + owned.Root.String()})
		}
	}
	return changes
}
