package ready

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// podCounts counts a workload's pods in the same terms for every kind.
type podCounts struct {
	wanted, existing int64
	ready            int64
	available        int64 // Ready for minReadySeconds
	updated          int64 // of the current template
	// outdated pods are those that the controller has yet to replace.
	outdated int64
	// maxUnavailable is how many pods the strategy lets be unavailable.
	maxUnavailable int64
	// held says why pods of an old template may stay for good, if they may.
	held string
}

func count(w *unstructured.Unstructured) podCounts {
	status := func(field string) int64 { return model.Int(w.Object, "status", field) }
	c := podCounts{
		wanted: model.Replicas(w), existing: status("replicas"), updated: status("updatedReplicas"),
		ready: status("readyReplicas"), available: status("availableReplicas"),
	}
	switch model.IDOf(w).GroupKind() {
	case model.Deployment:
		c.outdated = c.existing - c.updated
		if model.Text(w.Object, "spec", "strategy", "type") != "Recreate" {
			c.maxUnavailable = share(w, c.wanted, false, "spec", "strategy", "rollingUpdate", "maxUnavailable")
			// Kubernetes takes both being zero, after rounding, for one unavailable pod.
			if c.maxUnavailable == 0 && share(w, c.wanted, true, "spec", "strategy", "rollingUpdate", "maxSurge") == 0 {
				c.maxUnavailable = 1
			}
		}
	case model.DaemonSet:
		c = podCounts{
			wanted: status("desiredNumberScheduled"), existing: status("currentNumberScheduled"), updated: status("updatedNumberScheduled"),
			ready: status("numberReady"), available: status("numberAvailable"),
		}
		c.outdated = c.existing - c.updated
		c.maxUnavailable = share(w, c.wanted, true, "spec", "updateStrategy", "rollingUpdate", "maxUnavailable")
	case model.StatefulSet:
		c.available = c.ready // as under Helm; not every Kubernetes reports it
		c.outdated = max(0, min(c.existing, c.wanted)-partition(w)-c.updated)
		if partition(w) > 0 {
			c.held = "its partition holds them back"
		}
	default:
		c.updated = c.existing // these controllers do not compare pods with the template
	}
	if onDelete(w) {
		c.outdated = 0
		c.held = "its strategy is OnDelete"
	}
	return c
}

// share reads a number or a percentage of total.
func share(w *unstructured.Unstructured, total int64, roundUp bool, path ...string) int64 {
	text := model.Text(w.Object, path...)
	if text == "" {
		return model.Int(w.Object, path...)
	}
	n, _ := intstr.GetScaledValueFromIntOrPercent(new(intstr.FromString(text)), int(total), roundUp) // the server has validated it
	return int64(n)
}

func onDelete(w *unstructured.Unstructured) bool {
	return model.Text(w.Object, "spec", "updateStrategy", "type") == "OnDelete"
}

func partition(set *unstructured.Unstructured) int64 {
	return model.Int(set.Object, "spec", "updateStrategy", "rollingUpdate", "partition")
}

// owed is how many Ready pods make a workload no worse than it was: those that
// it had, and any that have been added.
func (c podCounts) owed(was podCounts) int64 {
	return min(c.wanted, was.ready+max(0, c.wanted-was.wanted))
}

// complete reports whether the controller has nothing left to do.
func (c podCounts) complete() bool {
	return c.existing == c.wanted && c.outdated == 0 && c.available >= c.wanted
}
