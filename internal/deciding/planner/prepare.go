package planner

import (
	"cmp"
	"fmt"
	"slices"

	helm "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/crdchange"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/owner"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/ready"
)

// preparation narrows an outline to what Helm cannot do. It writes no revision,
// so nothing is undone: every stage is one to resume.
func preparation(e env, o outline, record *model.Record, helmCreatesNamespace bool) *plan.Plan {
	var marks, managers []plan.Step
	var jobs []plan.Deletion
	var overwritten plan.Backup // by Helm, where the user has allowed that
	all := o.objects.manifest()
	for _, secret := range all.where(func(o object) bool { return conflictOf(e, o) != nil }) {
		overwritten.Objects = append(overwritten.Objects, secret.ID)
	}
	o.objects = all.each(func(o *object) {
		switch {
		case o.leftAlone(), o.isCRD(), o.restores != nil:
		case o.replacement != nil:
			o.write.Object = withPodsOf(o.write.Object, cmp.Or(o.write.Live, o.write.Previous))
		case o.write.Replace && model.Is(o.ID, model.Job):
			jobs = append(jobs, plan.Deletion{Live: o.write.Live, Detail: o.fate.reason})
			o.decide(passed, "created now, it would run ahead of the hooks and what it needs")
		case o.write.Replace, o.fate.is == create && boundAnew(all, *o):
		case o.follows:
			o.write.Object = withSelector(o.write.Live, o.write.Object)
		default:
			marks, managers = append(marks, markStep(e, *o)...), append(managers, managerStep(e, *o)...)
			o.decide(passed, "Helm can write it")
		}
	})
	p := planOf(e, o)
	// Helm prunes only after it has written the rest, which is soon enough for pods.
	_, inTheWay := split(append(o.pruning.at(beforeHooks), o.pruning.at(beforeObjects)...), ready.Workload)
	p.Commit = backupStage(e, overwritten, o.objects, append(inTheWay, jobs...))
	if e.IsPending() {
		p.Commit = append(p.Commit, Close(e.Latest, plan.ClosePending(e.Latest))...)
	}
	p.Commit = slices.Concat(p.Commit, pruneStages(e, inTheWay, true), disownStage(e, record),
		copySecrets(o), crdStages(o.objects, false), finalCRDStages(o), copyResources(o),
		plan.Do("Marking objects", append(marks, keepSteps(e, o.pruning)...)...),
		plan.Do("Taking over fields", managers...),
		deleteStage("Deleting Jobs", jobs),
		plan.Do("Handing CRDs back", o.handBack...),
		builtInStages(o.objects), waitStages(o.objects, awaitRevision(e, o.objects, nil, "")))
	if namespace := setup(e, o); namespace != nil && helmCreatesNamespace {
		if p.Locks[0].NoLease = true; len(o.copies) > 0 {
			e.Add(check.NamespaceMissing.Block(namespaceID(e.Release.Namespace), "The namespace does not exist, and Secrets must be copied into it.", "{option}.", check.CreateNamespace))
		}
	} else if p.Writes() {
		p.Setup = namespace
	}
	return p
}

// withPodsOf returns a workload whose pods, but for their labels, are still those of running.
func withPodsOf(workload, running *unstructured.Unstructured) *unstructured.Unstructured {
	if running == nil {
		return workload
	}
	template, _, _ := unstructured.NestedMap(fields.Applied(running).Object, "spec", "template")
	out := workload.DeepCopy()
	_ = unstructured.SetNestedMap(out.Object, template, "spec", "template") // the server has accepted both workloads
	_ = unstructured.SetNestedStringMap(out.Object, model.PodLabels(workload), "spec", "template", "metadata", "labels")
	return out
}

// withSelector returns a live Service, as it was applied, with the selector and the marks of want.
func withSelector(live, want *unstructured.Unstructured) *unstructured.Unstructured {
	out := &unstructured.Unstructured{Object: fields.Content(fields.Applied(live))}
	_ = unstructured.SetNestedStringMap(out.Object, model.ServiceSelector(want), "spec", "selector") // a Service has a spec
	return owner.Mark(out, owner.Of(want, nil).Release)
}

// boundAnew reports whether a replaced binding needs this role.
func boundAnew(objs objects, role object) bool {
	return slices.ContainsFunc(objs, func(o object) bool {
		return o.write.Replace && model.Text(o.Body.Object, "roleRef", "kind") == role.ID.Kind && model.Text(o.Body.Object, "roleRef", "name") == role.ID.Name
	})
}

// markStep lets Helm adopt an object, and leaves its content to Helm.
func markStep(e env, o object) []plan.Step {
	if live := o.write.Live; live == nil || owner.HasMarks(live, e.Release) {
		return nil
	}
	return []plan.Step{plan.Patch{ID: o.ID, Live: o.write.Live, Patch: owner.MarkPatch(e.Release), Action: plan.Adopts, Detail: o.fate.reason}}
}

// managerStep saves Helm 4's server-side apply the conflicts that refit's own avoids.
func managerStep(e env, o object) []plan.Step {
	step := plan.TakeOver{Apply: plan.Apply{Write: o.write}}
	if !o.writes() || o.write.Live == nil || !helmAppliesOnServer(e) || o.fate.is != adopt && !fields.TakeOver(o.write).Needed {
		return nil
	}
	if o.fate.is != adopt {
		step.Action, step.Detail = plan.Updates, "field managers only"
	}
	return []plan.Step{step}
}

// helmAppliesOnServer reports whether Helm 4 would, going by the last revision.
func helmAppliesOnServer(e env) bool {
	latest := e.Latest
	return latest == nil || latest.ApplyMethod == string(helm.ApplyMethodServerSideApply)
}

// keepSteps mark what leaves the release and holds data, since Helm's upgrade would delete it.
func keepSteps(e env, pruning pruning) (steps []plan.Step) {
	var ids []model.ObjectID
	for _, r := range pruning.removals {
		if r.lasting {
			ids = append(ids, r.id)
		}
	}
	live := e.Ask.Get(ids...)
	for _, id := range ids {
		if e.Unreadable(id, live[id].Err()); live[id].Value != nil && !manifest.Keeps(live[id].Value) {
			steps = append(steps, plan.Patch{ID: id, Live: live[id].Value, Patch: manifest.KeepPatch(), Action: plan.Updates, Detail: "marked keep"})
		}
	}
	return steps
}

// checkHelm says what will still stop Helm, or make it lose something.
func checkHelm(e env, outline outline, record *model.Record, found []model.Finding) {
	const useApply = "use `refit apply` for this upgrade."
	for _, o := range outline.objects.manifest() {
		switch {
		case !o.recorded() && o.OutsideManifest:
			e.Add(check.HelmCannot.Warn(o.ID, "A first install by Helm 4 applies crds/ over the owner's copy.", "pass --skip-crds to Helm."))
		case o.fate.is == shared:
			e.Add(check.HelmCannot.Block(o.ID, "Helm cannot share a CRD, and this one stays with its owner.", "turn the chart's CRDs off, or {option} to take it.", check.OwnedElsewhere.Allow()))
		case o.fate.is == staysLive:
			e.Add(check.HelmCannot.Block(o.ID, "Helm would put the older CRD back.", useApply))
		case o.change.Route == crdchange.ByNewWebhook:
			e.Add(check.HelmCannot.Block(o.ID, "Its objects can be migrated only while the new webhook runs, and Helm would drop the old version first.", useApply))
		}
	}
	if unkept := keepAdded(outline.objects); len(unkept) > 0 {
		e.Add(check.KeepAdded.Warn(whole, "The chart renders no "+manifest.Policy+": keep for "+model.FewPaths(unkept)+
			". refit marks the live CRDs, but `helm uninstall` goes by its own manifest and would delete them.",
			"turn on the chart's keep value if it has one, or uninstall with refit."))
	}
	for _, f := range found {
		switch f.Check {
		case check.CRDConverted.Name, check.CELUnsupported.Name:
			e.Add(check.HelmCannot.Block(f.Object, "Helm would send the CRD as the chart has it, which this server refuses.", useApply))
		case check.CRDFitted.Name, check.FieldConflict.Name, check.UnknownField.Name, check.Duplicate.Name:
			if helmAppliesOnServer(e) {
				e.Add(check.HelmCannot.Warn(f.Object, "Helm 4 applies on the server, and may fail on what "+f.Check+" reports.", "pass --server-side=false to Helm 4, or "+useApply))
			}
		}
	}
	if base := e.Base; base != nil {
		for _, o := range base.Objects {
			if gvk := o.Body.GroupVersionKind(); !outline.catalog.Serves(gvk) {
				e.Add(check.HelmCannot.Block(o.ID, fmt.Sprintf("The stored manifest has it as %s, which is not served, so Helm cannot read the release.", gvk.GroupVersion()), useApply))
			}
		}
	}
	if _, fits := withManifest(e, record); !fits {
		e.Add(check.HelmCannot.Block(whole, "Helm's release record would pass 1 MiB.", useApply))
	}
}
