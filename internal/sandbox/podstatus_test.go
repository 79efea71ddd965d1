package sandbox

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestStatusFollowsTheImages(t *testing.T) {
	const always, never, onFailure = corev1.RestartPolicyAlways, corev1.RestartPolicyNever, corev1.RestartPolicyOnFailure
	sidecar := []corev1.Container{{Image: "proxy", RestartPolicy: new(corev1.ContainerRestartPolicyAlways)}}

	for name, test := range map[string]struct {
		policy     corev1.RestartPolicy
		init, main []corev1.Container
		starting   bool
		phase      corev1.PodPhase
		ready      bool
	}{
		"server":                  {policy: always, main: images("web"), phase: corev1.PodRunning, ready: true},
		"task":                    {policy: onFailure, main: images("task"), phase: corev1.PodSucceeded},
		"endless task":            {policy: never, main: images("never-ends"), phase: corev1.PodRunning, ready: true},
		"crashing task":           {policy: onFailure, main: images("task", "crashes"), phase: corev1.PodFailed},
		"one of two crashes":      {policy: always, main: images("web", "crashes"), phase: corev1.PodRunning},
		"one of two never starts": {policy: always, main: images("web", "never-starts"), phase: corev1.PodPending},
		"slow server, starting":   {policy: always, main: images("slow"), starting: true, phase: corev1.PodRunning},
		"slow crash, starting":    {policy: never, main: images("slow-crashes"), starting: true, phase: corev1.PodRunning},
		"slow crash, later":       {policy: never, main: images("slow-crashes"), phase: corev1.PodFailed},
		"init completes":          {policy: always, init: images("setup"), main: images("web"), phase: corev1.PodRunning, ready: true},
		"init never ends":         {policy: always, init: images("never-ends"), main: images("web"), phase: corev1.PodPending},
		"server's init crashes":   {policy: always, init: images("crashes"), main: images("web"), phase: corev1.PodPending},
		"task's init crashes":     {policy: never, init: images("crashes"), main: images("task"), phase: corev1.PodFailed},
		"server with a sidecar":   {policy: always, init: sidecar, main: images("web"), phase: corev1.PodRunning, ready: true},
		"task with a sidecar":     {policy: never, init: sidecar, main: images("task"), phase: corev1.PodSucceeded},
	} {
		t.Run(name, func(t *testing.T) {
			pod := &corev1.Pod{Spec: corev1.PodSpec{RestartPolicy: test.policy, InitContainers: test.init, Containers: test.main}}
			now := metav1.Now()
			pod.Status = statusOf(pod, test.starting, now)

			ready := slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
				return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
			})
			if pod.Status.Phase != test.phase || ready != test.ready {
				t.Errorf("got %s and ready=%t, want %s and ready=%t", pod.Status.Phase, ready, test.phase, test.ready)
			}
			if later := statusOf(pod, test.starting, metav1.NewTime(now.Add(time.Hour))); !equality.Semantic.DeepEqual(later, pod.Status) {
				t.Errorf("the status does not settle:\n%+v\n%+v", pod.Status, later)
			}
		})
	}
}

func TestOnlyASlowPodHasToWait(t *testing.T) {
	var in standIn
	pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: images("web")}}
	if wait := in.startingFor(pod); wait != 0 {
		t.Errorf("an ordinary pod waits %s", wait)
	}
	pod.Spec.Containers = images("web", "example/slow:1")
	in.slowSince.Store(pod.UID, time.Now().Add(time.Hour))
	if in.startingFor(pod) <= 0 {
		t.Error("a slow pod does not wait")
	}
}

func images(names ...string) []corev1.Container {
	var containers []corev1.Container
	for _, name := range names {
		containers = append(containers, corev1.Container{Name: name, Image: name})
	}
	return containers
}
