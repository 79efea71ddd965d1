package planner

import (
	"cmp"
	"slices"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"helm.sh/helm/v4/pkg/release/common"
	helm "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// order lays out an apply, a rollback or an undo.
func (d *Draft) order(p *model.Plan) {
	if !d.revises() {
		var wait model.Stages
		wait.Add("", d.awaitStep(false)...)
		p.Stages, p.Commit = wait, d.tidyStages(d.in.History.Deployed().Version)
		p.Writes = len(p.Commit) > 0
		return
	}
	p.Writes, p.Record = true, d.record()
	d.noteKeeping()
	if d.missing(d.release.Namespace) {
		p.Setup = d.setupStages()
	}
	var s model.Stages
	if step, needed := d.backupStep(); needed {
		s.Add("Backing up", step)
	}
	if d.in.Mode == Undo {
		d.orderUndo(p, s)
		return
	}
	s = append(s, d.openStages(p.Record)...)
	s = append(s, d.crdStages()...)
	s.Add("Copying Secrets", d.copySteps()...)
	pre, post := d.events()
	s.Add("Running "+string(pre)+" hooks", d.hookStep(pre)...)
	s = append(s, d.objectStages()...)
	s.Add("Running "+string(post)+" hooks", d.hookStep(post)...)
	p.Stages = s

	commit := d.finalCRDStages()
	commit = append(commit, d.pruneStages(false)...)
	commit.Add("Dropping the old release's subjects", d.finalSteps(model.RoleBinding, model.ClusterRoleBinding)...)
	commit.Add("Updating former owners' records", disownSteps(p.Record)...)
	commit.Add("", d.deployStep(p.Record))
	p.Commit = slices.Concat(commit, d.tidyStages(p.Record.Version))
}

func (d *Draft) setupStages() model.Stages {
	return model.Stages{{Title: "Creating namespace " + d.release.Namespace, Steps: []model.Step{d.namespaceStep()}}}
}

// objectStages writes all but the CRDs, and waits for the workloads.
func (d *Draft) objectStages() model.Stages {
	var s model.Stages
	var custom, late, retire, converted []model.Step
	for _, it := range d.items {
		if it.succession != nil {
			retire = append(retire, model.Retire{Workload: it.step.Object})
		}
		if it.writes() && it.change != nil && it.change.route == lateRoute {
			converted = append(converted, model.AwaitConversion{Kind: it.change.kind().WithVersion(it.change.target)})
		}
		switch {
		case model.Is(it.ID, model.CRD) || !d.sends(it):
		case it.succeeds():
			s.Put("Applying "+model.Plural(it.ID.Kind), it.succeedStep())
		case it.late:
			late = append(late, it.first())
		case model.Custom(it.ID):
			custom = append(custom, it.first())
		default:
			s.Put("Applying "+model.Plural(it.ID.Kind), it.first())
		}
	}
	wait, title := d.awaitStep(true), "Waiting for workloads"
	if len(custom) > 0 && len(wait) > 0 {
		title = "Applying custom resources and waiting for workloads"
	} else if len(custom) > 0 {
		title = "Applying custom resources"
	}
	s.Add(title, append(wait, custom...)...)
	s.Add("Switching to the new pods", late...)
	s.Add("Removing the replaced pods", retire...)
	s.Add("Trying the new conversion webhook", converted...)
	return s
}

// sends reports whether an item needs a step. One that is unchanged does if
// its field managers would make Helm 4's next upgrade conflict.
func (d *Draft) sends(it *item) bool {
	return it.writes() || !it.idle && !it.step.Merge && it.dryRun != nil && it.dryRun.Err == nil && fields.TakeOver(it.step).Needed
}

// waits reports whether the run waits for all workloads. It must when
// something is switched over to them.
func (d *Draft) waits() bool {
	return d.in.Wait || d.moving() || slices.ContainsFunc(d.items, func(it *item) bool {
		return it.succession != nil || it.writes() && it.change != nil && it.change.route == lateRoute
	})
}

func (d *Draft) awaitStep(writing bool) []model.Step {
	step := model.AwaitReady{Unstick: writing && (d.unfinished() || d.in.Mode == Rollback)}
	for _, it := range d.items {
		runs := model.RollsPods(it.ID) || model.Is(it.ID, model.ReplicaSet, model.Pod) || it.ID.Kind == "ReplicationController"
		untouched := d.in.Mode == Undo && !it.writes() && it.succession == nil
		if runs && !it.idle && !untouched && (writing || !ready(it.step.Live)) {
			step.IDs = append(step.IDs, it.ID)
		}
	}
	if len(step.IDs) == 0 || !d.waits() {
		return nil
	}
	return []model.Step{step}
}

func ready(live *unstructured.Unstructured) bool {
	result, err := status.Compute(live)
	return err == nil && result.Status == status.CurrentStatus
}

// hookStep orders an event's hooks as Helm does: by weight, then name, then kind.
func (d *Draft) hookStep(event helm.HookEvent) []model.Step {
	step := model.RunHooks{Event: event}
	for _, it := range d.hooks {
		if slices.Contains(it.hook.Events, event) && !it.idle {
			step.Hooks = append(step.Hooks, model.HookRun{Write: it.step, Spec: it.hook})
		}
	}
	slices.SortStableFunc(step.Hooks, func(a, b model.HookRun) int {
		return cmp.Or(cmp.Compare(a.Spec.Weight, b.Spec.Weight), cmp.Compare(a.Spec.Name, b.Spec.Name))
	})
	if len(step.Hooks) == 0 {
		return nil
	}
	return []model.Step{step}
}

// finalSteps replace the interim objects of some kinds.
func (d *Draft) finalSteps(kinds ...schema.GroupKind) []model.Step {
	var steps []model.Step
	for _, it := range d.items {
		if it.writes() && it.interim != nil && model.Is(it.ID, kinds...) {
			step := it.step
			step.Replace = false
			steps = append(steps, step)
		}
	}
	return steps
}

func (d *Draft) orderUninstall(p *model.Plan) {
	var s model.Stages
	latest := d.in.History.Latest()
	if step, needed := d.backupStep(); needed {
		s.Add("Backing up", step)
	}
	objects, crds := d.purgeStages()
	pre, post := d.events()
	s = append(s, objects...)
	if latest.Info.Status != common.StatusUninstalling { // else they have run, and what they need may be gone
		s.Add("Running "+string(pre)+" hooks", d.hookStep(pre)...)
	}
	if d.in.History.Living() {
		s.Add("", model.CloseRecord{Release: d.release, Revision: latest.Version, Status: common.StatusUninstalling, Description: "Deletion in progress"})
	}
	s = slices.Concat(s, crds, d.strayStages(), d.pruneStages(d.in.Wait))
	s.Add("Running "+string(post)+" hooks", d.hookStep(post)...)
	p.Writes, p.Commit = true, slices.Concat(s, dropAll(d.in.History))
}
