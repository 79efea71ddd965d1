package planner

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
	"github.com/refit-k8s/refit/internal/deciding/order"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/owner"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/pods"
	"github.com/refit-k8s/refit/internal/deciding/statefulset"
)

func removalFrom(r *model.Record, o model.Object) outline.Removal {
	return outline.Removal{ID: o.ID, Owner: r.ID(), Lasting: o.OutsideManifest || model.HoldsData(o.ID), Kept: o.Body != nil && manifest.Keeps(o.Body)}
}

// held lists what the records hold, but for what stays says of the release's own.
func held(e pass.Env, stays func(model.Object) bool) (all []outline.Removal) {
	known := map[model.ObjectID]bool{}
	for _, h := range e.Both() {
		for _, r := range slices.Backward(h.Current) {
			for _, o := range r.Holdings() {
				if h.Living() && !known[o.ID] && o.ID.Name != "" && (stays == nil || h == e.From || !stays(o)) {
					known[o.ID] = true
					all = append(all, removalFrom(r, o))
				}
			}
		}
	}
	return all
}

func unwanted(e pass.Env, objs outline.Objects, removals []outline.Removal) []outline.Removal {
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
	return slices.DeleteFunc(removals, func(r outline.Removal) bool { return wanted[r.ID] })
}

// needed notes which removals the source's pods still name.
func needed(e pass.Env, removals []outline.Removal) []outline.Removal {
	by := pods.Needed(e.Source.Objects)
	for i, r := range removals {
		removals[i].NeededBy = by[r.ID]
	}
	return removals
}

// prune decides which removals are deleted, and finds what would go with them. It leaves some kinds to a purge.
func prune(e pass.Env, removals []outline.Removal, live facts.Objects, purged []schema.GroupKind) outline.Pruning {
	p := outline.Pruning{Removals: slices.DeleteFunc(slices.Clone(removals), func(r outline.Removal) bool { return model.Is(r.ID, purged...) })}
	for _, r := range p.Removals {
		switch obj := live[r.ID].Value; {
		case r.Exposed:
		case r.Lasting && model.Is(r.ID, model.CRD):
			e.Add(check.Kept.Because("They leave the release and stay, with all their objects.").Note(r.ID, "It leaves the release and stays, with all its objects."))
		case r.Lasting:
			e.Add(check.Kept.Note(r.ID, "It leaves the release and stays, with all that it holds."))
		case obj == nil:
			e.Unreadable(r.ID, live[r.ID].Err())
		case r.Owner.Name == "" && !fields.WrittenByRelease(obj): // somebody has made it where a move meant to put a copy
		case !mayDelete(e, r, outline.Outline{Pruning: p, Live: live}):
			e.Add(check.Kept.Note(r.ID, "It stays, since it no longer belongs to release "+r.Owner.String()+"."))
		case r.Kept || manifest.Keeps(obj):
			e.Add(check.Kept.Note(r.ID, "It leaves the release and stays, since it is marked "+manifest.Policy+": keep."))
		case r.NeededBy.Name != "":
			e.Add(check.Kept.Warn(r.ID, "It leaves the release and stays, since the pods of "+r.NeededBy.String()+" name it. Helm would delete it.", "look after it yourself from now on."))
		default:
			p.Deletions = append(p.Deletions, plan.Deletion{Live: obj, Cascade: e.Cascade})
		}
	}
	if len(p.Deletions) > 0 {
		p.Deletions, p.Refusals = tryDeletions(e, p.Deletions, purged)
		p.Deleted = sets.New(outline.IDs(p.Deletions)...)
	}
	return p
}

// tryDeletions dry-runs the deletions, and returns them with their dependents.
func tryDeletions(e pass.Env, deletions []plan.Deletion, purged []schema.GroupKind) (_ []plan.Deletion, refusals []error) {
	roots := map[types.UID]model.ObjectID{}
	var tries []*facts.DryDelete
	for _, d := range deletions {
		roots[d.Live.GetUID()] = model.IDOf(d.Live)
		tries = append(tries, &facts.DryDelete{ID: model.IDOf(d.Live)})
	}
	data := &facts.Dependents{Roots: roots, Of: facts.HoldData}
	saved := &facts.Dependents{Roots: roots, Of: facts.NeedBackup}
	questions := facts.Many(tries)
	orphans := e.Cascade == metav1.DeletePropagationOrphan // then nothing goes with them
	if !orphans {
		questions = append(questions, data, saved)
	}
	e.Ask(questions...)
	for _, try := range tries {
		if try.Err() != nil {
			e.Refused(try.ID, "delete", try.Err())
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

func checkDependents(e pass.Env, data, saved *facts.Dependents, likely bool) {
	for _, found := range data.Value {
		e.Add(check.Kept.Note(found.ID, fmt.Sprintf("It would be garbage-collected with %s. Its owner reference is removed first, so it stays.", found.Root)))
	}
	if err := apierr.Unless(data.Err(), func(err error) bool { return apierr.Denied(err) && !likely }); err != nil {
		e.Add(check.OwnedData.Block(pass.Whole, fmt.Sprintf("Whether a PVC, volume, namespace or CRD would be garbage-collected with the deleted objects is unknown: %v.", err),
			"get the RBAC permission to list them, or {option}.", check.Unreadable.Allow()))
	} else if data.Err() != nil {
		e.Skip("You may not list PVCs, volumes, namespaces or CRDs, so none was checked for an owner that is being deleted")
	}
	if err := apierr.Unless(saved.Err(), apierr.Denied, apierr.Unlistable); err != nil && !e.NoBackup {
		e.Add(check.OwnedObjects.Block(pass.Whole, fmt.Sprintf("Whether a Secret, ConfigMap or custom resource would be garbage-collected with the deleted objects is unknown: %v.", err),
			"run this again once the API answers, or {option}.", check.Unreadable.Allow()))
	} else if saved.Err() != nil {
		e.Skip("Not all Secrets, ConfigMaps and custom resources could be listed, so one that a deleted object owns may go without a backup")
	}
}

// findAbandoned finds the dropped workloads that a stopped replacement has parted from their pods.
func findAbandoned(e pass.Env, p outline.Pruning, live facts.Objects) outline.Pruning {
	if !e.Stopped() || e.Cascade == metav1.DeletePropagationOrphan {
		return p
	}
	var ids []model.ObjectID
	for _, r := range p.Removals {
		if model.RollsPods(r.ID) && (live.Absent(r.ID) && !r.Kept || p.Deleted.Has(r.ID)) {
			ids = append(ids, r.ID)
		}
	}
	orphans := order.FindOrphans(e, ids)
	p.Abandoned = slices.DeleteFunc(ids, func(id model.ObjectID) bool {
		return len(orphans[id]) == 0 && (live[id].Value == nil || live[id].Value.GetDeletionTimestamp() == nil)
	})
	return p
}

// mayDelete disregards the tool that manages the release, once the user has overridden that or an uninstall has begun.
func mayDelete(e pass.Env, r outline.Removal, all outline.Outline) bool {
	who := owner.Of(all.Live[r.ID].Value, e.Own())
	var stopped owner.Manager
	for _, h := range e.Both() {
		switch {
		case !who.Is(h) || !who.Manager.GitOps():
		case e.Allow.Has(check.GitOpsManaged.For(h.Release.String()), pass.Whole):
			stopped = cmp.Or(all.Manager(h), who.Manager)
		case e.Phase == history.Uninstalling:
			stopped = all.Manager(h)
		}
	}
	return who.LetsDelete(r.Owner, stopped)
}
