package planner

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/history"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/operators"
	"github.com/refit-k8s/refit/internal/deciding/owner"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/ready"
)

// inventory is all that hangs on the CRDs of a release, or of some API groups.
type inventory struct {
	plan.Purge
	// finalizers and others are by CRD. others are the objects that other releases have marked.
	finalizers map[string][]string
	others     map[string]map[model.ReleaseID][]model.ObjectID
	// releases reads the other releases, once.
	releases func() ([]owner.Footprint, error)
}

// takeInventory is that of the release's CRDs.
func takeInventory(e env) inventory {
	releases := sync.OnceValues(func() ([]owner.Footprint, error) { return otherReleases(e) })
	all := inventoryOf(e, crdsOfRelease(e, releases))
	all.releases = releases
	all.Home = operators.Home(e.Release, e.Latest.Objects)
	return all
}

// inventoryOf reads some CRDs, their objects, and what those own.
func inventoryOf(e env, ids []model.ObjectID) inventory {
	all := inventory{
		Purge:      plan.Purge{Release: e.Release, Counts: map[schema.GroupKind]int{}},
		finalizers: map[string][]string{}, others: map[string]map[model.ReleaseID][]model.ObjectID{},
	}
	owned := &facts.Dependents{Roots: map[types.UID]model.ObjectID{}, Of: facts.OfKinds}
	live := e.Ask.Get(ids...)
	for _, id := range ids {
		definition := live[id].Value
		if e.Unreadable(id, live[id].Err()); definition == nil {
			continue
		}
		kind, others := model.Readable(definition), map[model.ReleaseID][]model.ObjectID{}
		if all.CRDs, all.others[id.Name] = append(all.CRDs, definition), others; kind.Version == "" {
			e.Add(check.Unreadable.Block(id, "It serves no version, so its objects cannot be backed up.", "serve one, or {option}.", check.Unreadable.Allow()))
		}
		objects := &facts.Heads{Query: facts.Query{Kind: kind.GroupKind(), Version: kind.Version}, Visit: func(head *metav1.PartialObjectMetadata) {
			owned.Roots[head.UID] = model.NewID(kind.GroupKind(), head.Namespace, head.Name).Interned()
			all.Counts[kind.GroupKind()]++
			all.finalizers[id.Name] = slices.Compact(slices.Sorted(slices.Values(append(all.finalizers[id.Name], head.Finalizers...))))
			if other := owner.Of(head, nil).Release; other.Name != "" && other != e.Release {
				others[other] = append(others[other], owned.Roots[head.UID])
			}
		}}
		e.Ask(objects)
		if objects.Err() != nil {
			e.Add(check.Unreadable.Block(id, fmt.Sprintf("Not all its objects could be read, so the backup would be incomplete: %v.", objects.Err()),
				"run this again once they can be read, or {option}.", check.Unreadable.Allow()))
		}
	}
	if owned.Kinds = e.Catalog.StoredKinds(all.CRDs...); len(owned.Roots) > 0 { // an operator may give its objects anything to own
		e.Ask(owned)
		all.Dependents = owned.Value
	}
	if err := owned.Err(); err != nil && len(owned.Roots) > 0 {
		e.Add(check.OwnedObjects.Block(whole, fmt.Sprintf("Not all that the objects own could be read, so the backup would be incomplete: %v.", err),
			"run this again once they can be read, or {option}.", check.Unreadable.Allow()))
	}
	return all
}

// kinds are those that the pruning leaves to a purge.
func (all inventory) kinds(purging bool) (kinds []schema.GroupKind) {
	for _, definition := range all.CRDs {
		kinds = append(kinds, model.KindOf(definition).GroupKind)
	}
	if purging {
		kinds = append(kinds, model.CRD)
	}
	return kinds
}

// backup has the CRDs, their objects and what those own or name.
func (all inventory) backup() plan.Backup {
	step := plan.Backup{Home: all.Home}
	for _, definition := range all.CRDs {
		step.Objects = append(step.Objects, model.IDOf(definition))
		if kind := model.Readable(definition); kind.Version != "" {
			step.Kinds = append(step.Kinds, kind)
		}
	}
	for _, owned := range all.Dependents {
		if !owned.Remade() && !model.HoldsData(owned.ID) {
			step.Objects = append(step.Objects, owned.ID)
		}
	}
	return step
}

// unavailableAPIs returns a blocker for each aggregated API that is down. They
// hold none of the CRDs' objects, but may hold objects that those own.
func unavailableAPIs(e env, all inventory) (blockers []model.Finding) {
	for gv, err := range e.Catalog.Unavailable {
		if id := model.APIServiceOf(gv); len(all.Counts) > 0 && !model.HoldsNoObjects(gv.Group) {
			blockers = append(blockers, check.Unreadable.Block(id,
				fmt.Sprintf("It is unavailable, so any object of its API that the CRDs' objects own is left out of the backup: %v.", err),
				"repair it or, if it stores nothing of theirs, {option}.", check.Unreadable.Allow()))
		}
	}
	return blockers
}

// archiving is the plan that only backs an inventory up.
func archiving(e env, all inventory) *plan.Plan {
	for _, api := range unavailableAPIs(e, all) {
		e.Add(check.Unchecked.Warn(api.Object, api.Message, ""))
	}
	step := all.backup()
	step.Always = true
	return &plan.Plan{Result: model.Result{Status: model.Planned}, Stages: plan.Do("Backing up", step)}
}

// checkPurge looks for others who have the release's CRDs, and for finalizers that nobody would finish.
func checkPurge(e env, all inventory, past history.Past, running bool) {
	known := owner.Ask(e.Ask, all.CRDs, e.History)
	for _, definition := range all.CRDs {
		id, who := model.IDOf(definition), owner.Of(definition, known)
		other := ""
		switch former := past.FormerOwner(id); {
		case former != nil:
			other = "release " + former.ID().String()
		case who.Records != nil || who.Err != nil:
			other = "release " + who.Release.String()
		case !who.Is(e.History) || who.Manager != owner.ManagerOf(e.History): // checkGitOps speaks of the whole release
			other = who.Manager.String()
		}
		if other != "" {
			e.Add(check.PurgeShared.Block(id, "It belongs to "+other+".", "uninstall without --purge."))
		} else if users := otherUsers(e, all, definition); len(users) > 0 {
			message := "Another release needs it: " + fewReleases(users) + "."
			e.Add(check.PurgeShared.Because("Another release needs them: "+fewReleases(users)+".").Block(id, message,
				"uninstall without --purge, and purge with the last release that needs it."))
		}
		if finalizers := all.finalizers[id.Name]; len(finalizers) > 0 && !running {
			e.Add(check.Finalizers.Block(id, fmt.Sprintf("Its objects have the finalizer %s, and no workload of the release is ready to finish them.", model.Few(finalizers)),
				"bring the operator up, or {option} to strip them.", check.Finalizers.Allow()))
		} else if len(finalizers) > 0 {
			e.Add(runsFinalizers(id, finalizers))
		}
	}
	checkPurged(e, all)
}

// otherUsers returns the other releases that a CRD belongs to.
func otherUsers(e env, all inventory, definition metav1.Object) []owner.Footprint {
	releases, err := all.releases()
	if err != nil {
		id := model.NewID(model.CRD, "", definition.GetName())
		message := fmt.Sprintf("Not all Helm records could be read, so a release may still need the CRD: %v.", err)
		e.Add(check.Unreadable.Because(message).Block(id, message, "run this again once they can be read, or {option}.", check.Unreadable.Allow()))
	}
	if e.Latest != nil {
		releases = append(slices.Clip(releases), owner.FootprintOf(e.History))
	}
	return slices.DeleteFunc(owner.Users(definition, releases), func(f owner.Footprint) bool { return f.Stored == e.History.Stored() })
}

func fewReleases(releases []owner.Footprint) string {
	var names []string
	for _, f := range releases {
		names = append(names, f.Release.String())
	}
	return model.Few(names)
}

func runsFinalizers(crd model.ObjectID, finalizers []string) model.Finding {
	return check.Finalizers.Warn(crd, "Deleting the objects runs the finalizer "+strings.Join(finalizers, ", ")+". No backup has what that cleans up outside the cluster.", "")
}

// checkPurged looks at what any purge would take along: objects of other releases, and what the objects own.
func checkPurged(e env, all inventory) {
	e.Add(unavailableAPIs(e, all)...)
	var marked []model.ReleaseID
	for _, others := range all.others {
		marked = slices.AppendSeq(marked, maps.Keys(others))
	}
	owners, fix := e.Ask.Releases(marked...), "remove them from that release first."
	if e.Release.Name != "" {
		fix = "remove them from that release first, or uninstall without --purge."
	}
	for _, definition := range all.CRDs {
		others := all.others[definition.GetName()]
		for _, other := range slices.SortedFunc(maps.Keys(others), model.CompareReleases) {
			if owners[other].Err() != nil || owners[other].Value.Living() {
				e.Add(check.PurgeShared.Of(others[other]).Block(model.IDOf(definition), fmt.Sprintf("Release %s has objects of it: %s.", other, model.FewPaths(others[other])), fix))
			}
		}
	}
	for _, owned := range all.Dependents {
		if _, purged := all.others[owned.ID.Name]; model.HoldsData(owned.ID) && (!purged || !model.Is(owned.ID, model.CRD)) {
			e.Add(check.Kept.Note(owned.ID, "It would be garbage-collected with a purged object. Its owner reference is removed first, so it stays."))
		}
	}
}

// running reports whether any workload of the release has a Ready pod.
func running(removals []removal, live facts.Objects) bool {
	return slices.ContainsFunc(removals, func(r removal) bool {
		obj := live[r.id].Value
		return obj != nil && model.RollsPods(r.id) && ready.Running(obj)
	})
}

// purgeStages delete the objects of the CRDs, and then the CRDs. What
// others refer to goes last, since finishing those may need it.
func purgeStages(e env, all inventory) (objects, crds plan.Stages) {
	purge, names, kinds := all.Purge, map[bool][]string{}, map[bool][]string{}
	for _, definition := range purge.CRDs {
		last := operators.ReferredTo(model.KindOf(definition).GroupKind)
		if kind := model.KindOf(definition); purge.Counts[kind.GroupKind] > 0 {
			kinds[last] = append(kinds[last], model.Count(purge.Counts[kind.GroupKind], kind.Kind))
		}
		if names[last] = append(names[last], definition.GetName()); e.Allow.Has(check.Finalizers, model.IDOf(definition)) {
			purge.Strips = append(purge.Strips, definition.GetName())
		}
	}
	for _, last := range []bool{false, true} {
		title := ""
		if len(kinds[last]) > 0 {
			title = "Deleting " + model.Few(kinds[last])
		}
		if len(names[last]) > 0 {
			objects, crds = append(objects, plan.Do(title, plan.PurgeObjects{Purge: purge, Names: names[last]})...), plan.Do("Deleting CRDs", plan.PurgeCRDs{Purge: purge})
		}
	}
	return objects, append(plan.Do("Exempting the CRDs from their guard", tryPurge(e, all)...), crds...)
}
