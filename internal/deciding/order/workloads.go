package order

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/pass"
)

// Arrange orders workloads and the Services in front of them so that each Service
// always selects a Ready pod. resumed says that a replacement may have been stopped.
func Arrange(e pass.Env, o outline.Outline, resumed bool) Order {
	r := Order{Env: e, Outline: o, places: map[model.ObjectID]Place{}}
	var ids []model.ObjectID
	var lasting []*unstructured.Unstructured // the source's workloads, and those that are pruned afterwards
	services := map[string]outline.Objects{} // those whose selectors change, by namespace
	for _, obj := range o.Objects.Manifest() {
		lasting = append(lasting, obj.Write.Object)
		if resumed && !obj.LeftAlone() {
			ids = append(ids, obj.ID)
		}
		if model.Is(obj.ID, model.Service) && obj.Writes() && obj.Live != nil && !maps.Equal(model.ServiceSelector(obj.Live), model.ServiceSelector(obj.Write.Object)) {
			services[obj.ID.Namespace] = append(services[obj.ID.Namespace], obj)
		}
		// In a move the old webhook answers until then. One that is put back may have gone for not answering.
		if model.Intercepts(obj.ID) && (e.Moving() || obj.Restores != nil && obj.Live == nil) {
			r.places[obj.ID] = Place{Late: true}
		}
	}
	orphans := FindOrphans(e, ids)
	for _, obj := range o.Objects.Manifest().Active() {
		if model.RollsPods(obj.ID) && (obj.Write.Replace || len(orphans[obj.ID]) > 0) {
			r.places[obj.ID] = Place{Replaced: true}
			for _, service := range services[obj.ID.Namespace] {
				r.arrangeService(obj, oldPods(obj, orphans[obj.ID]), service)
			}
		}
	}
	if !r.waitsForAll() {
		return r
	}
	for _, d := range o.Pruning.At(outline.AtTheEnd) {
		lasting = append(lasting, d.Live)
	}
	// A Service can also wait for the workloads while its present selector finds pods that last.
	for _, workload := range lasting {
		for _, service := range services[workload.GetNamespace()] {
			if model.RollsPods(model.IDOf(workload)) && Selects(service.Live, model.PodLabels(workload)) {
				r.update(service.ID, func(p *Place) { p.Late = true })
			}
		}
	}
	return r
}

func (r Order) arrangeService(workload outline.Object, old []map[string]string, service outline.Object) {
	now := slices.DeleteFunc(slices.Clone(old), func(pod map[string]string) bool { return !Selects(service.Live, pod) })
	if len(now) == 0 {
		return
	}
	late := true
	switch {
	case Selects(service.Live, model.PodLabels(workload.Write.Object)): // the present selector finds both generations
	case !slices.ContainsFunc(now, func(pod map[string]string) bool { return !Selects(service.Write.Object, pod) }):
		late = false // the new selector finds both, and Services are written first
	case model.Is(workload.ID, model.Deployment):
		r.update(workload.ID, func(p *Place) { p.Beside = overlaps(workload.Write.Object) })
	default:
		// These pods are replaced one by one under their own names or on their
		// own nodes, so there is no moment at which both selectors find some.
		r.update(workload.ID, func(p *Place) { p.Services = append(p.Services, service.ID) })
	}
	r.update(service.ID, func(p *Place) { *p = Place{Follows: true, Late: p.Late || late} })
}

// FindOrphans returns the pods, ReplicaSets and revisions that a stopped replacement has left of each workload.
func FindOrphans(e pass.Env, ids []model.ObjectID) map[model.ObjectID][]*unstructured.Unstructured {
	var questions []*facts.Orphans
	for _, id := range ids {
		if model.RollsPods(id) {
			questions = append(questions, &facts.Orphans{Workload: id})
		}
	}
	e.Ask(facts.Many(questions)...)
	orphans := map[model.ObjectID][]*unstructured.Unstructured{}
	for _, q := range questions {
		orphans[q.Workload] = q.Value
		if apierr.Denied(q.Err()) {
			// Without those permissions no earlier run can have begun a replacement.
			e.Skip("You may not list what an unfinished replacement would have left", q.Workload)
		} else {
			e.Unreadable(q.Workload, q.Err())
		}
	}
	return orphans
}

// oldPods returns the labels of the pods that a workload replaces.
func oldPods(o outline.Object, orphans []*unstructured.Unstructured) (old []map[string]string) {
	if o.Write.Replace {
		old = append(old, model.PodLabels(o.Live))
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

// Selects reports whether a Service selects a pod with some labels.
func Selects(service *unstructured.Unstructured, pod map[string]string) bool {
	selector := model.ServiceSelector(service)
	return len(selector) > 0 && labels.SelectorFromSet(selector).Matches(labels.Set(pod))
}

// overlaps reports whether a Deployment's own rollout runs two generations at once, and a node has room for both.
func overlaps(deployment *unstructured.Unstructured) bool {
	surge, _, _ := unstructured.NestedFieldNoCopy(deployment.Object, "spec", "strategy", "rollingUpdate", "maxSurge")
	noSurge := surge == int64(0) || surge == "0%"
	return !Recreates(deployment) && len(HostPorts(deployment)) == 0 && (!noSurge || model.Replicas(deployment) > 1)
}

// Recreates reports whether a workload ends its old pods before it starts new ones.
func Recreates(workload *unstructured.Unstructured) bool {
	return model.Is(model.IDOf(workload), model.Deployment) && model.Text(workload.Object, "spec", "strategy", "type") == "Recreate"
}

// HostPorts returns those of a workload's pods, with their protocols.
func HostPorts(workload *unstructured.Unstructured) (ports []string) {
	spec := model.PodSpec(workload)
	field := "hostPort"
	if spec["hostNetwork"] == true {
		field = "containerPort"
	}
	for _, container := range append(model.Maps(spec, "containers"), model.Maps(spec, "initContainers")...) {
		for _, port := range model.Maps(container, "ports") {
			if n, _, _ := unstructured.NestedInt64(port, field); n != 0 {
				ports = append(ports, fmt.Sprintf("%d/%s", n, cmp.Or(model.Text(port, "protocol"), "TCP")))
			}
		}
	}
	return ports
}
