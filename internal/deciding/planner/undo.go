package planner

import (
	"slices"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/history"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/undo"
)

// goBack outlines the reversal of the newest revision's writes.
func goBack(e env, past history.Past, writes []undo.Entry, events events) outline {
	objs, changed := putBack(e, writes)
	if len(changed) > 0 {
		e.Add(check.NotUndone.Of(changed).Warn(whole, "A hook or somebody else has changed what the run did not write, and the undo leaves it: "+model.FewIDs(changed)+".",
			"apply the previous source to bring those back to it."))
	}
	objs = append(objs, hooksOf(e, events)...)
	leaving, entries := absentBefore(e, writes)
	live := read(e, objs, leaving)
	leaving = slices.DeleteFunc(leaving, func(r removal) bool { return live[r.id].Value != nil && !entries[r.id].Landed(live[r.id].Value) })
	o := foresee(e, claim(e, see(e, objs, live)), prune(e, leaving, live, nil), live)
	o.objects, o.handBack = arrangeWorkloads(e, o, true), handBackCRDs(e, past, nil)
	return o
}

// absentBefore lists what the failed run, or one that it resumed, may have created.
func absentBefore(e env, writes []undo.Entry) (all []removal, entries map[model.ObjectID]undo.Entry) {
	failed := e.Latest
	entries = map[model.ObjectID]undo.Entry{}
	for _, w := range writes {
		if w.Before != nil {
			continue
		}
		id := e.Catalog.Place(w.ID, w.ID.Namespace) // its kind may not have been known
		entries[id] = w
		o, _ := failed.Find(id)
		o.ID = id
		if slices.Contains(failed.Extra.Copied, id) {
			all = append(all, removal{id: id}) // a copy is marked for no release
		} else {
			all = append(all, removalFrom(failed, o))
		}
	}
	return all, entries
}

// reversal lays out an undo. The failed run's own webhooks go first: with their
// Service not ready, they could refuse everything else.
func reversal(e env, o outline, events events) plan.Stages {
	o.objects = followHooks(e, o.objects, events.pre)
	var restored []plan.Step
	for _, obj := range o.objects.manifest() {
		if model.Intercepts(obj.ID) && obj.writes() && obj.write.Live != nil {
			restored = append(restored, plan.Apply{Write: obj.write})
		}
	}
	for _, id := range idsOf(o.pruning.deletions) {
		if model.Intercepts(id) {
			o.pruning = o.pruning.taking(id, beforeHooks)
		}
	}
	before := hookStage(o.objects, events.pre)
	for i := range before {
		before[i].Barrier = true // as under Helm: the old workloads may need what these do
	}
	return slices.Concat(
		backupStage(e, plan.Backup{}, o.objects, o.pruning.deletions),
		clearStages(e, o.pruning, beforeHooks),
		plan.Do("Restoring webhooks", restored...),
		plan.Do("Handing CRDs back", o.handBack...),
		before,
		writeStages(e, o, awaitRestored(e, o.objects)),
		pruneStages(e, o.pruning.at(atTheEnd), false),
		hookStage(o.objects, events.post),
	)
}

// undone returns the record that follows an undo, and the stages that write it. There is none if nothing was deployed.
func undone(e env, o outline) (*model.Record, plan.Stages) {
	failed, target := e.Latest, e.Deployed
	if target == nil {
		if len(e.History.Heads) == 1 && len(failed.Extra.Leftover) == 0 {
			return nil, dropAll(e.History) // a first install leaves no release behind
		}
		return nil, nil
	}
	r := restoring(e, compose(e, outline{}, func(model.Object) bool { return true }), target)
	r.Version, r.Extra.Revision, r.Extra.Undo, r.ApplyMethod = failed.Version+1, failed.Version+1, true, target.ApplyMethod
	r.Extra.NewerCRDs = withNames(target.Extra.NewerCRDs, failed.CRDs())
	// What cannot be backed up stays, for the next run to prune.
	saved := map[model.ObjectID]bool{}
	for _, d := range o.pruning.deletions {
		id := model.IDOf(d.Live)
		saved[id] = !e.NoBackup && (e.known().Deleting(d.Live) || len(d.Dependents) > 0)
	}
	o.pruning.removals = slices.DeleteFunc(slices.Clone(o.pruning.removals), func(gone removal) bool { return saved[gone.id] })
	r = fitRecord(e, r)
	step := deployStep(o, r, rollbackLabels(target).deployed)
	step.New, step.Record.Extra.Converting = true, failed.Extra.Converting
	return r, append(plan.Do("", step), tidyStages(e, r.Version)...)
}

func withNames(names []string, ids []model.ObjectID) []string {
	names = slices.Clone(names)
	for _, id := range ids {
		names = append(names, id.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
