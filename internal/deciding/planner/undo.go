package planner

import (
	"slices"

	helm "helm.sh/helm/v4/pkg/release/v1"

	"github.com/refit-k8s/refit/internal/deciding/backups"
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/checks"
	"github.com/refit-k8s/refit/internal/deciding/history"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/order"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/owner"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/undo"
)

// Undo plans the way back from History's pending revision, under that run's locks. Source is the rendering
// of the deployed one, or has no objects. Under Helm's verbs it is a whole rollback to that revision.
func Undo(in pass.Input, writes []undo.Entry) *plan.Plan {
	in.Scope = pass.Everything
	in.Labels = nil
	return pass.Command(in, "rollback", func(e pass.Env) *plan.Plan {
		events := hookEvents(in, helm.HookPreRollback, helm.HookPostRollback)
		way := wayBack{writes: writes}
		if e.AsHelm && e.Deployed != nil {
			way = toDeployed(e, writes)
		}
		o := goBack(e, e.RecallOwners(e.Ask, e.Report), way, events)
		p := &plan.Plan{Catalog: o.NextCatalog, Stages: reversal(e, o, events), BackupHome: backups.Home(e)}
		p.Record, p.Commit = undone(e, o)
		return p
	})
}

// CleanUp plans Helm's --cleanup-on-fail: the part of an Undo that deletes what the run created.
func CleanUp(in pass.Input, writes []undo.Entry) *plan.Plan {
	created := slices.DeleteFunc(slices.Clone(writes), func(w undo.Entry) bool { return w.Before != nil })
	return pass.Command(in, "rollback", func(e pass.Env) *plan.Plan {
		o := goBack(e, history.Past{State: e.State}, wayBack{writes: created}, events{})
		o.HandBack = nil // the failed revision stays
		return &plan.Plan{Catalog: o.NextCatalog, Stages: reversal(e, o, events{}), BackupHome: backups.Home(e)}
	})
}

// GiveUp plans the undo of a release that was never deployed, and holds objects that were there before it.
func GiveUp(in pass.Input) *plan.Plan {
	return backups.Deploying(in, "rollback", func(e pass.Env) *plan.Plan {
		past := e.Recall(e.Ask, e.Report)
		o := goBack(e, past, wayBack{writes: undo.Entries(past.Snapshot)}, events{})
		_, drop := undone(e, o)
		return &plan.Plan{Catalog: o.NextCatalog, Locks: pass.Locks(e), Commit: slices.Concat(reversal(e, o, events{}), order.Close(e.Latest, plan.ClosePending(e.Latest)), drop)}
	})
}

// wayBack is what follows a failure.
type wayBack struct {
	writes []undo.Entry // are reversed
	// deployed are written as the deployed revision has them, whatever the run found.
	deployed outline.Objects
	// leftover are those of earlier failed revisions.
	leftover []outline.Removal
}

// toDeployed reverses only the writes to what was not the release's. The state before the run may be
// that of another failed revision, which Helm's verbs leave in place.
func toDeployed(e pass.Env, writes []undo.Entry) wayBack {
	way := wayBack{deployed: manifestOf(e).Where(func(o outline.Object) bool { return !o.AmongCRDs() })}
	way.writes = slices.DeleteFunc(slices.Clone(writes), func(w undo.Entry) bool {
		return way.deployed.Find(w.ID) != nil || w.Before != nil && !manifest.IsHook(w.Before) && owner.Of(w.Before, nil).Release == e.Release
	})
	way.leftover = slices.DeleteFunc(unwanted(e, nil, held(e, model.Object.AmongCRDs)), func(r outline.Removal) bool {
		return slices.ContainsFunc(way.writes, func(w undo.Entry) bool { return w.ID == r.ID })
	})
	return way
}

// goBack outlines the reversal of the newest revision.
func goBack(e pass.Env, past history.Past, way wayBack, events events) outline.Outline {
	objs, changed := putBack(e, way.writes)
	if len(changed) > 0 {
		e.Add(check.NotUndone.Of(changed).Warn(pass.Whole, "A hook or somebody else has changed what the run did not write, and the undo leaves it: "+model.FewIDs(changed)+".",
			"apply the previous source to bring those back to it."))
	}
	objs = append(inOrder(append(objs, way.deployed...)), hooksOf(e, events)...)
	leaving, entries := absentBefore(e, way.writes)
	leaving = append(leaving, way.leftover...)
	live := read(e, objs, leaving)
	leaving = slices.DeleteFunc(leaving, func(r outline.Removal) bool {
		now := live[r.ID].Value
		if entry, written := entries[r.ID]; written {
			return now != nil && !entry.Landed(now)
		}
		return now != nil && owner.Of(now, nil).Release != e.Release
	})
	o := decide(e, outline.Outline{Objects: claim(e, see(e, objs, live)), Pruning: prune(e, leaving, live, nil), Live: live, HandBack: handBackCRDs(e, past, nil)})
	checks.Run(e, o, checks.OnUndo)
	return o
}

// absentBefore lists what the failed run, or one that it resumed, may have created.
func absentBefore(e pass.Env, writes []undo.Entry) (all []outline.Removal, entries map[model.ObjectID]undo.Entry) {
	entries = map[model.ObjectID]undo.Entry{}
	for _, w := range writes {
		if w.Before != nil {
			continue
		}
		id := e.Catalog.Place(w.ID, w.ID.Namespace) // its kind may not have been known
		entries[id] = w
		o, _ := e.Latest.Find(id)
		o.ID = id
		if slices.Contains(e.Latest.Extra.Copied, id) {
			all = append(all, outline.Removal{ID: id}) // a copy is marked for no release
		} else {
			all = append(all, removalFrom(e.Latest, o))
		}
	}
	return all, entries
}

// reversal lays out an undo. The failed run's own webhooks go first: with their
// Service not ready, they could refuse everything else.
func reversal(e pass.Env, o outline.Outline, events events) plan.Stages {
	var restored []plan.Step
	for _, obj := range o.Objects.Manifest() {
		if model.Intercepts(obj.ID) && obj.Writes() && obj.Live != nil {
			restored = append(restored, plan.Apply{Write: obj.Write})
		}
	}
	for _, id := range outline.IDs(o.Pruning.Deletions) {
		if model.Intercepts(id) {
			o.Pruning = o.Pruning.Taking(id, outline.BeforeHooks)
		}
	}
	steps := order.Arrange(e, o, true).FollowHooks(events.pre)
	before := steps.Hooks(events.pre)
	for i := range before {
		before[i].Barrier = true // as under Helm: the old workloads may need what these do
	}
	return slices.Concat(
		backups.Stage(e, plan.Backup{}, o.Objects, o.Pruning.Deletions),
		steps.Clear(outline.BeforeHooks),
		plan.Do("Restoring webhooks", restored...),
		plan.Do("Handing CRDs back", o.HandBack...),
		before,
		steps.Writes(steps.AwaitRestored()),
		order.Prune(e, o.Pruning.At(outline.AtTheEnd), false),
		steps.Hooks(events.post),
	)
}

// undone returns the record that follows an undo, and the stages that write it. There is none if nothing was deployed.
func undone(e pass.Env, o outline.Outline) (*model.Record, plan.Stages) {
	failed := e.Latest
	target := e.Deployed
	if target == nil {
		if (len(e.History.Heads) == 1 || e.AsHelm) && len(failed.Extra.Leftover) == 0 {
			return nil, order.DropAll(e.History) // a first install leaves no release behind
		}
		return nil, nil
	}
	r := restoring(e, compose(e, outline.Outline{}, func(model.Object) bool { return true }), target)
	r.Version = failed.Version + 1
	r.Extra.Revision = failed.Version + 1
	r.Extra.Undo = true
	r.ApplyMethod = target.ApplyMethod
	r.Extra.NewerCRDs = withNames(slices.Concat(target.Extra.NewerCRDs, failed.Extra.NewerCRDs), slices.DeleteFunc(failed.CRDs(), func(id model.ObjectID) bool {
		before, had := target.Find(id)
		after, has := failed.Find(id)
		return had && has && sameContent(before, after)
	}))
	// What cannot be backed up stays, for the next run to prune.
	saved := map[model.ObjectID]bool{}
	for _, d := range o.Pruning.Deletions {
		id := model.IDOf(d.Live)
		saved[id] = !e.NoBackup && (e.Known().Deleting(d.Live) || len(d.Dependents) > 0)
	}
	o.Pruning.Removals = slices.DeleteFunc(slices.Clone(o.Pruning.Removals), func(gone outline.Removal) bool { return saved[gone.ID] })
	r = fitRecord(e, r)
	step := order.Deployed(o, r, rollbackLabels(target).deployed)
	step.New = true
	step.Record.Extra.Converting = failed.Extra.Converting
	return r, append(plan.Do("", step), order.Tidy(e, r.Version)...)
}

func withNames(names []string, ids []model.ObjectID) []string {
	names = slices.Concat(names, model.Map(ids, func(id model.ObjectID) string { return id.Name }))
	slices.Sort(names)
	return slices.Compact(names)
}
