package planner

import (
	"fmt"
	"slices"

	"helm.sh/helm/v4/pkg/release/common"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// openStages closes what a killed Helm left, and writes the pending record.
func (d *Draft) openStages(r *model.Record) model.Stages {
	var s model.Stages
	history := d.in.History
	if latest := history.Latest(); latest != nil && latest.Info.Status.IsPending() && history.Interrupted() == nil {
		s.Add("", closePending(latest))
	}
	step := model.SaveRecord{Record: r, Status: common.StatusPendingUpgrade, Description: "Preparing upgrade", New: history.Interrupted() == nil}
	if d.in.Mode == Rollback {
		step.Status, step.Description = common.StatusPendingRollback, "Preparing rollback"
	} else if history.Fresh() {
		step.Status, step.Description = common.StatusPendingInstall, "Initial install underway"
	}
	s.Add("", step)
	return s
}

// deployStep writes the deployed record, without the notes of a run in progress.
func (d *Draft) deployStep(pending *model.Record) model.SaveRecord {
	r := *pending
	r.Extra.Existed, r.Extra.Copied, r.Extra.Taken, r.Extra.Converting = nil, nil, nil, nil
	if d.in.Mode == Undo {
		r.Extra.Converting = d.in.History.Latest().Extra.Converting
	}
	r.Extra.Leftover = slices.DeleteFunc(slices.Clone(r.Extra.Leftover), func(id model.ObjectID) bool {
		return slices.ContainsFunc(d.removals, func(gone *removal) bool { return gone.id == id && d.seen.Objects[id].Err == nil })
	})
	step := model.SaveRecord{Record: &r, Status: common.StatusDeployed, Description: "Upgrade complete", New: d.in.Mode == Undo}
	if d.in.Target != nil {
		step.Description = fmt.Sprintf("Rollback to %d", d.in.Target.Version)
	} else if d.in.History.Fresh() {
		step.Description = "Install complete"
	}
	return step
}

// tidyStages follow the deployed record. The revision that it succeeds is
// touched last: while that still says deployed, the next run knows to tidy up.
func (d *Draft) tidyStages(deployed int) model.Stages {
	older := slices.DeleteFunc(slices.Clone(d.in.History.Heads), func(h model.Head) bool { return h.Revision >= deployed })
	succeeded := func(h model.Head) bool { return h.Status == common.StatusDeployed }
	var first, last []model.Step
	if deployed > d.in.History.Deployed().Revision() || slices.ContainsFunc(older, succeeded) {
		for i, head := range older {
			var step model.Step = model.DropRecord{Release: d.release, Revision: head.Revision}
			if excess := d.in.HistoryMax > 0 && len(older)-i >= d.in.HistoryMax; !excess && !succeeded(head) {
				continue
			} else if !excess {
				step = model.CloseRecord{Release: d.release, Revision: head.Revision, Status: common.StatusSuperseded}
			}
			if succeeded(head) {
				last = append(last, step)
			} else {
				first = append(first, step)
			}
		}
	}
	var s model.Stages
	s.Add("", first...)
	s.Add("", last...)
	if d.in.From != nil && d.in.Mode != Undo {
		s = append(s, dropAll(d.in.From)...)
	}
	return s
}

// dropAll deletes a release's records, the newest last: while that is there,
// the release can be found again.
func dropAll(h *model.History) model.Stages {
	var steps []model.Step
	for _, head := range h.Heads {
		steps = append(steps, model.DropRecord{Release: h.Release, Revision: head.Revision})
	}
	var s model.Stages
	if n := len(steps); n > 0 {
		s.Add("", steps[:n-1]...)
		s.Add("Deleting the records of release "+h.Release.String(), steps[n-1])
	}
	return s
}

func disownSteps(r *model.Record) []model.Step {
	var steps []model.Step
	taken := map[model.ReleaseID][]model.ObjectID{}
	for _, t := range r.Extra.Taken {
		if r.Lists(t.Object) {
			taken[t.From] = append(taken[t.From], t.Object)
		}
	}
	for from, ids := range taken {
		steps = append(steps, model.Disown{Release: from, IDs: ids})
	}
	return steps
}
