package planner

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"helm.sh/helm/v4/pkg/release/common"

	"github.com/refit-k8s/refit/internal/deciding/history"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/owner"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// recordLabels are the words that Helm gives a revision on its way.
type recordLabels struct {
	status            common.Status
	pending, deployed string
}

func deployLabels(in Input) recordLabels {
	if in.Install {
		return recordLabels{common.StatusPendingInstall, "Initial install underway", "Install complete"}
	}
	return recordLabels{common.StatusPendingUpgrade, "Preparing upgrade", "Upgrade complete"}
}

func rollbackLabels(target *model.Record) recordLabels {
	return recordLabels{common.StatusPendingRollback, "Preparing rollback", fmt.Sprintf("Rollback to %d", target.Version)}
}

// openStages close what a killed Helm left, and write the pending record.
func openStages(e env, r *model.Record, labels recordLabels) (s plan.Stages) {
	if e.Phase == history.Pending {
		s = plan.Do("", plan.ClosePending(e.Latest))
	}
	return append(s, plan.Do("", plan.SaveRecord{Record: r, Status: labels.status, Description: labels.pending, New: e.Resumed == nil})...)
}

// deployStep writes the deployed record, without the notes of a run in progress.
func deployStep(o outline, pending *model.Record, description string) plan.SaveRecord {
	r := *pending
	r.Extra.Existed, r.Extra.Copied, r.Extra.Taken, r.Extra.Converting = nil, nil, nil, nil
	r.Extra.From, r.Extra.Snapshot = model.ReleaseID{}, ""
	wanted, removed := o.objects.byID(), map[model.ObjectID]bool{}
	for _, gone := range o.pruning.removals {
		removed[gone.id] = true
	}
	r.Extra.Leftover = slices.DeleteFunc(slices.Clone(r.Extra.Leftover), func(id model.ObjectID) bool {
		if back := wanted[id]; back != nil && back.restores != nil {
			return owner.Of(back.restores, nil).Release != r.ID()
		}
		return o.live[id].Err() == nil && removed[id]
	})
	return plan.SaveRecord{Record: &r, Status: common.StatusDeployed, Description: description}
}

// tidyStages follow the deployed record. The revision that it succeeds is
// touched last: while that still says deployed, the next run knows to tidy up.
func tidyStages(e env, deployed int) plan.Stages {
	older := slices.DeleteFunc(slices.Clone(e.History.Heads), func(h model.Head) bool { return h.Revision >= deployed })
	if deployed <= e.Deployed.Revision() && !e.Untidy {
		older = nil
	}
	var first, last []plan.Step
	for i, head := range older {
		revision := plan.Revision{Release: e.History.Stored(), Number: head.Revision}
		switch excess := e.HistoryMax > 0 && len(older)-i >= e.HistoryMax; {
		case head.Status == common.StatusDeployed && excess:
			last = append(last, plan.DropRecord{Revision: revision})
		case head.Status == common.StatusDeployed:
			last = append(last, plan.CloseRecord{Revision: revision, Status: common.StatusSuperseded})
		case excess:
			first = append(first, plan.DropRecord{Revision: revision})
		}
	}
	return slices.Concat(plan.Do("", first...), plan.Do("", last...), dropAll(e.From))
}

// dropAll deletes a release's records, the newest last: while that is there,
// the release can be found again.
func dropAll(h *model.History) plan.Stages {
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

func disownStage(e env, r *model.Record) plan.Stages {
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
