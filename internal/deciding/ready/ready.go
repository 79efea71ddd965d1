// Package ready says whether a wait is over. It does no I/O.
//
// For a workload, Ready is as strict as Helm 4, except where a run has nothing to wait for.
// Usable is what Helm 3 settles for, except that it takes a Ready pod.
package ready

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Phase is what a wait should do next.
type Phase int

const (
	// Waiting may still end well, and is a failure once time is up.
	Waiting Phase = iota
	// Usable lacks no more than its strategy allows. It is worth waiting
	// for the rest, but is no failure once time is up.
	Usable
	// Ready ends the wait.
	Ready
	// Failed ends the wait too: nothing can mend it.
	Failed
)

func (p Phase) String() string { return [...]string{"waiting", "usable", "ready", "failed"}[p] }

// State is the answer to every wait: a phase, and the reason for it.
type State struct {
	Phase Phase
	// Message names the obstacle. With Ready it is empty, or says what the
	// user might not expect, such as pods that keep an old template.
	Message string
}

func state(phase Phase, format string, args ...any) State {
	return State{Phase: phase, Message: fmt.Sprintf(format, args...)}
}

var replicationController = schema.GroupKind{Kind: "ReplicationController"}

// Workload reports whether a run waits for an object. Jobs are waited for only on request.
func Workload(id model.ObjectID) bool {
	return model.RollsPods(id) || model.Is(id, model.ReplicaSet, replicationController, model.Pod)
}

// Check judges a workload or a Job. Any other object is Ready.
//
// before is the object as it was before the revision's first write, and nil if
// the revision created it. What it lacked then is not held against the
// revision, so a resumed run must not pass what it finds on resuming.
func Check(before, now *unstructured.Unstructured) State {
	id := model.IDOf(now)
	switch {
	case model.Is(id, model.Job):
		return checkJob(now)
	case !Workload(id):
		return State{Phase: Ready}
	case now.GetDeletionTimestamp() != nil:
		return state(Failed, "it is being deleted")
	case model.Is(id, model.Pod):
		return checkPod(before, now)
	case !observed(now):
		return state(Waiting, "its controller has not seen the change yet")
	}
	return checkRollout(before, now)
}

// observed reports whether the status is about the present spec.
func observed(workload *unstructured.Unstructured) bool {
	return model.ObservedGeneration(workload) >= workload.GetGeneration()
}

// condition returns an object's condition of a type if it has that status, or nil.
func condition(obj *unstructured.Unstructured, kind, status string) map[string]any {
	for _, c := range model.Maps(obj.Object, "status", "conditions") {
		if c["type"] == kind && c["status"] == status {
			return c
		}
	}
	return nil
}

// because appends a reason, if there is one.
func because(text, reason string) string {
	if reason == "" {
		return text
	}
	return text + ": " + reason
}

// Running reports whether a workload has a Ready pod.
func Running(workload *unstructured.Unstructured) bool {
	if model.Is(model.IDOf(workload), model.Pod) {
		return condition(workload, "Ready", "True") != nil
	}
	return count(workload).ready > 0
}

// Down reports whether a workload wants pods and has none that is Ready.
func Down(workload *unstructured.Unstructured) bool {
	return count(workload).wanted > 0 && !Running(workload)
}

// Degraded reports whether a workload has a pod that is not Ready.
func Degraded(workload *unstructured.Unstructured) bool {
	c := count(workload)
	return c.ready < max(c.wanted, c.existing)
}
