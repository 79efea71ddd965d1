package ready

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/statefulset"
)

// Until is the state of a wait that has only one obstacle.
func Until(over bool, obstacle string) State {
	if over {
		return State{Phase: Ready}
	}
	return State{Phase: Waiting, Message: obstacle}
}

// UnlessGone fails a wait for an object that was deleted, unless it may expire and was Ready by then.
func (s State) UnlessGone(gone, expires bool) State {
	if !gone || s.Phase == Failed || s.Phase == Ready && expires {
		return s
	}
	return state(Failed, "it was deleted")
}

// Deleted judges an object that is being deleted. gone marks its last state.
func Deleted(obj *unstructured.Unstructured, gone bool) State {
	if finalizers := obj.GetFinalizers(); len(finalizers) > 0 {
		return Until(gone, "being deleted, held by the finalizer "+strings.Join(finalizers, ", "))
	}
	return Until(gone, "being deleted")
}

// Unserved judges a CRD whose kind is not in discovery yet. crd is nil if it is gone.
func Unserved(crd *unstructured.Unstructured) State {
	if crd == nil {
		return state(Failed, "it was deleted")
	}
	if refused := condition(crd, "NamesAccepted", "False"); refused != nil {
		return state(Waiting, "its names are not accepted: %s", model.Text(refused, "message"))
	}
	return state(Waiting, "not established")
}

// Established reports whether the server has begun to serve a CRD.
func Established(crd *unstructured.Unstructured) bool {
	return condition(crd, "Established", "True") != nil
}

// Stopped judges a workload that was deleted or scaled to zero, by the pods that it selects.
// Those that have finished, and those of others, hold nothing up.
func Stopped(workload *unstructured.Unstructured, pods []corev1.Pod) State {
	for _, pod := range pods {
		if Owns(workload, &pod) && pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed {
			return state(Waiting, "its old pod %s has not ended", pod.Name)
		}
	}
	return State{Phase: Ready}
}

// Drained is Stopped for a ReplicaSet, whose controller must also have seen that it is to start no pod.
func Drained(set *unstructured.Unstructured, pods []corev1.Pod) State {
	if !observed(set) {
		return state(Waiting, "%s is not scaled down", model.IDOf(set))
	}
	return Stopped(set, pods)
}

// ScaledDown judges a StatefulSet by the ordinals of its pods. The controller acts
// on its cache, and its count shows that the pods have left that too.
func ScaledDown(set *unstructured.Unstructured, pods []int64) State {
	outside := slices.ContainsFunc(pods, func(ordinal int64) bool { return !statefulset.Ordinals(set).Has(ordinal) })
	return Until(!outside && observed(set) && model.Int(set.Object, "status", "replicas") == int64(len(pods)), "the pods that go are stopping")
}

// Guard judges a dry run of a deletion that is to be refused by a group's guard or, once that is
// lifted, no longer. refuser is the group whose guard the refusal names, if any.
func Guard(group string, lifted bool, refuser string, refusal error) State {
	switch {
	case refusal != nil && refuser == "":
		return state(Waiting, "it could not be tried (%v)", refusal)
	case lifted:
		return Until(refuser != group, "it is still in force")
	}
	return Until(refuser == group, "it is not in force yet")
}
