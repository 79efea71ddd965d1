package planner

import (
	"fmt"
	"maps"
	"slices"

	helm "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/order"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/pass"
)

// events are the hook events before and after the release's objects.
type events struct{ pre, post helm.HookEvent }

func hookEvents(in pass.Input, pre, post helm.HookEvent) events {
	if in.NoHooks || in.Scope == pass.OnlyCRDs {
		return events{}
	}
	return events{pre, post}
}

func deployEvents(in pass.Input) events {
	if in.Install {
		return hookEvents(in, helm.HookPreInstall, helm.HookPostInstall)
	}
	return hookEvents(in, helm.HookPreUpgrade, helm.HookPostUpgrade)
}

func hooksOf(e pass.Env, events events) (objs outline.Objects) {
	for _, h := range e.Source.Hooks {
		if !model.Is(h.ID, model.CRD) && (slices.Contains(h.Spec.Events, events.pre) || slices.Contains(h.Spec.Events, events.post)) {
			objs = append(objs, outline.Object{Input: outline.Input{Object: h.Object, Hook: h.Spec}})
		}
	}
	for i, o := range objs {
		objs[i].AfterOthers = !o.RunsAt(events.pre) || slices.ContainsFunc(objs, func(other outline.Object) bool {
			return other.RunsAt(events.pre) && model.Is(other.ID, model.Job, model.Pod) && order.CompareHooks(other.Hook, o.Hook) < 0
		})
	}
	return objs
}

// runnable leaves out the stored hooks whose kind is gone, or goes before their turn.
func runnable(e pass.Env, hooks outline.Objects, post helm.HookEvent, purged []schema.GroupKind) outline.Objects {
	return hooks.Where(func(o outline.Object) bool {
		kind := o.Body.GroupVersionKind()
		gone := !e.Catalog.Serves(kind) && e.Catalog.GroupError(kind.Group) == nil || o.RunsAt(post) && model.Is(o.ID, purged...)
		if gone {
			e.Add(check.APIVersion.Warn(o.ID, fmt.Sprintf("The hook does not run, since %s is not served in %s at its turn.", kind.Kind, kind.GroupVersion()), ""))
		}
		return !gone
	})
}

// findHookDependents looks at the custom resources that are deleted so that their hooks run again.
func findHookDependents(e pass.Env, objs outline.Objects) outline.Objects {
	roots := map[types.UID]model.ObjectID{}
	for _, o := range objs {
		if o.Hook != nil && o.Live != nil && o.Write.Replace && model.Custom(o.ID) {
			roots[o.Live.GetUID()] = o.ID
		}
	}
	if len(roots) == 0 {
		return objs
	}
	saved := &facts.Dependents{Roots: roots, Of: facts.NeedBackup}
	workloads := &facts.Dependents{Roots: roots, Of: facts.OfKinds, Kinds: []schema.GroupKind{model.StatefulSet, model.Deployment, model.DaemonSet, model.Service}}
	e.Ask(saved, workloads)
	if saved.Err() != nil || workloads.Err() != nil {
		e.Skip("Not all that these hooks own could be listed", slices.Collect(maps.Values(roots))...)
	}
	return objs.Decide(func(o outline.Object) outline.Decision {
		var ids []model.ObjectID
		for _, d := range slices.Concat(saved.Value, workloads.Value) {
			if d.Root == o.ID && !d.Remade() && !model.HoldsData(d.ID) && !slices.Contains(ids, d.ID) {
				o.Dependents = append(o.Dependents, d)
				ids = append(ids, d.ID)
			}
		}
		if len(ids) > 0 {
			e.Add(check.HookOwns.Of(ids).Warn(o.ID, "The hook is deleted before it runs again, and takes along what it owns: "+model.FewIDs(ids)+".", "make it an ordinary template, or {option}.", check.NoHooks))
		}
		return o.Decision
	})
}
