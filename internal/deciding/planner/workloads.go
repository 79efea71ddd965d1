package planner

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// replacement says how a workload takes over from pods that it does not own.
type replacement struct {
	beside   bool
	services []model.ObjectID // switched inside the replacement
}

// arrangeWorkloads orders workloads and the Services in front of them so that each
// Service always selects a Ready pod. resumed says that a replacement may have been stopped.
func arrangeWorkloads(e env, outline outline, resumed bool) objects {
	objs, orphans := slices.Clone(outline.objects), map[model.ObjectID][]*unstructured.Unstructured{}
	if resumed {
		var ids []model.ObjectID
		for _, o := range objs.manifest().where(not(object.leftAlone)) {
			ids = append(ids, o.ID)
		}
		orphans = findOrphans(e, ids)
	}
	services, waiting := switching(objs), waits(e, objs)
	var lasting []*unstructured.Unstructured // the source's workloads, and those that are pruned afterwards
	for i, o := range objs.manifest() {
		if lasting = append(lasting, o.write.Object); !o.leftAlone() && model.RollsPods(o.ID) && (o.write.Replace || len(orphans[o.ID]) > 0) {
			objs[i].replacement, waiting = &replacement{}, true
			for _, service := range services[o.ID.Namespace] {
				arrangeService(objs[i], oldPods(o, orphans[o.ID]), service)
			}
		}
	}
	for _, d := range outline.pruning.at(atTheEnd) {
		lasting = append(lasting, d.Live)
	}
	// A Service can also wait for the workloads while its present selector finds pods that last.
	for _, workload := range lasting {
		if id := model.IDOf(workload); model.RollsPods(id) && waiting {
			for _, service := range services[id.Namespace] {
				service.late = service.late || selects(service.write.Live, model.PodLabels(workload))
			}
		}
	}
	return objs
}

func findOrphans(e env, ids []model.ObjectID) map[model.ObjectID][]*unstructured.Unstructured {
	var questions []*facts.Orphans
	for _, id := range ids {
		if model.RollsPods(id) {
			questions = append(questions, &facts.Orphans{Workload: id})
		}
	}
	e.Ask(facts.Many(questions)...)
	orphans := map[model.ObjectID][]*unstructured.Unstructured{}
	for _, q := range questions {
		if orphans[q.Workload] = q.Value; apierr.Denied(q.Err()) {
			// Without those permissions no earlier run can have begun a replacement.
			e.Skip("You may not list what an unfinished replacement would have left", q.Workload)
		} else {
			e.Unreadable(q.Workload, q.Err())
		}
	}
	return orphans
}

// oldPods returns the labels of the pods that a workload replaces.
func oldPods(o object, orphans []*unstructured.Unstructured) (old []map[string]string) {
	if o.write.Replace {
		old = append(old, model.PodLabels(o.write.Live))
	}
	for _, orphan := range orphans {
		if id := model.IDOf(orphan); model.Is(id, model.Pod) {
			old = append(old, orphan.GetLabels())
		} else if model.Is(id, model.ReplicaSet) && model.Replicas(orphan) > 0 {
			old = append(old, model.PodLabels(orphan))
		}
	}
	return old
}

// switching returns the Services whose selectors change, by namespace.
func switching(objs objects) map[string][]*object {
	services := map[string][]*object{}
	for i := range objs.manifest() {
		if o := &objs[i]; model.Is(o.ID, model.Service) && o.writes() && o.write.Live != nil &&
			!maps.Equal(model.ServiceSelector(o.write.Live), model.ServiceSelector(o.write.Object)) {
			services[o.ID.Namespace] = append(services[o.ID.Namespace], o)
		}
	}
	return services
}

func selects(service *unstructured.Unstructured, pod map[string]string) bool {
	selector := model.ServiceSelector(service)
	return len(selector) > 0 && labels.SelectorFromSet(selector).Matches(labels.Set(pod))
}

func arrangeService(workload object, old []map[string]string, service *object) {
	selectedBy := func(s *unstructured.Unstructured) func(map[string]string) bool {
		return func(pod map[string]string) bool { return selects(s, pod) }
	}
	now := slices.DeleteFunc(slices.Clone(old), func(pod map[string]string) bool { return !selects(service.write.Live, pod) })
	service.follows = service.follows || len(now) > 0
	switch {
	case len(now) == 0:
	case selects(service.write.Live, model.PodLabels(workload.write.Object)):
		service.late = true // the present selector finds both generations
	case !slices.ContainsFunc(now, not(selectedBy(service.write.Object))):
		// The new selector finds both, and Services are written first.
	case model.Is(workload.ID, model.Deployment):
		service.late = true
		workload.replacement.beside = workload.replacement.beside || overlaps(workload.write.Object)
	default:
		// These pods are replaced one by one under their own names or on their
		// own nodes, so there is no moment at which both selectors find some.
		workload.replacement.services = append(workload.replacement.services, service.ID)
		service.late = true
	}
}

func not[T any](f func(T) bool) func(T) bool { return func(v T) bool { return !f(v) } }

// overlaps reports whether a Deployment's own rollout runs two generations at once, and a node has room for both.
func overlaps(deployment *unstructured.Unstructured) bool {
	surge, _, _ := unstructured.NestedFieldNoCopy(deployment.Object, "spec", "strategy", "rollingUpdate", "maxSurge")
	noSurge := surge == int64(0) || surge == "0%"
	return !recreates(deployment) && len(hostPorts(deployment)) == 0 && (!noSurge || model.Replicas(deployment) > 1)
}

func recreates(workload *unstructured.Unstructured) bool {
	return model.Is(model.IDOf(workload), model.Deployment) && model.Text(workload.Object, "spec", "strategy", "type") == "Recreate"
}

func replaceStep(o object, objs objects) plan.ReplaceWorkload {
	step := plan.ReplaceWorkload{Apply: o.step(), Beside: o.replacement.beside, Drain: recreates(o.write.Object)}
	for _, id := range o.replacement.services {
		step.Services = append(step.Services, plan.Apply{Write: objs.find(id).write})
	}
	return step
}
