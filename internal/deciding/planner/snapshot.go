package planner

import (
	"maps"
	"slices"
	"strconv"

	"github.com/refit-k8s/refit/internal/deciding/history"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/order"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/undo"
)

// takeSnapshot notes all that a run may write, as it is before the run or, if
// this one resumes another, as it was before that.
func takeSnapshot(e pass.Env, o order.Order) (s model.Snapshot) {
	for _, obj := range o.Objects {
		previous, listed := e.Previous.Find(obj.ID)
		switch live := obj.Live; {
		case model.Is(obj.ID, model.CRD) || obj.LeftAlone() || obj.Unread != nil || obj.ID.Name == "":
		case obj.Hook != nil && (!listed || live == nil), !obj.Sends() && !o.Place(obj).AfterHooks:
		case live == nil && listed && model.RollsPods(obj.ID) && !e.Moving():
			// It may have been deleted without its pods, which would go with its successor.
			s = append(s, model.Before{ID: obj.ID, Object: history.AsApplied(e.Previous, previous).Object})
		default:
			s = append(s, model.Before{ID: obj.ID, Object: live})
		}
	}
	for _, d := range o.Pruning.Deletions {
		s = append(s, model.Before{ID: model.IDOf(d.Live), Object: d.Live})
	}
	for _, obj := range o.Copies {
		s = append(s, model.Before{ID: model.IDOf(obj)})
	}
	return inherit(e, s, o.Outline)
}

// inherit keeps the killed run's view of what it, or a hook of it, may have changed, but for what others have changed since.
func inherit(e pass.Env, s model.Snapshot, o outline.Outline) model.Snapshot {
	killed := e.Resumed
	if killed == nil {
		return s
	}
	all := s.ByID()
	for _, b := range o.Past.Snapshot {
		_, seen := all[b.ID]
		w := undo.EntryOf(b)
		live := o.Live[b.ID].Value
		hooked := len(killed.Hooks) > 0 && b.Object != nil && b.Object.GetUID() != ""
		if !seen || hooked || e.Landed(w, live) {
			b.Object = w.Following(live, hooked).Before
			all[b.ID] = b
		}
	}
	return slices.SortedFunc(maps.Values(all), func(a, b model.Before) int { return model.CompareIDs(a.ID, b.ID) })
}

// saving returns a record that names its snapshot, and the stage that saves that. A
// first install that finds nothing needs none: its record says what it creates.
func saving(e pass.Env, r *model.Record, s model.Snapshot) (*model.Record, plan.Stages) {
	if e.Base == nil && len(r.Extra.Existed) == 0 && !slices.ContainsFunc(s, func(b model.Before) bool { return b.Object != nil }) {
		return r, nil
	}
	out := *r
	out.Extra.Snapshot = strconv.FormatInt(e.Now.UnixMicro(), 36)
	return &out, plan.Do("", plan.SaveSnapshot{Release: e.History.Stored(), Name: out.Extra.Snapshot, Snapshot: s})
}
