package ready

import (
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// checkRollout judges a workload whose controller has seen its spec.
func checkRollout(before, now *unstructured.Unstructured) State {
	c := count(now)
	switch {
	case model.Value(now.Object, "spec", "paused") == true:
		return checkPaused(before, now)
	case c.complete():
		return State{Phase: Ready, Message: keptBack(c)}
	case before != nil && c.existing <= c.wanted && noWorse(before, now):
		return state(Ready, "%s, which is no worse than before this run", fraction(c.ready, c.wanted, "Ready"))
	case usable(before, now):
		return State{Phase: Usable, Message: obstacle(before, now)}
	}
	return State{Phase: Waiting, Message: obstacle(before, now)}
}

func checkPaused(before, now *unstructured.Unstructured) State {
	c := count(now)
	switch {
	case before != nil && before.GetUID() != now.GetUID() && c.ready < min(c.wanted, count(before).ready):
		return state(Waiting, "it is paused, so it starts no pods in place of those of the Deployment that it replaces")
	case c.complete():
		return State{Phase: Ready}
	}
	return state(Ready, "it is paused, so nothing rolls out until `kubectl rollout resume`")
}

func keptBack(c podCounts) string {
	if c.held == "" || c.updated >= c.existing {
		return ""
	}
	return fraction(c.existing-c.updated, c.existing, "of an older template") + ", since " + c.held
}

// noWorse reports whether the revision replaces no pod and has cost none.
func noWorse(before, now *unstructured.Unstructured) bool {
	c := count(now)
	owed := c.owed(count(before))
	if onDelete(now) {
		return c.ready >= owed // even none: the new template may be the cure, and must stay
	}
	if c.ready < max(1, owed) || c.available < c.ready {
		return false
	}
	id := model.IDOf(now)
	if !model.RollsPods(id) || model.Is(id, model.StatefulSet) && partition(now) >= c.wanted {
		return true
	}
	// A StatefulSet does not count as updated a pod that is stopping, as on a dead node it is for good.
	revision := model.Text(now.Object, "status", "updateRevision")
	settled := c.outdated == 0 || revision != "" && revision == model.Text(now.Object, "status", "currentRevision")
	return settled && untouched(before, now)
}

func untouched(before, now *unstructured.Unstructured) bool {
	return before != nil && before.GetUID() == now.GetUID() && reflect.DeepEqual(template(before), template(now))
}

// template returns a copy of a workload's pod template.
func template(w *unstructured.Unstructured) map[string]any {
	t, _, _ := unstructured.NestedMap(w.Object, "spec", "template")
	return t
}

func usable(before, now *unstructured.Unstructured) bool {
	c := count(now)
	needed := max(min(1, c.wanted), c.wanted-c.maxUnavailable)
	switch {
	case onDelete(now) && before != nil:
		return c.ready >= min(1, c.wanted)
	case model.Is(model.IDOf(now), model.Deployment):
		// The status does not say which pods are Ready, so every old one is taken to be.
		return max(0, c.ready-c.outdated) >= needed
	}
	return c.outdated == 0 && c.existing >= c.wanted && c.ready >= needed
}

// obstacle says what an incomplete rollout is waiting for.
func obstacle(before, now *unstructured.Unstructured) string {
	if refused := condition(now, "ReplicaFailure", "True"); refused != nil {
		return because("its pods cannot be created or deleted", model.Text(refused, "message"))
	}
	c := count(now)
	var text string
	switch {
	case c.outdated > 0 && c.wanted > 0 && c.ready < c.existing:
		text = fraction(min(c.updated, c.wanted), c.wanted, "updated") + ", and the rollout waits for " +
			model.Count(int(c.existing-c.ready), "pod") + " to become Ready"
	case c.outdated > 0 && c.updated < c.wanted:
		text = fraction(c.updated, c.wanted, "updated")
	case c.ready < c.wanted:
		text = fraction(c.ready, c.wanted, "Ready")
	case c.available < c.wanted:
		text = fraction(c.available, c.wanted, "past minReadySeconds")
	default:
		text = model.Count(int(max(c.outdated, c.existing-c.wanted)), "pod") + " must still stop"
	}
	// A rollout goes on after its deadline, so that ends no wait.
	if model.Text(condition(now, "Progressing", "False"), "reason") == "ProgressDeadlineExceeded" {
		text += "; its progress deadline has passed"
	}
	if untouched(before, now) && count(before).wanted > 0 && count(before).ready == 0 && c.ready == 0 {
		text += "; none was Ready before this run, which does not change its pods"
	}
	return text
}

// fraction reads "1 of 3 pods is Ready".
func fraction(n, of int64, what string) string {
	verb := "are"
	if n == 1 || of == 1 {
		verb = "is"
	}
	return fmt.Sprintf("%d of %s %s %s", n, model.Count(int(of), "pod"), verb, what)
}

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
