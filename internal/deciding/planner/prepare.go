package planner

import (
	"cmp"
	"fmt"
	"slices"

	"helm.sh/helm/v4/pkg/release/common"
	helm "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/release"
)

// orderPreparation narrows a full plan to what Helm cannot do. It writes no
// revision, so nothing is undone: every stage is one to resume.
func (d *Draft) orderPreparation(p *model.Plan) {
	d.checkHelm()
	taken := d.compose(false)
	var marks, managers []model.Step
	var jobs []*unstructured.Unstructured
	for _, it := range d.items {
		switch {
		case it.idle, it.change != nil:
		case it.succession != nil:
			it.step.Object = withPodsOf(it.step.Object, cmp.Or(it.step.Live, it.step.Previous))
		case it.step.Replace && model.Is(it.ID, model.Job):
			// Creating it is Helm's, since it would run ahead of the hooks and what it needs.
			d.besides = append(d.besides, model.Change{Action: "delete", Object: it.ID, Detail: it.detail})
			jobs = append(jobs, it.step.Live)
			it.idle = true
		case it.step.Replace, it.action == create && d.boundAnew(it):
		case it.follows:
			it.step.Object = withSelector(it.step.Live, it.step.Object)
		default:
			marks, managers = append(marks, d.markStep(it)...), append(managers, d.managerStep(it)...)
			it.idle = true
		}
	}
	marks = append(marks, d.keepSteps()...)
	d.removals, d.hooks = nil, nil

	var s model.Stages
	if step, needed := d.backupStep(); needed {
		s.Add("Backing up", step)
	}
	if latest := d.in.History.Latest(); latest != nil && latest.Info.Status.IsPending() {
		s.Add("", closePending(latest))
	}
	s.Add("Updating former owners' records", disownSteps(taken)...)
	s = slices.Concat(s, d.crdStages(), d.finalCRDStages())
	s.Add("Marking objects", marks...)
	s.Add("Taking over fields", managers...)
	s.Add("Deleting Jobs", deleteStep(false, jobs...)...)
	p.Commit = slices.Concat(s, d.objectStages())
	p.Writes = len(p.Commit) > 0
	if d.missing(d.release.Namespace) && p.Writes {
		if p.NoLease = !d.in.CreateNamespace; d.in.CreateNamespace {
			p.Setup = d.setupStages()
		}
	}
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
	return release.Mark(out, release.Marked(want))
}

// boundAnew reports whether a replaced binding needs this role.
func (d *Draft) boundAnew(role *item) bool {
	return slices.ContainsFunc(d.items, func(it *item) bool {
		return it.step.Replace && model.Text(it.Body.Object, "roleRef", "kind") == role.ID.Kind && model.Text(it.Body.Object, "roleRef", "name") == role.ID.Name
	})
}

// markStep lets Helm adopt an object, and leaves its content to Helm.
func (d *Draft) markStep(it *item) []model.Step {
	live := it.step.Live
	if live == nil || release.Marked(live) == d.release && live.GetLabels()["app.kubernetes.io/managed-by"] == "Helm" {
		return nil
	}
	d.besides = append(d.besides, model.Change{Action: adopt, Object: it.ID, Detail: it.detail})
	return []model.Step{model.Patch{ID: it.ID, Patch: release.MarkPatch(d.release)}}
}

// managerStep spares Helm 4's server-side apply the conflicts that refit's own avoids.
func (d *Draft) managerStep(it *item) []model.Step {
	if !it.writes() || it.step.Live == nil || !d.helmAppliesOnServer() || it.action != adopt && !fields.TakeOver(it.step).Needed {
		return nil
	}
	if it.action != adopt {
		d.besides = append(d.besides, model.Change{Action: update, Object: it.ID, Detail: "field managers only"})
	}
	return []model.Step{model.TakeOver{Write: it.step}}
}

// helmAppliesOnServer reports whether Helm 4 would, going by the last revision.
func (d *Draft) helmAppliesOnServer() bool {
	latest := d.in.History.Latest()
	return latest == nil || latest.ApplyMethod == string(helm.ApplyMethodServerSideApply)
}

// keepSteps mark what leaves the release and holds data, since Helm's upgrade would delete it.
func (d *Draft) keepSteps() []model.Step {
	var steps []model.Step
	for _, r := range d.removals {
		seen := d.seen.Objects[r.id]
		if r.lasting && seen.Err != nil {
			d.unreadable(r.id, seen.Err)
		}
		if r.lasting && seen.Object != nil && !manifest.Keeps(seen.Object) {
			d.besides = append(d.besides, model.Change{Action: update, Object: r.id, Detail: "marked keep"})
			steps = append(steps, model.Patch{ID: r.id, Patch: manifest.KeepPatch()})
		}
	}
	return steps
}

// checkHelm says what will still stop Helm, or make it lose something.
func (d *Draft) checkHelm() {
	const useApply = "use `refit apply` for this upgrade."
	var unkept []model.ObjectID
	for _, it := range d.items {
		if it.KeepAdded && !it.OutsideManifest {
			unkept = append(unkept, it.ID)
		}
		switch {
		case it.unlisted && it.step.Live != nil && !it.OutsideManifest && (it.change == nil || !it.change.stays):
			d.add(check.HelmCannot.Block(it.ID, "Helm cannot share a CRD, and this one stays with its owner.", "turn the chart's CRDs off, or pass --take-ownership."))
		case it.unlisted && it.OutsideManifest:
			d.add(check.HelmCannot.Warn(it.ID, "A first install by Helm 4 applies crds/ over the owner's copy.", "pass --skip-crds to Helm."))
		case it.change != nil && it.change.stays:
			d.add(check.HelmCannot.Block(it.ID, "Helm would put the older CRD back.", useApply))
		case it.change != nil && it.change.route == lateRoute:
			d.add(check.HelmCannot.Block(it.ID, "Its objects can be migrated only while the new webhook runs, and Helm would drop the old version first.", useApply))
		}
	}
	if len(unkept) > 0 {
		d.add(check.KeepAdded.Warn(whole, "The chart renders no "+manifest.Policy+": keep for "+model.FewPaths(unkept)+
			". refit marks the live CRDs, but `helm uninstall` goes by its own manifest and would delete them.",
			"turn on the chart's keep value if it has one, or uninstall with refit."))
	}
	for _, f := range d.findings {
		switch f.Check {
		case check.CRDConverted.Name, check.CELUnsupported.Name:
			d.add(check.HelmCannot.Block(f.Object, "Helm would send the CRD as the chart has it, which this server refuses.", useApply))
		case check.CRDFitted.Name, check.FieldConflict.Name, check.UnknownField.Name, check.Duplicate.Name:
			if d.helmAppliesOnServer() {
				d.add(check.HelmCannot.Warn(f.Object, "Helm 4 applies on the server, and may fail on what "+f.Check+" reports.", "pass --server-side=false to Helm 4, or "+useApply))
			}
		}
	}
	if base := d.in.History.Base(); base != nil {
		for _, o := range base.Objects {
			if gvk := o.Body.GroupVersionKind(); !d.catalog.Serves(gvk) {
				d.add(check.HelmCannot.Block(o.ID, fmt.Sprintf("The stored manifest has it as %s, which is not served, so Helm cannot read the release.", gvk.GroupVersion()), useApply))
			}
		}
	}
	r := d.compose(false)
	if r.Manifest = manifest.Join(r.Objects); !d.in.Storage.Empty() && !release.Fits(r) {
		d.add(check.HelmCannot.Block(whole, "Helm's release record would pass 1 MiB.", useApply))
	}
}

func closePending(latest *model.Record) model.CloseRecord {
	return model.CloseRecord{Release: latest.ID(), Revision: latest.Version, Status: common.StatusFailed, Description: "Left pending; closed by refit"}
}
