package planner

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/history"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/owner"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/statefulset"
)

// removal is an object that leaves the release.
type removal struct {
	id    model.ObjectID
	owner model.ReleaseID
	// lasting objects are never deleted, so they need not even be read.
	lasting bool
	// kept says that the stored manifest asks to keep it.
	kept bool
	// exposed says that a hook may delete it or, for a CRD, its objects.
	exposed bool
}

func removalFrom(r *model.Record, o model.Object) removal {
	return removal{id: o.ID, owner: r.ID(), lasting: o.OutsideManifest || model.HoldsData(o.ID), kept: o.Body != nil && manifest.Keeps(o.Body)}
}

// pruning is what becomes of the removals.
type pruning struct {
	removals  []removal
	deletions []plan.Deletion
	deleted   sets.Set[model.ObjectID] // those of the deletions
	turns     map[model.ObjectID]turn
	refusals  []error // of the dry runs
	// abandoned are the workloads whose replacement was stopped, and may have left pods that nothing owns.
	abandoned []model.ObjectID
}

func (p pruning) deletes(id model.ObjectID) bool { return p.deleted.Has(id) }

func idsOf(deletions []plan.Deletion) (ids []model.ObjectID) {
	for _, d := range deletions {
		ids = append(ids, model.IDOf(d.Live))
	}
	return ids
}

// held lists what the records hold, but for what stays says of the release's own.
func held(e env, stays func(model.Object) bool) (all []removal) {
	known := map[model.ObjectID]bool{}
	for _, h := range e.Both() {
		if !h.Living() {
			continue
		}
		for _, r := range slices.Backward(h.Current) {
			for _, o := range r.Holdings() {
				if !known[o.ID] && o.ID.Name != "" && (stays == nil || h == e.From || !stays(o)) {
					known[o.ID], all = true, append(all, removalFrom(r, o))
				}
			}
		}
	}
	return all
}

// dropped lists what the records hold and the source does not.
func dropped(e env, objs objects, stays func(model.Object) bool) []removal {
	return unwanted(e, objs, held(e, stays))
}

func unwanted(e env, objs objects, removals []removal) []removal {
	wanted := map[model.ObjectID]bool{}
	for _, h := range e.Source.Hooks {
		wanted[h.ID] = model.HoldsData(h.ID)
	}
	for _, o := range objs { // one that has turned into a hook is the hook's to delete, if that runs
		wanted[o.ID] = true
	}
	for _, o := range e.Source.Objects {
		wanted[o.ID] = true
	}
	return slices.DeleteFunc(removals, func(r removal) bool { return wanted[r.id] })
}

// prune decides which removals are deleted, and finds what would go with them. It leaves some kinds to a purge.
func prune(e env, removals []removal, live facts.Objects, purged []schema.GroupKind) pruning {
	p := pruning{removals: slices.DeleteFunc(slices.Clone(removals), func(r removal) bool { return model.Is(r.id, purged...) })}
	for _, r := range p.removals {
		switch obj := live[r.id].Value; {
		case r.exposed:
		case r.lasting && model.Is(r.id, model.CRD):
			e.Add(check.Kept.Because("They leave the release and stay, with all their objects.").Note(r.id, "It leaves the release and stays, with all its objects."))
		case r.lasting:
			e.Add(check.Kept.Note(r.id, "It leaves the release and stays, with all that it holds."))
		case obj == nil:
			e.Unreadable(r.id, live[r.id].Err())
		case r.owner.Name == "" && !fields.WrittenByRelease(obj): // somebody has made it where a move meant to put a copy
		case !mayDelete(e, r, obj, removals, live):
			e.Add(check.Kept.Note(r.id, "It stays, since it no longer belongs to release "+r.owner.String()+"."))
		case r.kept || manifest.Keeps(obj):
			e.Add(check.Kept.Note(r.id, "It leaves the release and stays, since it is marked "+manifest.Policy+": keep."))
		default:
			p.deletions = append(p.deletions, plan.Deletion{Live: obj, Cascade: e.Cascade})
		}
	}
	if len(p.deletions) > 0 {
		p.deletions, p.refusals = tryDeletions(e, p.deletions, purged)
		p.deleted = sets.New(idsOf(p.deletions)...)
	}
	return p
}

// tryDeletions dry-runs the deletions, and returns them with their dependents.
func tryDeletions(e env, deletions []plan.Deletion, purged []schema.GroupKind) (_ []plan.Deletion, refusals []error) {
	roots := map[types.UID]model.ObjectID{}
	var tries []*facts.DryDelete
	for _, d := range deletions {
		roots[d.Live.GetUID()], tries = model.IDOf(d.Live), append(tries, &facts.DryDelete{ID: model.IDOf(d.Live)})
	}
	data, saved := &facts.Dependents{Roots: roots, Of: facts.HoldData}, &facts.Dependents{Roots: roots, Of: facts.NeedBackup}
	questions := facts.Many(tries)
	orphans := e.Cascade == metav1.DeletePropagationOrphan // then nothing goes with them
	if !orphans {
		questions = append(questions, data, saved)
	}
	e.Ask(questions...)
	for _, try := range tries {
		if try.Err() != nil {
			refused(e, nil, try.ID, "delete", try.Err())
			refusals = append(refusals, try.Err())
		}
	}
	if orphans {
		return deletions, refusals
	}
	checkDependents(e, data, saved, slices.ContainsFunc(deletions, func(d plan.Deletion) bool { return statefulset.MayOwnClaims(d.Live) }))
	byRoot := map[model.ObjectID][]model.Dependent{}
	for _, found := range append(data.Value, slices.DeleteFunc(saved.Value, func(d model.Dependent) bool { return model.Is(d.ID, purged...) })...) {
		byRoot[found.Root] = append(byRoot[found.Root], found)
	}
	deletions = slices.Clone(deletions)
	for i, d := range deletions {
		deletions[i].Dependents = byRoot[model.IDOf(d.Live)]
	}
	return deletions, refusals
}

func checkDependents(e env, data, saved *facts.Dependents, likely bool) {
	for _, found := range data.Value {
		e.Add(check.Kept.Note(found.ID, fmt.Sprintf("It would be garbage-collected with %s. Its owner reference is removed first, so it stays.", found.Root)))
	}
	if err := apierr.Unless(data.Err(), func(err error) bool { return apierr.Denied(err) && !likely }); err != nil {
		e.Add(check.OwnedData.Block(whole, fmt.Sprintf("Whether a PVC, volume, namespace or CRD would be garbage-collected with the deleted objects is unknown: %v.", err),
			"get the RBAC permission to list them, or {option}.", check.Unreadable.Allow()))
	} else if data.Err() != nil {
		e.Skip("You may not list PVCs, volumes, namespaces or CRDs, so none was checked for an owner that is being deleted")
	}
	if err := apierr.Unless(saved.Err(), apierr.Denied, apierr.Unlistable); err != nil && !e.NoBackup {
		e.Add(check.OwnedObjects.Block(whole, fmt.Sprintf("Whether a Secret, ConfigMap or custom resource would be garbage-collected with the deleted objects is unknown: %v.", err),
			"run this again once the API answers, or {option}.", check.Unreadable.Allow()))
	} else if saved.Err() != nil {
		e.Skip("Not all Secrets, ConfigMaps and custom resources could be listed, so one that a deleted object owns may go without a backup")
	}
}

// findAbandoned finds the dropped workloads that a stopped replacement has parted from their pods.
func findAbandoned(e env, p pruning, live facts.Objects) pruning {
	if !e.Stopped() || e.Cascade == metav1.DeletePropagationOrphan {
		return p
	}
	var ids []model.ObjectID
	for _, r := range p.removals {
		if model.RollsPods(r.id) && (live.Absent(r.id) && !r.kept || p.deletes(r.id)) {
			ids = append(ids, r.id)
		}
	}
	orphans := findOrphans(e, ids)
	p.abandoned = slices.DeleteFunc(ids, func(id model.ObjectID) bool {
		return len(orphans[id]) == 0 && (live[id].Value == nil || live[id].Value.GetDeletionTimestamp() == nil)
	})
	return p
}

// mayDelete disregards the tool that manages the release, once the user has overridden that or an uninstall has begun.
func mayDelete(e env, r removal, obj *unstructured.Unstructured, removals []removal, live facts.Objects) bool {
	who := owner.Of(obj, e.own())
	var stopped owner.Manager
	for _, h := range e.Both() {
		if !who.Is(h) || !who.Manager.GitOps() {
			continue
		}
		if e.Allow.Has(check.GitOpsManaged.For(h.Release.String()), whole) {
			stopped = cmp.Or(managerOf(e, h, nil, removals, live), who.Manager)
		} else if e.Phase == history.Uninstalling {
			stopped = managerOf(e, h, nil, removals, live)
		}
	}
	return who.LetsDelete(r.owner, stopped)
}
