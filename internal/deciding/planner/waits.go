package planner

import (
	"slices"

	helm "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/crdchange"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/ready"
)

// switchesOver reports whether something is switched over to the workloads, so that the run must wait for them.
func switchesOver(e env, objs objects) bool {
	return e.Moving() || slices.ContainsFunc(objs, func(o object) bool {
		return o.replacement != nil || o.writes() && o.change.Route == crdchange.ByNewWebhook
	})
}

// waits reports whether the run waits for all workloads.
func waits(e env, objs objects) bool { return e.Wait || e.WaitForResources || switchesOver(e, objs) }

// awaitReady waits for those of the workloads and Jobs that before returns an earlier state for, which may be nil.
func awaitReady(e env, objs objects, before func(object) (*unstructured.Unstructured, bool)) (step plan.AwaitReady) {
	all := waits(e, objs)
	for _, o := range objs.manifest() {
		if wanted := all && ready.Workload(o.ID) || e.WaitForJobs && model.Is(o.ID, model.Job); o.leftAlone() || !wanted {
			continue
		}
		if was, awaited := before(o); awaited {
			stuck := model.Is(o.ID, model.StatefulSet) && (e.Stopped() || o.writes() && o.write.Live != nil && ready.Degraded(o.write.Live))
			step.Workloads = append(step.Workloads, plan.Workload{ID: o.ID, Before: was, Unstick: stuck, Expires: expires(o)})
		}
	}
	return step
}

func awaiting(step plan.AwaitReady) []plan.Step {
	if len(step.Workloads) == 0 {
		return nil
	}
	return []plan.Step{step}
}

// awaitRevision holds against a revision nothing that was wrong before it. post is the event whose hooks follow.
func awaitRevision(e env, objs objects, snapshot model.Snapshot, post helm.HookEvent) []plan.Step {
	saved := snapshot.ByID()
	step := awaitReady(e, objs, func(o object) (*unstructured.Unstructured, bool) {
		if b, found := saved[o.ID]; found {
			return b.Object, true
		}
		return o.write.Live, true
	})
	if !switchesOver(e, objs) && slices.ContainsFunc(objs, func(o object) bool { return o.runsAt(post) }) {
		step.Hooks = post
	}
	return awaiting(step)
}

// awaitUnready is the wait of a run that changes nothing.
func awaitUnready(e env, objs objects) []plan.Step {
	return awaiting(awaitReady(e, objs, func(o object) (*unstructured.Unstructured, bool) {
		live := o.write.Live
		return live, live != nil && ready.Check(nil, live).Phase != ready.Ready
	}))
}

// awaitRestored waits for the workloads that are put back, but for those that were down before.
func awaitRestored(e env, objs objects) []plan.Step {
	return awaiting(awaitReady(e, objs, func(o object) (*unstructured.Unstructured, bool) {
		was := o.restores
		return was, (o.writes() || o.replacement != nil) && ready.Workload(o.ID) && (was.GetUID() == "" || !ready.Down(was))
	}))
}

// expires reports whether an object is a Job that is removed some time after it has finished.
func expires(o object) bool {
	ttl, _, _ := unstructured.NestedFieldNoCopy(o.Body.Object, "spec", "ttlSecondsAfterFinished")
	return model.Is(o.ID, model.Job) && ttl != nil
}
