package planner

import (
	"cmp"
	"slices"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	helm "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/release"
)

// planOf starts the plan for an outline.
func planOf(e env, o outline) *plan.Plan {
	p := &plan.Plan{Catalog: o.catalog, Locks: locks(e)}
	for _, obj := range o.objects.manifest() {
		if obj.fate.is == unchanged {
			p.Unchanged++
		}
		if obj.change.unchecked {
			p.Unchecked = append(p.Unchecked, obj.ID.Name)
		}
		if live := obj.write.Live; obj.writes() && live != nil && release.Marked(live) != e.release {
			p.Adopted = append(p.Adopted, live)
		}
	}
	return p
}

// locks come in one order, so that two moves cannot wait for each other.
func locks(e env) (all []plan.Lock) {
	for _, h := range []*model.History{e.History, e.From} {
		if h != nil && h.Release.Name != "" {
			all = append(all, plan.Lock{Release: h.Release, Heads: h.Heads})
		}
	}
	slices.SortFunc(all, func(a, b plan.Lock) int { return model.CompareReleases(a.Release, b.Release) })
	return all
}

// revise lays out an apply or a rollback. One that changes nothing only waits, and tidies what a stopped run left.
func revise(e env, o outline, record *model.Record, events events, labels recordLabels, unstick bool) *plan.Plan {
	p := planOf(e, o)
	changing := changes(e, o, record)
	awaitResources, reportResources := resourceStages(e, o, changing)
	if !changing {
		p.Stages = plan.Do("", awaitReady(e, o.objects, false, func(o object) bool { return !rolledOut(o.write.Live) })...)
		p.Stages, p.Commit = append(p.Stages, awaitResources...), append(tidyStages(e, e.History.Deployed().Version), reportResources...)
		return p
	}
	noteLeftTemplates(e, o.objects)
	labels.deployed = cmp.Or(e.Description, labels.deployed)
	p.Record, p.Setup = fitRecord(e, record), setup(e, o)
	p.Stages = slices.Concat(
		backupStage(e, plan.Backup{}, o.objects, o.pruning.deletions),
		openStages(e, p.Record, labels),
		crdStages(o.objects, e.unfinished()),
		copySecrets(o),
		hookStage(o.objects, events.pre),
		withCarried(o, objectStages(o.objects, awaitReady(e, o.objects, unstick, nil))),
		copyResources(o),
		awaitResources,
		hookStage(o.objects, events.post),
	)
	p.Commit = slices.Concat(
		finalCRDStages(o),
		pruneStages(o.pruning.deletions, false),
		plan.Do("Dropping the old release's subjects", finalSteps(o.objects, model.RoleBinding, model.ClusterRoleBinding)...),
		disownStage(p.Record),
		plan.Do("", deployStep(o, p.Record, labels.deployed)),
		tidyStages(e, p.Record.Version),
		reportResources,
	)
	return p
}

// objectStages write all but the CRDs, and wait for the workloads.
func objectStages(objs objects, wait []plan.Step) (s plan.Stages) {
	var custom, late, orphans, converted []plan.Step
	kind := ""
	apply := func(o object, step plan.Step) {
		if o.ID.Kind != kind {
			kind, s = o.ID.Kind, append(s, plan.Stage{Title: "Applying " + model.Plural(o.ID.Kind)})
		}
		s[len(s)-1].Steps = append(s[len(s)-1].Steps, step)
	}
	for _, o := range objs.manifest() {
		if o.replacement != nil {
			orphans = append(orphans, plan.DeleteOrphans{Workload: o.ID})
		}
		if o.writes() && o.change.route == lateRoute {
			converted = append(converted, plan.AwaitConversion{Kind: o.change.kind().WithVersion(o.change.target)})
		}
		switch {
		case model.Is(o.ID, model.CRD) || !sends(o):
		case o.replacement != nil && (o.write.Replace || o.write.Live == nil): // or else a stopped run has created it
			apply(o, replaceStep(o, objs))
		case o.late:
			late = append(late, o.step())
		case model.Custom(o.ID):
			custom = append(custom, o.step())
		default:
			apply(o, o.step())
		}
	}
	title := "Waiting for workloads"
	if len(custom) > 0 && len(wait) > 0 {
		title = "Applying custom resources and waiting for workloads"
	} else if len(custom) > 0 {
		title = "Applying custom resources"
	}
	if s = append(s, plan.Do(title, append(wait, custom...)...)...); len(wait) > 0 {
		s[len(s)-1].Barrier = true // what follows deletes what those workloads replace
	}
	return slices.Concat(s, plan.Do("Switching to the new pods", late...), plan.Do("Removing the replaced pods", orphans...), plan.Do("Trying the new conversion webhook", converted...))
}

// sends reports whether an object needs a step. One that is unchanged does if
// its field managers would make Helm 4's next upgrade conflict.
func sends(o object) bool {
	return o.writes() || !o.leftAlone() && !o.write.Merge && o.dryRun != nil && o.dryRun.Err() == nil && fields.TakeOver(o.write).Needed
}

// waits reports whether the run waits for all workloads. It must when something is switched over to them.
func waits(e env, objs objects) bool {
	return e.Wait || e.WaitForResources || e.moving() || slices.ContainsFunc(objs, func(o object) bool { return o.replacement != nil || o.writes() && o.change.route == lateRoute })
}

// awaitReady waits for the workloads, or for only some.
func awaitReady(e env, objs objects, unstick bool, only func(object) bool) []plan.Step {
	step := plan.AwaitReady{Unstick: unstick}
	for _, o := range objs.manifest() {
		runs := model.RollsPods(o.ID) || model.Is(o.ID, model.ReplicaSet, model.Pod) || o.ID.Kind == "ReplicationController"
		if runs && !o.leftAlone() && (only == nil || only(o)) {
			step.IDs = append(step.IDs, o.ID)
		}
	}
	if len(step.IDs) == 0 || !waits(e, objs) {
		return nil
	}
	return []plan.Step{step}
}

func rolledOut(live *unstructured.Unstructured) bool {
	result, err := status.Compute(live)
	return err == nil && result.Status == status.CurrentStatus
}

// hookStage orders an event's hooks as Helm does: by weight, then name, then kind.
func hookStage(objs objects, event helm.HookEvent) plan.Stages {
	step := plan.RunHooks{Event: event}
	for _, o := range objs {
		if o.hook != nil && slices.Contains(o.hook.Events, event) && !o.leftAlone() {
			step.Hooks = append(step.Hooks, plan.Hook{Apply: plan.Apply{Write: o.write}, Spec: o.hook})
		}
	}
	slices.SortStableFunc(step.Hooks, func(a, b plan.Hook) int {
		return cmp.Or(cmp.Compare(a.Spec.Weight, b.Spec.Weight), cmp.Compare(a.Spec.Name, b.Spec.Name))
	})
	if len(step.Hooks) == 0 {
		return nil
	}
	return plan.Do("Running "+string(event)+" hooks", step)
}

// finalSteps replace the interim objects of some kinds.
func finalSteps(objs objects, kinds ...schema.GroupKind) (steps []plan.Step) {
	for _, o := range objs {
		if o.writes() && o.interim != nil && model.Is(o.ID, kinds...) {
			o.write.Replace = false
			steps = append(steps, plan.Apply{Write: o.write})
		}
	}
	return steps
}
