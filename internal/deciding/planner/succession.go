package planner

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// succession says how a workload takes over from pods that it does not own.
type succession struct {
	beside   bool
	services []*item // switched inside the replacement
}

// arrangeSuccessions orders workloads and the Services in front of them so
// that each Service always selects a Ready pod.
func (d *Draft) arrangeSuccessions() {
	for _, it := range d.items {
		if old, replaced := d.predecessors(it); replaced {
			it.succession = &succession{}
			for _, service := range d.switching(it.ID.Namespace) {
				d.arrangeService(it, old, service)
			}
		}
	}
	if !d.waits() {
		return
	}
	// A Service can also wait for the workloads while its present selector finds
	// pods that last: those of the source, or those that are pruned afterwards.
	var lasting []*unstructured.Unstructured
	for _, it := range d.items {
		lasting = append(lasting, it.step.Object)
	}
	for _, r := range d.doomed() {
		lasting = append(lasting, r.live)
	}
	for _, workload := range lasting {
		if id := model.IDOf(workload); model.RollsPods(id) {
			for _, service := range d.switching(id.Namespace) {
				service.late = service.late || selects(service.step.Live, model.PodLabels(workload))
			}
		}
	}
}

// predecessors returns the labels of the pods that a workload succeeds.
func (d *Draft) predecessors(it *item) (old []map[string]string, replaced bool) {
	if it.idle || !model.RollsPods(it.ID) {
		return nil, false
	}
	orphans := d.seen.Orphans[it.ID]
	if apierr.Denied(orphans.Err) {
		// Without those rights no earlier run can have begun a replacement.
		d.skip("You may not list what an unfinished replacement would have left", it.ID)
	} else if orphans.Err != nil {
		d.unreadable(it.ID, orphans.Err)
	}
	if it.step.Replace {
		old = append(old, model.PodLabels(it.step.Live))
	}
	for _, orphan := range orphans.Objects {
		if id := model.IDOf(orphan); model.Is(id, model.Pod) {
			old = append(old, orphan.GetLabels())
		} else if model.Is(id, model.ReplicaSet) && model.Replicas(orphan) > 0 {
			old = append(old, model.PodLabels(orphan))
		}
	}
	return old, it.step.Replace || len(orphans.Objects) > 0
}

// switching returns a namespace's Services whose selectors change.
func (d *Draft) switching(namespace string) []*item {
	return slices.DeleteFunc(slices.Clone(d.items), func(it *item) bool {
		return !model.Is(it.ID, model.Service) || it.ID.Namespace != namespace || !it.writes() || it.step.Live == nil ||
			maps.Equal(model.ServiceSelector(it.step.Live), model.ServiceSelector(it.step.Object))
	})
}

func selects(service *unstructured.Unstructured, pod map[string]string) bool {
	selector := model.ServiceSelector(service)
	return len(selector) > 0 && labels.SelectorFromSet(selector).Matches(labels.Set(pod))
}

func (d *Draft) arrangeService(workload *item, old []map[string]string, service *item) {
	selectedBy := func(s *unstructured.Unstructured) func(map[string]string) bool {
		return func(pod map[string]string) bool { return selects(s, pod) }
	}
	now := slices.DeleteFunc(slices.Clone(old), func(pod map[string]string) bool { return !selects(service.step.Live, pod) })
	service.follows = service.follows || len(now) > 0
	switch {
	case len(now) == 0:
	case selects(service.step.Live, model.PodLabels(workload.step.Object)):
		service.late = true // the present selector finds both generations
	case !slices.ContainsFunc(now, not(selectedBy(service.step.Object))):
		// The new selector finds both, and Services are written first.
	case model.Is(workload.ID, model.Deployment):
		service.late = true
		workload.succession.beside = workload.succession.beside || overlaps(workload.step.Object)
	default:
		// These pods are replaced one by one under their own names or on their
		// own nodes, so there is no moment at which both selectors find some.
		workload.succession.services = append(workload.succession.services, service)
		service.late = true
	}
}

func not[T any](f func(T) bool) func(T) bool { return func(v T) bool { return !f(v) } }

// overlaps reports whether a Deployment's own rollout runs two generations at once.
func overlaps(deployment *unstructured.Unstructured) bool {
	surge, _, _ := unstructured.NestedFieldNoCopy(deployment.Object, "spec", "strategy", "rollingUpdate", "maxSurge")
	noSurge := surge == int64(0) || surge == "0%"
	return !recreates(deployment) && (!noSurge || model.Replicas(deployment) > 1)
}

func recreates(workload *unstructured.Unstructured) bool {
	return model.Is(model.IDOf(workload), model.Deployment) && model.Text(workload.Object, "spec", "strategy", "type") == "Recreate"
}

// succeeds reports whether the workload's successor is still to be created.
func (it *item) succeeds() bool {
	return it.succession != nil && (it.step.Replace || it.step.Live == nil)
}

func (it *item) succeedStep() model.Succeed {
	step := model.Succeed{Write: it.step, Beside: it.succession.beside, Drain: recreates(it.step.Object)}
	for _, service := range it.succession.services {
		step.Services = append(step.Services, service.step)
	}
	return step
}
