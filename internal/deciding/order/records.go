package order

import (
	"cmp"
	"maps"
	"slices"

	"helm.sh/helm/v4/pkg/release/common"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/owner"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// Deployed writes the deployed record, without the notes of a run in progress.
func Deployed(o outline.Outline, pending *model.Record, description string) plan.SaveRecord {
	r := *pending
	r.Extra.Progress = model.Progress{}
	wanted := o.Objects.ByID()
	r.Extra.Leftover = slices.DeleteFunc(slices.Clone(r.Extra.Leftover), func(id model.ObjectID) bool {
		if back := wanted[id]; back != nil && back.Restores != nil {
			return owner.Of(back.Restores, nil).Release != r.ID()
		}
		return o.Live[id].Err() == nil && slices.ContainsFunc(o.Pruning.Removals, func(gone outline.Removal) bool { return gone.ID == id })
	})
	return plan.SaveRecord{Record: &r, Status: common.StatusDeployed, Description: description}
}

// Tidy follows the deployed record. The revision that it succeeds is
// touched last: while that still says deployed, the next run knows to tidy up.
func Tidy(e pass.Env, deployed int) plan.Stages {
	older := slices.DeleteFunc(slices.Clone(e.History.Heads), func(h model.Head) bool { return h.Revision >= deployed })
	if deployed <= e.Deployed.Revision() && !e.Untidy {
		older = nil
	}
	var first, last []plan.Step
	if e.AsHelm {
		first = MakeRoom(*e.Input)
		last = supersedeFailed(e, first)
	}
	for i, head := range older {
		revision := plan.Revision{Release: e.History.Stored(), Number: head.Revision}
		switch excess := !e.AsHelm && e.HistoryMax > 0 && len(older)-i >= e.HistoryMax; {
		case head.Status == common.StatusDeployed && excess:
			last = append(last, plan.DropRecord{Revision: revision})
		case head.Status == common.StatusDeployed:
			last = append(last, plan.CloseRecord{Revision: revision, Status: common.StatusSuperseded})
		case excess:
			first = append(first, plan.DropRecord{Revision: revision})
		}
	}
	return slices.Concat(plan.Do("", first...), plan.Do("", last...), DropAll(e.From))
}

// MakeRoom does to earlier records what Helm does for each new revision, even one that fails. An install
// supersedes an uninstalled one. Any other drops the oldest, but never the deployed one.
func MakeRoom(in pass.Input) (steps []plan.Step) {
	older := slices.DeleteFunc(slices.Clone(in.History.Heads), func(h model.Head) bool { return h.Revision >= in.Next })
	for _, head := range older {
		revision := plan.Revision{Release: in.History.Stored(), Number: head.Revision}
		switch {
		case in.Install && head.Status == common.StatusUninstalled && head.Revision == in.Next-1:
			steps = append(steps, plan.CloseRecord{Revision: revision, Status: common.StatusSuperseded, Description: "superseded by new release"})
		case !in.Install && in.HistoryMax > 0 && len(older)-len(steps) >= in.HistoryMax && head.Status != common.StatusDeployed:
			steps = append(steps, plan.DropRecord{Revision: revision})
		}
	}
	return steps
}

// supersedeFailed follows an upgrade of a release that was never deployed, unless the record is dropped.
func supersedeFailed(e pass.Env, dropped []plan.Step) []plan.Step {
	if e.Install || e.Source.Stored || e.Deployed != nil || e.Base == nil || slices.ContainsFunc(dropped, func(step plan.Step) bool {
		drop, ok := step.(plan.DropRecord)
		return ok && drop.Number == e.Base.Version
	}) {
		return nil
	}
	return []plan.Step{plan.CloseRecord{Revision: plan.Revision{Release: e.History.Stored(), Number: e.Base.Version}, Status: common.StatusSuperseded}}
}

// DropAll deletes a release's records, the newest last: while that is there,
// the release can be found again.
func DropAll(h *model.History) plan.Stages {
	if h == nil || len(h.Heads) == 0 {
		return nil
	}
	var steps []plan.Step
	for _, head := range h.Heads {
		steps = append(steps, plan.DropRecord{Revision: plan.Revision{Release: h.Stored(), Number: head.Revision}})
	}
	last := len(steps) - 1
	return append(plan.Do("", steps[:last]...), plan.Do("Deleting the records of release "+h.Release.String(), steps[last])...)
}

// Disown strikes what a revision has taken from its former owners' records.
func Disown(e pass.Env, r *model.Record) plan.Stages {
	taken := map[model.ReleaseID][]model.ObjectID{}
	for _, t := range r.Extra.Taken {
		if r.Lists(t.Object) {
			taken[t.From] = append(taken[t.From], t.Object)
		}
	}
	var steps []plan.Step
	formers := slices.SortedFunc(maps.Keys(taken), model.CompareReleases)
	histories := e.Ask.Releases(formers...)
	for _, from := range formers {
		stored := cmp.Or(histories[from].Value, &model.History{Release: from}).Stored() // the step reports records that cannot be read
		steps = append(steps, plan.Disown{Revision: plan.Revision{Release: stored}, IDs: taken[from]})
	}
	return plan.Do("Updating former owners' records", steps...)
}

// Close ends a pending revision with a step, and only then deletes what it has saved
// for its undo: a run that is killed in between must not be resumed without that.
func Close(r *model.Record, step plan.Step) plan.Stages {
	return append(plan.Do("", step), Forget(r)...)
}

// Forget deletes what a revision, which may be nil, has saved for its undo.
func Forget(r *model.Record) plan.Stages {
	if r == nil || r.Extra.Snapshot == "" {
		return nil
	}
	return plan.Do("", plan.DropSnapshots{Release: r.Stored()})
}

// CloseAll deletes the records or, with KeepHistory, closes them. The newest is the last either way.
func CloseAll(e pass.Env) (s plan.Stages) {
	if !e.KeepHistory {
		return DropAll(e.History)
	}
	if !e.History.Living() {
		return nil
	}
	latest := e.Latest.Version
	for _, head := range e.History.Heads {
		if head.Status == common.StatusDeployed && head.Revision != latest {
			s = append(s, plan.Do("", plan.CloseRecord{Revision: plan.Revision{Release: e.History.Stored(), Number: head.Revision}, Status: common.StatusSuperseded})...)
		}
	}
	return append(s, plan.Do("", plan.CloseRecord{
		Revision: plan.Revision{Release: e.History.Stored(), Number: latest}, Status: common.StatusUninstalled, Description: cmp.Or(e.Description, "Uninstallation complete"),
	})...)
}
