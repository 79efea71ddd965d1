package flux

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// workloads returns the repository's Deployments and StatefulSets, but for those that are being deleted.
func (w *world) workloads() (all []id) {
	for _, resource := range []string{"deployments", "statefulsets"} {
		for _, namespace := range []string{"-op", "-apps", "-spare"} {
			list, err := client.Resource(appsv1.SchemeGroupVersion.WithResource(resource)).Namespace(w.id+namespace).List(w.t.Context(), metav1.ListOptions{})
			check(w.t, err)
			for _, obj := range list.Items {
				if obj.GetDeletionTimestamp() == nil {
					all = append(all, idOf(&obj))
				}
			}
		}
	}
	return all
}

// leftRunning returns the workloads that stay, though the change has made them anew in another namespace.
func leftRunning(before, after []id) []id {
	return slices.DeleteFunc(slices.Clone(before), func(old id) bool {
		return !slices.Contains(after, old) || !slices.ContainsFunc(after, func(next id) bool {
			return next.Kind == old.Kind && next.Name == old.Name && !slices.Contains(before, next)
		})
	})
}

// workloadDisagreements compares the warnings of left-running with what Flux left. A stuck unit may not have made the new workload.
func (o outcome) workloadDisagreements() (all []string) {
	var warned []id
	for _, f := range o.warnings {
		if f.Check != "left-running" {
			continue
		}
		warned = append(warned, f.Object)
		if !slices.Contains(o.left, f.Object) && len(o.stuck()) == 0 {
			all = append(all, "a false warning: "+f.String())
		}
	}
	for _, workload := range o.left {
		if !slices.Contains(warned, workload) {
			all = append(all, "not foreseen: "+workload.String()+" is left running")
		}
	}
	return all
}
