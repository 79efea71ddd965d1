package planner

import (
	"cmp"
	"fmt"
	"slices"

	"helm.sh/helm/v4/pkg/release/common"

	"github.com/refit-k8s/refit/internal/deciding/backups"
	"github.com/refit-k8s/refit/internal/deciding/history"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/move"
	"github.com/refit-k8s/refit/internal/deciding/order"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// planOf starts the plan for an outline.
func planOf(e pass.Env, o outline.Outline) *plan.Plan {
	p := &plan.Plan{Catalog: o.NextCatalog, Locks: pass.Locks(e)}
	for _, obj := range o.Objects.Manifest() {
		if obj.Is(outline.Unchanged) {
			p.Unchanged++
		}
		if obj.Change.Unchecked {
			p.Unchecked = append(p.Unchecked, obj.ID.Name)
		}
		if obj.Writes() && obj.Change.Used && obj.Change.LostVersion() != "" {
			p.OneWay = true
		}
	}
	return p
}

// revise lays out an apply or a rollback. One that changes nothing only waits, and tidies what a stopped run left.
func revise(e pass.Env, o outline.Outline, record *model.Record, events events, labels recordLabels) *plan.Plan {
	p := planOf(e, o)
	steps := order.Arrange(e, o, e.Stopped())
	changing := changes(e, o, record)
	awaitResources, reportResources := order.Resources(e, o, changing)
	if !changing {
		p.Stages = append(plan.Do("", steps.AwaitUnready()...), awaitResources...)
		p.Commit = append(order.Tidy(e, e.Deployed.Version), reportResources...)
		return p
	}
	noteLeftTemplates(e, o.Objects)
	steps = steps.FollowHooks(events.pre)
	p.Snapshot = takeSnapshot(e, steps)
	record, save := saving(e, record, p.Snapshot)
	p.Record = fitRecord(e, record)
	p.Setup = steps.Setup()
	copySecrets, copyResources := move.Copies(o)
	p.Stages = order.ServedLate(slices.Concat(
		backups.Stage(e, plan.Backup{}, o.Objects, o.Pruning.Deletions),
		save,
		openStages(e, p.Record, labels),
		steps.Clear(outline.BeforeHooks),
		steps.CRDs(e.Stopped()),
		plan.Do("Marking CRDs", move.MarkStaying(e, o.Objects)...),
		copySecrets,
		steps.Hooks(events.pre),
		steps.CRDsAfterHooks(),
		move.WithCarried(o, steps.Writes(steps.AwaitRevision(p.Snapshot, events.post))),
		copyResources,
		awaitResources,
		steps.Hooks(events.post),
	))
	p.Commit = slices.Concat(
		steps.FinalCRDs(),
		plan.Do("Growing PVCs", o.Resizes...),
		plan.Do("Handing CRDs back", o.HandBack...),
		order.Prune(e, o.Pruning.At(outline.AtTheEnd), false),
		order.Abandoned(o.Pruning),
		plan.Do("Dropping the old release's subjects", steps.Final(model.RoleBinding, model.ClusterRoleBinding)...),
		order.Disown(e, p.Record),
		order.Forget(p.Record), // first, since nothing tells a later run of what a deployed revision has left
		plan.Do("", order.Deployed(o, p.Record, cmp.Or(e.Description, labels.deployed))),
		order.Tidy(e, p.Record.Version),
		reportResources,
	)
	return p
}

// recordLabels are the words that Helm gives a revision on its way.
type recordLabels struct {
	status            common.Status
	pending, deployed string
}

func deployLabels(in pass.Input) recordLabels {
	if in.Install {
		return recordLabels{common.StatusPendingInstall, "Initial install underway", "Install complete"}
	}
	return recordLabels{common.StatusPendingUpgrade, "Preparing upgrade", "Upgrade complete"}
}

func rollbackLabels(target *model.Record) recordLabels {
	return recordLabels{common.StatusPendingRollback, "Preparing rollback", fmt.Sprintf("Rollback to %d", target.Version)}
}

// openStages close what a killed Helm left, and write the pending record.
func openStages(e pass.Env, r *model.Record, labels recordLabels) (s plan.Stages) {
	if e.Phase == history.Pending {
		s = plan.Do("", plan.ClosePending(e.Latest))
	}
	return append(s, plan.Do("", plan.SaveRecord{Record: r, Status: labels.status, Description: labels.pending, New: e.Resumed == nil})...)
}
