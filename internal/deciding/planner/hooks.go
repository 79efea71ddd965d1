package planner

import (
	"fmt"
	"slices"

	helm "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/check"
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
