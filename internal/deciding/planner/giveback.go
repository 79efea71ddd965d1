package planner

import (
	"maps"
	"slices"

	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"

	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/history"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/owner"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/undo"
)

// putBack returns the objects that a run has changed or deleted, to be written as
// they would be without it. It also names those that have changed otherwise.
func putBack(e pass.Env, writes []undo.Entry) (objs outline.Objects, changed []model.ObjectID) {
	writes = slices.DeleteFunc(slices.Clone(writes), func(w undo.Entry) bool { return w.Before == nil })
	versions := map[model.ObjectID]string{}
	for _, w := range writes {
		versions[w.ID] = readableVersion(e, w.Before)
	}
	live := e.Ask.Read(versions)
	for _, w := range writes {
		switch now := live[w.ID]; {
		case now.Err() != nil && w.Status != undo.Unsent || e.Landed(w, now.Value):
			target := w.Target(now.Value)
			objs = append(objs, outline.Object{Input: outline.Input{Object: model.Object{ID: w.ID, Body: fields.Restoring(target, now.Value)}, Restores: target}})
		case now.Err() == nil && w.Before.GetUID() != "" && (now.Value == nil || !fields.Same(w.Before, now.Value)):
			changed = append(changed, w.ID)
		}
	}
	return inOrder(objs), changed
}

func inOrder(objs outline.Objects) outline.Objects {
	return slices.SortedStableFunc(slices.Values(objs), func(a, b outline.Object) int {
		return manifest.CompareKinds(releaseutil.InstallOrder, a.ID.Kind, b.ID.Kind)
	})
}

// giveBack adds to the objects that a command wants those that an unfinished
// revision took from others, unless it wants them too or goes on with their move.
func giveBack(e pass.Env, objs outline.Objects, past history.Past) outline.Objects {
	taken := past.TakenObjects()
	maps.DeleteFunc(taken, func(id model.ObjectID, _ model.Before) bool {
		return objs.Find(id) != nil || e.From.Lists(id) || e.OutOfScope(model.Object{ID: id})
	})
	back, _ := putBack(e, undo.Entries(slices.SortedFunc(maps.Values(taken), func(a, b model.Before) int { return model.CompareIDs(a.ID, b.ID) })))
	if len(back) == 0 {
		return objs
	}
	return inOrder(slices.Concat(objs, back))
}

// handBackCRDs returns the CRDs that an unfinished revision took, but for those that are still wanted.
// They stay rolled forward, and only their marks go back.
func handBackCRDs(e pass.Env, past history.Past, wanted outline.Objects) (steps []plan.Step) {
	taken := past.TakenCRDs()
	maps.DeleteFunc(taken, func(id model.ObjectID, _ model.ReleaseID) bool { return wanted.Find(id) != nil || e.From.Lists(id) })
	ids := slices.SortedFunc(maps.Keys(taken), model.CompareIDs)
	live := e.Ask.Get(ids...)
	for _, id := range ids {
		e.Unreadable(id, live[id].Err())
		if obj := live[id].Value; obj != nil && owner.Of(obj, nil).Release == e.Release {
			steps = append(steps, plan.Patch{ID: id, Live: obj, Patch: owner.MarkPatch(taken[id]), Action: plan.Updates, Detail: "handed back to release " + taken[id].String()})
		}
	}
	return steps
}
