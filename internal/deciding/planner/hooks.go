package planner

import (
	"cmp"
	"fmt"
	"slices"

	helm "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// events are the hook events before and after the release's objects.
type events struct{ pre, post helm.HookEvent }

func hookEvents(in Input, pre, post helm.HookEvent) events {
	if in.NoHooks || in.Scope == OnlyCRDs {
		return events{}
	}
	return events{pre, post}
}

func deployEvents(in Input) events {
	if in.Install {
		return hookEvents(in, helm.HookPreInstall, helm.HookPostInstall)
	}
	return hookEvents(in, helm.HookPreUpgrade, helm.HookPostUpgrade)
}

func hooksOf(e env, events events) (objs objects) {
	for _, h := range e.Source.Hooks {
		if !model.Is(h.ID, model.CRD) && (slices.Contains(h.Spec.Events, events.pre) || slices.Contains(h.Spec.Events, events.post)) {
			objs = append(objs, object{Object: h.Object, hook: h.Spec})
		}
	}
	return objs.each(func(o *object) {
		o.afterOthers = !o.runsAt(events.pre) || slices.ContainsFunc(objs, func(other object) bool {
			return other.runsAt(events.pre) && model.Is(other.ID, model.Job, model.Pod) && compareHooks(other.hook, o.hook) < 0
		})
	})
}

func (o object) runsAt(event helm.HookEvent) bool {
	return o.hook != nil && slices.Contains(o.hook.Events, event) && !o.leftAlone()
}

func compareHooks(a, b *helm.Hook) int {
	return cmp.Or(cmp.Compare(a.Weight, b.Weight), cmp.Compare(a.Name, b.Name))
}

// hookStage orders an event's hooks as Helm does: by weight, then name, then kind.
func hookStage(objs objects, event helm.HookEvent) plan.Stages {
	step := plan.RunHooks{Event: event}
	for _, o := range objs {
		if o.runsAt(event) {
			step.Hooks = append(step.Hooks, plan.Hook{Apply: plan.Apply{Write: o.write, AwaitsKind: o.coming}, Spec: o.hook})
		}
	}
	slices.SortStableFunc(step.Hooks, func(a, b plan.Hook) int { return compareHooks(a.Spec, b.Spec) })
	if len(step.Hooks) == 0 {
		return nil
	}
	return plan.Do("Running "+string(event)+" hooks", step)
}

// followHooks has every object looked at again after the pre-hooks, and lets what narrows a CRD wait for them.
func followHooks(e env, objs objects, pre helm.HookEvent) objects {
	if !slices.ContainsFunc(objs, func(o object) bool { return o.runsAt(pre) }) {
		return objs
	}
	return objs.each(func(o *object) {
		if o.hook != nil || o.leftAlone() {
			return
		}
		if c := &o.change; o.writes() && c.Differs && c.Narrows(o.first().Object) {
			c.deferred = true
			c.widened = e.assessor().Widened(c.Change, o.write)
		}
		o.afterHooks = !o.OutsideManifest || o.change.deferred // Helm leaves those of crds/ as a hook leaves them
	})
}

// runnable leaves out the stored hooks whose kind is gone, or goes before their turn.
func runnable(e env, hooks objects, post helm.HookEvent, purged []schema.GroupKind) objects {
	return hooks.where(func(o object) bool {
		kind := o.Body.GroupVersionKind()
		gone := !e.Catalog.Serves(kind) && e.Catalog.GroupError(kind.Group) == nil || o.runsAt(post) && model.Is(o.ID, purged...)
		if gone {
			e.Add(check.APIVersion.Warn(o.ID, fmt.Sprintf("The hook does not run, since %s is not served in %s at its turn.", kind.Kind, kind.GroupVersion()), ""))
		}
		return !gone
	})
}
