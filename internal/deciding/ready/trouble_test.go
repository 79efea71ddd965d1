package ready

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestTrouble(t *testing.T) {
	pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "op:2"}}}}
	for reason, want := range map[string]string{
		"ContainerCreating":          "",
		"ErrImagePull":               "image op:2 cannot be pulled",
		"ImagePullBackOff":           "image op:2 cannot be pulled",
		"CrashLoopBackOff":           "container main keeps crashing",
		"CreateContainerConfigError": "container main cannot start: why",
		"RunContainerError":          "container main cannot start: RunContainerError",
	} {
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "main", State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: "why"}}}}
		if got := Trouble(pod); got != want {
			t.Errorf("%s: got %q", reason, got)
		}
	}
	pod.Status = corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Message: "Insufficient cpu"}}}
	if got := Trouble(pod); got != "no node takes the pod: Insufficient cpu" {
		t.Errorf("got %q", got)
	}
}
