package order

import (
	"slices"

	helm "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/crdchange"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/ready"
)

// switchesOver reports whether something is switched over to the workloads, so that the run must wait for them.
func (r Order) switchesOver() bool {
	return r.Moving() || slices.ContainsFunc(r.Objects, func(o outline.Object) bool {
		return r.Place(o).Replaced || o.Writes() && o.Change.Route == crdchange.ByNewWebhook
	})
}

func (r Order) waitsForAll() bool { return r.Wait || r.WaitForResources || r.switchesOver() }

// awaitReady waits for those of the workloads and Jobs that before returns an earlier state for, which may be nil.
// hooks is the event whose hooks follow, if those may be what a workload needs.
func (r Order) awaitReady(hooks helm.HookEvent, before func(outline.Object) (*unstructured.Unstructured, bool)) []plan.Step {
	step := plan.AwaitReady{Hooks: hooks, Strategy: r.Strategy}
	all := r.waitsForAll()
	for _, o := range r.Objects.Manifest().Active() {
		if wanted := all && ready.Workload(o.ID) || r.WaitForJobs && model.Is(o.ID, model.Job); !wanted {
			continue
		}
		if was, awaited := before(o); awaited {
			stuck := model.Is(o.ID, model.StatefulSet) && (r.Stopped() || o.Writes() && o.Live != nil && ready.Degraded(o.Live))
			step.Workloads = append(step.Workloads, plan.Workload{ID: o.ID, Before: was, Unstick: stuck, Expires: o.Expires()})
		}
	}
	if len(step.Workloads) == 0 {
		return nil
	}
	return []plan.Step{step}
}

// AwaitRevision holds against a revision nothing that was wrong before it. post is the event whose hooks follow.
func (r Order) AwaitRevision(snapshot model.Snapshot, post helm.HookEvent) []plan.Step {
	if r.switchesOver() || !r.Objects.RunAt(post) {
		post = ""
	}
	saved := snapshot.ByID()
	return r.awaitReady(post, func(o outline.Object) (*unstructured.Unstructured, bool) {
		if b, found := saved[o.ID]; found {
			return b.Object, true
		}
		return o.Live, true
	})
}

// AwaitUnready is the wait of a run that changes nothing.
func (r Order) AwaitUnready() []plan.Step {
	return r.awaitReady("", func(o outline.Object) (*unstructured.Unstructured, bool) {
		return o.Live, o.Live != nil && ready.Check(nil, o.Live).Phase != ready.Ready
	})
}

// AwaitRestored waits for the workloads that are put back, but for those that were down before.
func (r Order) AwaitRestored() []plan.Step {
	return r.awaitReady("", func(o outline.Object) (*unstructured.Unstructured, bool) {
		was := o.Restores
		return was, (o.Writes() || r.Place(o).Replaced) && ready.Workload(o.ID) && (was == nil || was.GetUID() == "" || !ready.Down(was))
	})
}
