package planner

import (
	"cmp"
	"fmt"
	"slices"

	helm "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/backups"
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/crdchange"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/move"
	"github.com/refit-k8s/refit/internal/deciding/order"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/owner"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/ready"
)

// Prepare plans only what Helm cannot do of an install or an upgrade.
func Prepare(in pass.Input) *plan.Plan {
	helmCreates := !in.CreateNamespace
	in.CreateNamespace = true // if refit does not, Helm may
	return backups.Deploying(in, "prepare", func(e pass.Env) *plan.Plan {
		o := deploy(e, deployEvents(in))
		record := compose(e, o, in.OutOfScope)
		checkHelm(e, o, record, e.Findings())
		return preparation(e, o, record, helmCreates)
	})
}

// preparation narrows an outline to what Helm cannot do. It writes no revision,
// so nothing is undone: every stage is one to resume.
func preparation(e pass.Env, o outline.Outline, record *model.Record, helmCreatesNamespace bool) *plan.Plan {
	var marks, managers []plan.Step
	var jobs []plan.Deletion
	var overwritten plan.Backup // by Helm, where the user has allowed that
	steps := order.Arrange(e, o, true)
	all := o.Objects.Manifest()
	steps.Objects = all.Decide(func(o outline.Object) outline.Decision {
		if o.Conflict(e.Known()) != nil {
			overwritten.Objects = append(overwritten.Objects, o.ID)
		}
		switch place := steps.Place(o); {
		case o.LeftAlone(), o.IsCRD(), o.Restores != nil:
		case place.Replaced:
			o.Write.Object = withPodsOf(o.Write.Object, cmp.Or(o.Live, o.Write.Previous))
		case o.Write.Replace && model.Is(o.ID, model.Job): // created now, it would run ahead of the hooks and what it needs
			jobs = append(jobs, plan.Deletion{Live: o.Live, Detail: o.Reason})
			o.Fate = outline.Skipped
		case o.Write.Replace, o.Is(outline.Create) && boundAnew(all, o):
		case place.Follows:
			o.Write.Object = withSelector(o.Live, o.Write.Object)
		default: // Helm can write it
			marks = append(marks, markStep(e, o)...)
			managers = append(managers, managerStep(e, o)...)
			o.Fate = outline.Skipped
		}
		return o.Decision
	})
	p := planOf(e, steps.Outline)
	copySecrets, copyResources := move.Copies(o)
	// Helm prunes only after it has written the rest, which is soon enough for pods.
	_, inTheWay := outline.Split(append(o.Pruning.At(outline.BeforeHooks), o.Pruning.At(outline.BeforeObjects)...), ready.Workload)
	p.Commit = backups.Stage(e, overwritten, steps.Objects, append(inTheWay, jobs...))
	if e.IsPending() {
		p.Commit = append(p.Commit, order.Close(e.Latest, plan.ClosePending(e.Latest))...)
	}
	p.Commit = slices.Concat(p.Commit, order.Prune(e, inTheWay, true), order.Disown(e, record),
		copySecrets, steps.CRDs(false), steps.FinalCRDs(), copyResources,
		plan.Do("Marking objects", append(marks, keepSteps(e, o.Pruning)...)...),
		plan.Do("Taking over fields", managers...),
		order.Delete("Deleting Jobs", jobs),
		plan.Do("Handing CRDs back", o.HandBack...),
		steps.BuiltIn(), steps.Waits(steps.AwaitRevision(nil, "")))
	if namespace := steps.Setup(); namespace != nil && helmCreatesNamespace {
		p.Locks[0].NoLease = true
		if len(o.Copies) > 0 {
			e.Add(check.NamespaceMissing.Block(model.NamespaceID(e.Release.Namespace), "The namespace does not exist, and Secrets must be copied into it.", "{option}.", check.CreateNamespace))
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
func boundAnew(objs outline.Objects, role outline.Object) bool {
	return slices.ContainsFunc(objs, func(o outline.Object) bool {
		return o.Write.Replace && model.Text(o.Body.Object, "roleRef", "kind") == role.ID.Kind && model.Text(o.Body.Object, "roleRef", "name") == role.ID.Name
	})
}

// markStep lets Helm adopt an object, and leaves its content to Helm.
func markStep(e pass.Env, o outline.Object) []plan.Step {
	if live := o.Live; live == nil || owner.HasMarks(live, e.Release) {
		return nil
	}
	return []plan.Step{plan.Patch{ID: o.ID, Live: o.Live, Patch: owner.MarkPatch(e.Release), Action: plan.Adopts, Detail: o.Reason}}
}

// managerStep saves Helm 4's server-side apply the conflicts that refit's own avoids.
func managerStep(e pass.Env, o outline.Object) []plan.Step {
	step := plan.TakeOver{Apply: plan.Apply{Write: o.Write}}
	if !o.Writes() || o.Live == nil || !helmAppliesOnServer(e) || !o.Is(outline.Adopt) && !fields.TakeOver(o.Write).Needed {
		return nil
	}
	if !o.Is(outline.Adopt) {
		step.Action = plan.Updates
		step.Detail = "field managers only"
	}
	return []plan.Step{step}
}

// helmAppliesOnServer reports whether Helm 4 would, going by the last revision.
func helmAppliesOnServer(e pass.Env) bool {
	latest := e.Latest
	return latest == nil || latest.ApplyMethod == string(helm.ApplyMethodServerSideApply)
}

// keepSteps mark what leaves the release and holds data, since Helm's upgrade would delete it.
func keepSteps(e pass.Env, pruning outline.Pruning) (steps []plan.Step) {
	var ids []model.ObjectID
	for _, r := range pruning.Removals {
		if r.Lasting {
			ids = append(ids, r.ID)
		}
	}
	live := e.Ask.Get(ids...)
	for _, id := range ids {
		e.Unreadable(id, live[id].Err())
		if live[id].Value != nil && !manifest.Keeps(live[id].Value) {
			steps = append(steps, plan.Patch{ID: id, Live: live[id].Value, Patch: manifest.KeepPatch(), Action: plan.Updates, Detail: "marked keep"})
		}
	}
	return steps
}

// checkHelm says what will still stop Helm, or make it lose something.
func checkHelm(e pass.Env, planned outline.Outline, record *model.Record, found []model.Finding) {
	const useApply = "use `refit apply` for this upgrade."
	for _, o := range planned.Objects.Manifest() {
		switch {
		case !o.Recorded() && o.OutsideManifest:
			e.Add(check.HelmCannot.Warn(o.ID, "A first install by Helm 4 applies crds/ over the owner's copy.", "pass --skip-crds to Helm."))
		case o.Is(outline.Shared):
			e.Add(check.HelmCannot.Block(o.ID, "Helm cannot share a CRD, and this one stays with its owner.", "turn the chart's CRDs off, or {option} to take it.", check.OwnedElsewhere.Allow()))
		case o.Is(outline.StaysLive):
			e.Add(check.HelmCannot.Block(o.ID, "Helm would put the older CRD back.", useApply))
		case o.Change.Route == crdchange.ByNewWebhook:
			e.Add(check.HelmCannot.Block(o.ID, "Its objects can be migrated only while the new webhook runs, and Helm would drop the old version first.", useApply))
		}
	}
	if unkept := keepAdded(planned.Objects); len(unkept) > 0 {
		e.Add(check.KeepAdded.Warn(pass.Whole, "The chart renders no "+manifest.Policy+": keep for "+model.FewPaths(unkept)+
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
			if gvk := o.Body.GroupVersionKind(); !planned.NextCatalog.Serves(gvk) {
				e.Add(check.HelmCannot.Block(o.ID, fmt.Sprintf("The stored manifest has it as %s, which is not served, so Helm cannot read the release.", gvk.GroupVersion()), useApply))
			}
		}
	}
	if _, fits := withManifest(e, record); !fits {
		e.Add(check.HelmCannot.Block(pass.Whole, "Helm's release record would pass 1 MiB.", useApply))
	}
}
