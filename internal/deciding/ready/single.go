package ready

import (
	"cmp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

func checkPod(before, now *unstructured.Unstructured) State {
	phase := func(pod *unstructured.Unstructured) string { return model.Text(pod.Object, "status", "phase") }
	switch {
	case phase(now) == "Failed" && before != nil && before.GetUID() == now.GetUID() && phase(before) == "Failed":
		return state(Ready, "it had failed before this run")
	case phase(now) == "Failed":
		return State{Phase: Failed, Message: because("it failed", model.Text(now.Object, "status", "message"))}
	case phase(now) == "Succeeded", condition(now, "Ready", "True") != nil:
		return State{Phase: Ready}
	}
	if unplaced := condition(now, "PodScheduled", "False"); unplaced != nil {
		return State{Phase: Waiting, Message: because("it is not scheduled", model.Text(unplaced, "message"))}
	}
	for _, list := range []string{"initContainerStatuses", "containerStatuses"} {
		for _, container := range model.Maps(now.Object, "status", list) {
			if reason := model.Text(container, "state", "waiting", "reason"); reason != "" && reason != "PodInitializing" {
				return state(Waiting, "container %s waits: %s", model.Text(container, "name"), reason)
			}
		}
	}
	return state(Waiting, "it is %s, and not Ready", cmp.Or(phase(now), "Pending"))
}

func checkJob(job *unstructured.Unstructured) State {
	if condition(job, "Complete", "True") != nil {
		return State{Phase: Ready}
	}
	// FailureTarget is final, and comes while the pods are still stopping.
	for _, kind := range []string{"Failed", "FailureTarget"} {
		if failure := condition(job, kind, "True"); failure != nil {
			return State{Phase: Failed, Message: because("it failed", model.Text(failure, "message"))}
		}
	}
	switch failed := model.Int(job.Object, "status", "failed"); {
	case job.GetDeletionTimestamp() != nil:
		return state(Failed, "it was deleted before it finished")
	case model.Value(job.Object, "spec", "suspend") == true:
		return state(Waiting, "it is suspended")
	case failed > 0:
		return state(Waiting, "it has not finished, and %s failed", model.Count(int(failed), "pod"))
	}
	return state(Waiting, "it has not finished")
}

// Hook judges a hook's Job or Pod, which must run to its end. gone marks the last state of one that was deleted.
func Hook(now *unstructured.Unstructured, gone bool) State {
	s := State{Phase: Waiting}
	switch phase := model.Text(now.Object, "status", "phase"); {
	case model.Is(model.IDOf(now), model.Job):
		s = checkJob(now)
	case phase == "Succeeded" || phase == "Failed":
		s = checkPod(nil, now)
	}
	switch {
	case s.Phase != Waiting:
		return s
	case gone || now.GetDeletionTimestamp() != nil:
		return state(Failed, "it was deleted before it finished")
	}
	return state(Waiting, "running")
}
