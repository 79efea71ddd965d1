package planner

import (
	"slices"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// goBack outlines the way from the newest revision to a snapshot.
func goBack(e env, past past, touched func(model.ObjectID) bool) outline {
	objs, changed := putBack(e, past.snapshot, touched)
	if len(changed) > 0 {
		e.Add(check.NotUndone.Of(changed).Warn(whole, "A hook or somebody else has changed what the run did not write, and the undo leaves it: "+model.FewIDs(changed)+".",
			"apply the previous source to bring those back to it."))
	}
	leaving := created(e, past.snapshot, touched)
	live := read(e, objs, leaving)
	o := foresee(e, claim(e, see(e, objs, live)), prune(e, leaving, live, nil), live)
	o.objects, o.handBack = arrangeWorkloads(e, o, true), handBackCRDs(e, past, nil)
	return o
}

// created lists what the failed run, or one that it resumed, created.
func created(e env, s model.Snapshot, touched func(model.ObjectID) bool) (all []removal) {
	failed := e.History.Latest()
	for _, b := range s {
		id := e.Catalog.Place(b.ID, b.ID.Namespace) // its kind may not have been known
		o, _ := failed.Find(id)
		switch o.ID = id; {
		case b.Object != nil:
		case !slices.Contains(failed.Extra.Copied, id):
			all = append(all, removalFrom(failed, o))
		case touched(id) || b.Inherited:
			all = append(all, removal{id: id}) // a copy is marked for no release
		}
	}
	return all
}

// reversal lays out an undo. The failed run's own webhooks go first: with their
// Service not ready, they could refuse everything else.
func reversal(e env, o outline) plan.Stages {
	var restored []plan.Step
	for _, obj := range o.objects {
		if model.Intercepts(obj.ID) && obj.writes() && obj.write.Live != nil {
			restored = append(restored, plan.Apply{Write: obj.write})
		}
	}
	for _, id := range idsOf(o.pruning.deletions) {
		if model.Intercepts(id) {
			o.pruning = o.pruning.taking(id, beforeHooks)
		}
	}
	return slices.Concat(
		backupStage(e, plan.Backup{}, o.objects, o.pruning.deletions),
		clearStages(e, o.pruning, beforeHooks),
		plan.Do("Restoring webhooks", restored...),
		plan.Do("Handing CRDs back", o.handBack...),
		writeStages(e, o, awaitRestored(e, o.objects)),
		pruneStages(e, o.pruning.at(atTheEnd), false),
	)
}

// undone returns the record that follows an undo, and the stages that write it. There is none if nothing was deployed.
func undone(e env, o outline) (*model.Record, plan.Stages) {
	failed, target := e.History.Latest(), e.History.Deployed()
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
		saved[id] = !e.NoBackup && (model.NeedsBackup(id) || len(d.Dependents) > 0)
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
