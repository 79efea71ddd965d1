package planner

import (
	"maps"
	"slices"

	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"

	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/release"
	"github.com/refit-k8s/refit/internal/deciding/undo"
)

// putBack returns the objects that a run has changed or deleted, to be written as
// they would be without it. It also names those that have changed otherwise.
func putBack(e env, writes []undo.Entry) (objs objects, changed []model.ObjectID) {
	writes = slices.DeleteFunc(slices.Clone(writes), func(w undo.Entry) bool { return w.Before == nil })
	versions := map[model.ObjectID]string{}
	for _, w := range writes {
		versions[w.ID] = readableVersion(e, w.Before)
	}
	live := e.Ask.Read(versions)
	for _, w := range writes {
		switch now := live[w.ID]; {
		case now.Err() != nil && w.Status != undo.Unsent || landed(e, w, now.Value):
			target := w.Target(now.Value)
			objs = append(objs, object{Object: model.Object{ID: w.ID, Body: fields.Restoring(target, now.Value)}, restores: target})
		case now.Err() == nil && w.Before.GetUID() != "" && (now.Value == nil || !fields.Same(w.Before, now.Value)):
			changed = append(changed, w.ID)
		}
	}
	return inOrder(objs), changed
}

func inOrder(objs objects) objects {
	return slices.SortedStableFunc(slices.Values(objs), func(a, b object) int {
		return manifest.CompareKinds(releaseutil.InstallOrder, a.ID.Kind, b.ID.Kind)
	})
}

// giveBack adds to the objects that a command wants those that an unfinished
// revision took from others, unless it wants them too or goes on with their move.
func giveBack(e env, objs objects, past past) objects {
	borrowed := lent(e, past.lenders).ByID()
	for _, b := range past.snapshot {
		if b.Object != nil && release.Marked(b.Object) != e.release && !manifest.IsHook(b.Object) && !e.History.Deployed().Lists(b.ID) {
			borrowed[b.ID] = b
		}
	}
	maps.DeleteFunc(borrowed, func(id model.ObjectID, _ model.Before) bool {
		return objs.find(id) != nil || e.From.Lists(id) || e.outOfScope(model.Object{ID: id})
	})
	back, _ := putBack(e, undo.Entries(slices.SortedFunc(maps.Values(borrowed), func(a, b model.Before) int { return model.CompareIDs(a.ID, b.ID) })))
	if len(back) == 0 {
		return objs
	}
	return inOrder(slices.Concat(objs, back))
}

// lenderOf returns the record of the living release from which an object was taken, or nil.
func (p past) lenderOf(e env, id model.ObjectID) *model.Record {
	if i := slices.IndexFunc(p.lenders, func(r *model.Record) bool { return r.Lists(id) }); i >= 0 && taken(e, id) {
		return p.lenders[i]
	}
	return nil
}

// handBackCRDs returns the CRDs that an unfinished revision took, but for those that are still wanted.
// They stay rolled forward, and only their marks go back.
func handBackCRDs(e env, past past, wanted objects) (steps []plan.Step) {
	var ids []model.ObjectID
	for _, r := range past.lenders {
		ids = append(ids, r.CRDs()...)
	}
	owners := map[model.ObjectID]model.ReleaseID{}
	if e.unfinished() { // the mark of a release that is gone still tells where its operator ran
		for _, t := range e.History.Latest().Extra.Taken {
			if owners[t.Object] = t.From; model.Is(t.Object, model.CRD) && !slices.Contains(ids, t.Object) {
				ids = append(ids, t.Object)
			}
		}
	}
	ids = slices.DeleteFunc(ids, func(id model.ObjectID) bool { return !taken(e, id) || wanted.find(id) != nil || e.From.Lists(id) })
	live := e.Ask.Get(ids...)
	for _, id := range ids {
		if e.Unreadable(id, live[id].Err()); live[id].Value != nil && release.Marked(live[id].Value) == e.release {
			owner := owners[id]
			if lender := past.lenderOf(e, id); lender != nil {
				owner = lender.ID()
			}
			steps = append(steps, plan.Patch{ID: id, Patch: release.MarkPatch(owner), Action: plan.Updates, Detail: "handed back to release " + owner.String()})
		}
	}
	return steps
}

// HalfMade reports whether a release was never deployed, and holds objects that were there before it.
func HalfMade(h *model.History) bool {
	latest := h.Latest()
	return h.Living() && h.Deployed() == nil && latest.ByRefit() && (len(latest.Extra.Existed) > 0 || latest.Extra.From.Name != "")
}
