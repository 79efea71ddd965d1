package sandbox

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A behaviour is a word in an image's name that says what its container does.
type behaviour string

const (
	neverStarts behaviour = "never-starts"
	misnamed    behaviour = "misnamed"
	crashes     behaviour = "crashes"
	neverEnds   behaviour = "never-ends"
	slow        behaviour = "slow"
	lingers     behaviour = "lingers"
)

func (b behaviour) in(c corev1.Container) bool { return strings.Contains(c.Image, string(b)) }

const (
	podInitializing  = "PodInitializing"
	imagePullBackOff = "ImagePullBackOff"
	crashLoopBackOff = "CrashLoopBackOff"
)

// A run is what the containers of one pod have in common.
type run struct {
	restarts bool // a container that crashes is started again
	starting bool // a slow pod's first seconds, or a program that is not yet ready
	failed   bool // the pod's program has crashed
	since    metav1.Time
}

// statusOf returns the status that the pod's images call for. For a pod that
// has it already, the result is equal to pod.Status.
func statusOf(pod *corev1.Pod, starting bool, now metav1.Time) corev1.PodStatus {
	return run{starting: starting}.status(pod, now)
}

func (r run) status(pod *corev1.Pod, now metav1.Time) corev1.PodStatus {
	status := *pod.Status.DeepCopy()
	if status.StartTime == nil {
		status.StartTime = &now
	}
	r.restarts = pod.Spec.RestartPolicy == corev1.RestartPolicyAlways
	r.since = *status.StartTime

	initialized := true
	status.InitContainerStatuses = nil
	status.ContainerStatuses = nil
	for _, c := range pod.Spec.InitContainers {
		// A sidecar need only start, and ends with the pod.
		sidecar := c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways
		s := r.container(c, initialized, sidecar && r.restarts)
		initialized = initialized && (succeeded(s) || sidecar && s.Ready)
		status.InitContainerStatuses = append(status.InitContainerStatuses, s)
	}
	for _, c := range pod.Spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses, r.container(c, initialized, r.restarts))
	}

	status.Phase = phaseOf(status)
	setCondition(&status, corev1.PodInitialized, initialized, now)
	setReady(&status, all(status.ContainerStatuses, func(s corev1.ContainerStatus) bool { return s.Ready }), now)
	return status
}

// container gives the status of c once its turn has come. A server keeps running where others complete.
func (r run) container(c corev1.Container, turn, server bool) corev1.ContainerStatus {
	s := corev1.ContainerStatus{Name: c.Name, Image: c.Image}
	switch {
	case !turn:
		s.State = waiting(podInitializing, "")
	case misnamed.in(c):
		s.State = waiting("InvalidImageName", fmt.Sprintf("Failed to apply default image tag %q", c.Image))
	case neverStarts.in(c):
		s.State = waiting(imagePullBackOff, fmt.Sprintf("Back-off pulling image %q", c.Image))
	case r.starting:
		s.State.Running = &corev1.ContainerStateRunning{StartedAt: r.since}
	case (r.failed || crashes.in(c)) && r.restarts:
		s.State = waiting(crashLoopBackOff, "Back-off restarting failed container "+c.Name)
		s.LastTerminationState = exited(1, r.since, r.since)
		s.RestartCount = 1
	case r.failed || crashes.in(c):
		s.State = exited(1, r.since, r.since)
	case server || neverEnds.in(c):
		s.State.Running = &corev1.ContainerStateRunning{StartedAt: r.since}
		s.Ready = true
	default:
		s.State = exited(0, r.since, r.since)
	}
	s.Started = new(s.State.Running != nil)
	return s
}

func phaseOf(status corev1.PodStatus) corev1.PodPhase {
	main := status.ContainerStatuses
	switch {
	case slices.ContainsFunc(status.InitContainerStatuses, failed):
		return corev1.PodFailed
	case slices.ContainsFunc(main, neverRan):
		return corev1.PodPending
	case all(main, succeeded):
		return corev1.PodSucceeded
	case all(main, func(s corev1.ContainerStatus) bool { return s.State.Terminated != nil }):
		return corev1.PodFailed
	default:
		return corev1.PodRunning
	}
}

// killedStatus is that of a pod deleted before it ended.
func killedStatus(pod *corev1.Pod, now metav1.Time) corev1.PodStatus {
	const sigkill = 137
	status := *pod.Status.DeepCopy()
	status.Phase = corev1.PodFailed
	for _, list := range [][]corev1.ContainerStatus{status.InitContainerStatuses, status.ContainerStatuses} {
		for i, s := range list {
			if s.State.Running != nil {
				list[i].State = exited(sigkill, s.State.Running.StartedAt, now)
				list[i].Ready = false
				list[i].Started = new(false)
			}
		}
	}
	setReady(&status, false, now)
	return status
}

func setReady(status *corev1.PodStatus, ready bool, now metav1.Time) {
	setCondition(status, corev1.ContainersReady, ready, now)
	setCondition(status, corev1.PodReady, ready, now)
}

// setCondition keeps the time of an unchanged condition, from which minReadySeconds counts.
func setCondition(status *corev1.PodStatus, kind corev1.PodConditionType, holds bool, now metav1.Time) {
	want := corev1.PodCondition{Type: kind, Status: corev1.ConditionFalse, LastTransitionTime: now}
	if holds {
		want.Status = corev1.ConditionTrue
	}
	i := slices.IndexFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind })
	if i < 0 {
		status.Conditions = append(status.Conditions, want)
	} else if status.Conditions[i].Status != want.Status {
		status.Conditions[i] = want
	}
}

func waiting(reason, message string) corev1.ContainerState {
	return corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}
}

func exited(code int32, from, to metav1.Time) corev1.ContainerState {
	reason := "Completed"
	if code != 0 {
		reason = "Error"
	}
	return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: code, Reason: reason, StartedAt: from, FinishedAt: to}}
}

func succeeded(s corev1.ContainerStatus) bool {
	return s.State.Terminated != nil && s.State.Terminated.ExitCode == 0
}

func failed(s corev1.ContainerStatus) bool {
	return s.State.Terminated != nil && s.State.Terminated.ExitCode != 0
}

func neverRan(s corev1.ContainerStatus) bool {
	return s.State.Waiting != nil && s.RestartCount == 0
}

func all(statuses []corev1.ContainerStatus, holds func(corev1.ContainerStatus) bool) bool {
	return !slices.ContainsFunc(statuses, func(s corev1.ContainerStatus) bool { return !holds(s) })
}
