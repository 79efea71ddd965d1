package ready

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// Trouble says what keeps a pod from starting, or returns "" if it is only slow. It
// names no pod, so that the pods and workloads with one trouble read the same.
func Trouble(pod *corev1.Pod) string {
	if pod.DeletionTimestamp != nil {
		return ""
	}
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse {
			return because("no node takes the pod", c.Message)
		}
	}
	containers := slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers)
	for _, s := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		i := slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == s.Name })
		if s.State.Waiting == nil || i < 0 {
			continue
		}
		switch reason := s.State.Waiting.Reason; reason {
		case "", "ContainerCreating", "PodInitializing":
		case "ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull": // the first two take turns
			return "image " + containers[i].Image + " cannot be pulled"
		case "CrashLoopBackOff":
			return "container " + s.Name + " keeps crashing"
		case "CreateContainerConfigError": // its message names the Secret or ConfigMap that is missing
			return because("container "+s.Name+" cannot start", s.State.Waiting.Message)
		default:
			return fmt.Sprintf("container %s cannot start: %s", s.Name, reason)
		}
	}
	return ""
}
