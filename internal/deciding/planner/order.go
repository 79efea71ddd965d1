package planner

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/crdchange"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// planOf starts the plan for an outline.
func planOf(e env, o outline) *plan.Plan {
	p := &plan.Plan{Catalog: o.catalog, Locks: locks(e)}
	for _, obj := range o.objects.manifest() {
		if obj.fate.is == unchanged {
			p.Unchanged++
		}
		if obj.change.Unchecked {
			p.Unchecked = append(p.Unchecked, obj.ID.Name)
		}
	}
	return p
}

// locks come in one order, so that two moves cannot wait for each other.
func locks(e env) (all []plan.Lock) {
	for _, h := range e.Both() {
		if h.Release.Name != "" {
			all = append(all, plan.Lock{Release: h.Stored(), Heads: h.Heads})
		}
	}
	slices.SortFunc(all, func(a, b plan.Lock) int { return model.CompareReleases(a.Release, b.Release) })
	return all
}

// revise lays out an apply or a rollback. One that changes nothing only waits, and tidies what a stopped run left.
func revise(e env, o outline, record *model.Record, events events, labels recordLabels) *plan.Plan {
	p := planOf(e, o)
	changing := changes(e, o, record)
	awaitResources, reportResources := resourceStages(e, o, changing)
	if !changing {
		p.Stages = append(plan.Do("", awaitUnready(e, o.objects)...), awaitResources...)
		p.Commit = append(tidyStages(e, e.Deployed.Version), reportResources...)
		return p
	}
	noteLeftTemplates(e, o.objects)
	labels.deployed = cmp.Or(e.Description, labels.deployed)
	o.objects = followHooks(e, o.objects, events.pre)
	p.Snapshot = takeSnapshot(e, o)
	record, save := saving(e, record, p.Snapshot)
	p.Record, p.Setup = fitRecord(e, record), setup(e, o)
	p.Stages = servedLate(slices.Concat(
		backupStage(e, plan.Backup{}, o.objects, o.pruning.deletions),
		save,
		openStages(e, p.Record, labels),
		clearStages(e, o.pruning, beforeHooks),
		crdStages(o.objects, e.Stopped()),
		plan.Do("Marking CRDs", markStaying(e, o.objects)...),
		copySecrets(o),
		hookStage(o.objects, events.pre),
		crdsAfterHooks(o.objects),
		withCarried(o, writeStages(e, o, awaitRevision(e, o.objects, p.Snapshot, events.post))),
		copyResources(o),
		awaitResources,
		hookStage(o.objects, events.post),
	))
	p.Commit = slices.Concat(
		finalCRDStages(o),
		plan.Do("Handing CRDs back", o.handBack...),
		pruneStages(e, o.pruning.at(atTheEnd), false),
		abandonedStages(o.pruning),
		plan.Do("Dropping the old release's subjects", finalSteps(o.objects, model.RoleBinding, model.ClusterRoleBinding)...),
		disownStage(e, p.Record),
		Forget(p.Record), // first, since nothing tells a later run of what a deployed revision has left
		plan.Do("", deployStep(o, p.Record, labels.deployed)),
		tidyStages(e, p.Record.Version),
		reportResources,
	)
	return p
}

// writeStages write all but the CRDs, with what is in their way removed, and wait for the workloads.
func writeStages(e env, o outline, wait []plan.Step) plan.Stages {
	return slices.Concat(clearStages(e, o.pruning, beforeObjects), builtInStages(o.objects), clearStages(e, o.pruning, beforeWait), waitStages(o.objects, wait))
}

// stepFor returns the step that brings an object to what the source says, or nil if it needs none.
func stepFor(o object, objs objects) plan.Step {
	switch {
	case model.Is(o.ID, model.CRD):
		return nil
	case sends(o) && o.replacement != nil && (o.write.Replace || o.write.Live == nil): // or else a stopped run has created it
		return replaceStep(o, objs)
	case sends(o):
		return o.step()
	case o.afterHooks:
		return plan.Reconcile{Apply: o.step()}
	}
	return nil
}

// waitStages wait for the workloads, and write what needs them.
func waitStages(objs objects, wait []plan.Step) plan.Stages {
	var custom, late, orphans, converted []plan.Step
	for _, o := range objs.manifest() {
		if o.replacement != nil {
			orphans = append(orphans, plan.DeleteOrphans{Workload: o.ID})
		}
		if o.writes() && o.change.Route == crdchange.ByNewWebhook {
			converted = append(converted, plan.AwaitConversion{Kind: o.change.Kind().WithVersion(o.change.Target)})
		}
		if step := stepFor(o, objs); step != nil && o.late {
			late = append(late, step)
		} else if step != nil && model.Custom(o.ID) {
			custom = append(custom, step)
		}
	}
	title := "Waiting for workloads"
	if len(custom) > 0 && len(wait) > 0 {
		title = "Applying custom resources and waiting for workloads"
	} else if len(custom) > 0 {
		title = "Applying custom resources"
	}
	s := plan.Do(title, append(wait, custom...)...)
	if len(wait) > 0 {
		s[0].Barrier = true // what follows deletes what those workloads replace
	}
	return slices.Concat(s, plan.Do("Switching to the new pods", late...), plan.Do("Removing the replaced pods", orphans...), plan.Do("Trying the new conversion webhook", converted...))
}

// sends reports whether an object needs a step. One that is unchanged does if
// its field managers would make Helm 4's next upgrade conflict.
func sends(o object) bool {
	return o.writes() || !o.leftAlone() && !o.write.Merge && o.dryRun != nil && o.dryRun.Err() == nil && fields.TakeOver(o.write).Needed
}

// finalSteps replace the interim objects of some kinds.
func finalSteps(objs objects, kinds ...schema.GroupKind) (steps []plan.Step) {
	for _, o := range objs {
		if o.writes() && o.interim != nil && model.Is(o.ID, kinds...) {
			o.write.Replace = false
			steps = append(steps, plan.Apply{Write: o.write, AfterHooks: o.afterHooks})
		}
	}
	return steps
}
