// Package order says when each change of an outline happens, and lays out the stages of a plan.
package order

import (
	"cmp"
	"maps"
	"slices"

	helm "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/crdchange"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// Order gives each change of an outline its place in the run, and lays out the stages.
type Order struct {
	pass.Env
	outline.Outline
	places map[model.ObjectID]Place // of the manifest's objects
}

// Place is when an object is written, where its kind does not say it all.
type Place struct {
	// Late objects are written once the workloads are ready.
	Late bool
	// AfterHooks marks an object before which a hook runs.
	AfterHooks bool
	// Deferred says that a CRD is narrowed only after the hooks. Widened, unless it is nil, stands until then.
	Deferred bool
	Widened  *unstructured.Unstructured
	// Replaced marks a workload that takes over from pods that it does not own, and Follows a Service in front of those.
	Replaced, Follows bool
	// Beside starts the new pods beside the old. Services are switched inside the replacement.
	Beside   bool
	Services []model.ObjectID
}

// Place returns that of an object. Hooks have only their events.
func (r Order) Place(o outline.Object) Place {
	if o.Hook != nil {
		return Place{}
	}
	return r.places[o.ID]
}

func (r Order) update(id model.ObjectID, change func(*Place)) {
	place := r.places[id]
	change(&place)
	r.places[id] = place
}

// FollowHooks has every object looked at again after an event's hooks, and lets what narrows a CRD wait for them.
func (r Order) FollowHooks(event helm.HookEvent) Order {
	if !r.Objects.RunAt(event) {
		return r
	}
	r.places = maps.Clone(r.places)
	for _, o := range r.Objects.Manifest().Active() {
		r.update(o.ID, func(p *Place) {
			p.Deferred = o.Writes() && o.Change.Differs && o.Change.Narrows(o.First().Object)
			if p.Deferred {
				p.Widened = r.Assessor().Widened(o.Change, o.Write)
			}
			p.AfterHooks = !o.OutsideManifest || p.Deferred // Helm leaves those of crds/ as a hook leaves them
		})
	}
	return r
}

// Hooks orders an event's hooks as Helm does: by weight, then name, then kind.
func (r Order) Hooks(event helm.HookEvent) plan.Stages {
	step := plan.RunHooks{Event: event}
	for _, o := range r.Objects {
		if o.RunsAt(event) {
			step.Hooks = append(step.Hooks, plan.Hook{Apply: plan.Apply{Write: o.Write, AwaitsKind: o.Coming}, Spec: o.Hook})
		}
	}
	slices.SortStableFunc(step.Hooks, func(a, b plan.Hook) int { return CompareHooks(a.Spec, b.Spec) })
	if len(step.Hooks) == 0 {
		return nil
	}
	return plan.Do("Running "+string(event)+" hooks", step)
}

// CompareHooks is Helm's order of hooks, but for their kinds.
func CompareHooks(a, b *helm.Hook) int {
	return cmp.Or(cmp.Compare(a.Weight, b.Weight), cmp.Compare(a.Name, b.Name))
}

// Writes write all but the CRDs, with what is in their way removed, and wait for the workloads.
func (r Order) Writes(wait []plan.Step) plan.Stages {
	return slices.Concat(r.Clear(outline.BeforeObjects), r.BuiltIn(), r.Clear(outline.BeforeWait), r.Waits(wait))
}

// Clear deletes what is in the way at one turn, and waits until it is gone.
func (r Order) Clear(at outline.Turn) plan.Stages { return Prune(r.Env, r.Pruning.At(at), true) }

func (r Order) apply(o outline.Object) plan.Apply {
	step := o.Step()
	step.AfterHooks = r.Place(o).AfterHooks
	return step
}

// stepFor returns the step that brings an object to what the source says, or nil if it needs none.
func (r Order) stepFor(o outline.Object) plan.Step {
	switch place := r.Place(o); {
	case model.Is(o.ID, model.CRD):
		return nil
	case o.Sends() && place.Replaced && (o.Write.Replace || o.Live == nil): // or else a stopped run has created it
		step := plan.ReplaceWorkload{Apply: r.apply(o), Beside: place.Beside, Drain: Recreates(o.Write.Object)}
		for _, id := range place.Services {
			step.Services = append(step.Services, plan.Apply{Write: r.Objects.Find(id).Write})
		}
		return step
	case o.Sends():
		return r.apply(o)
	case place.AfterHooks:
		return plan.Reconcile{Apply: r.apply(o)}
	}
	return nil
}

// Waits wait for the workloads, and write what needs them.
func (r Order) Waits(wait []plan.Step) plan.Stages {
	var custom, late, orphans, converted []plan.Step
	for _, o := range r.Objects.Manifest() {
		if r.Place(o).Replaced {
			orphans = append(orphans, plan.DeleteOrphans{Workload: o.ID})
		}
		if o.Writes() && o.Change.Route == crdchange.ByNewWebhook {
			converted = append(converted, plan.AwaitConversion{Kind: o.Change.Kind().WithVersion(o.Change.Target)})
		}
		if step := r.stepFor(o); step != nil && r.Place(o).Late {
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

// Final returns the steps that replace the interim objects of some kinds.
func (r Order) Final(kinds ...schema.GroupKind) (steps []plan.Step) {
	for _, o := range r.Objects {
		if o.Writes() && o.Interim != nil && model.Is(o.ID, kinds...) {
			o.Write.Replace = false
			o.Write.Object = o.Change.Final(o.Write.Object)
			steps = append(steps, plan.Apply{Write: o.Write, AfterHooks: r.Place(o).AfterHooks})
		}
	}
	return steps
}

// Setup creates the release's namespace if it is absent, as the source has it or else as Helm does.
func (r Order) Setup() plan.Stages {
	id := model.NamespaceID(r.Release.Namespace)
	if !r.Live.Absent(id) {
		return nil
	}
	step := plan.Create(model.NewNamespace(id.Name), "")
	step.Object.SetLabels(map[string]string{"name": id.Name})
	if i := slices.IndexFunc(r.Objects, func(o outline.Object) bool { return o.ID == id }); i >= 0 {
		step = plan.Apply{Write: r.Objects[i].Write} // it is listed where it is applied again
	}
	return plan.Do("Creating namespace "+id.Name, step)
}
