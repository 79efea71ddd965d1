package workloads

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/ready"
	"github.com/refit-k8s/refit/internal/doing/cluster"
)

// Diagnose says, a line a fact, why a workload has not come up or finished:
// its warning events and, for its worst pods, their state, events and last log lines.
func Diagnose(ctx context.Context, c *cluster.Client, workload *unstructured.Unstructured) (lines []string) {
	if workload.GetKind() != model.Pod.Kind {
		lines = warnings(ctx, c, workload)
	}
	conditions := model.Maps(workload.Object, "status", "conditions")
	if i := slices.IndexFunc(conditions, func(c map[string]any) bool { return c["type"] == "ReplicaFailure" }); i >= 0 {
		lines = append(lines, model.Text(conditions[i], "message"))
	}
	pods, err := Pods(ctx, c, workload)
	if err != nil {
		return append(lines, "its pods could not be read: "+err.Error())
	}
	pods = slices.DeleteFunc(pods, func(pod corev1.Pod) bool {
		lasting := pod.Spec.RestartPolicy == corev1.RestartPolicyAlways
		return !ready.Owns(workload, &pod) || pod.Status.Phase == corev1.PodSucceeded || lasting && ready.PodReady(&pod)
	})
	for _, pod := range pods[:min(len(pods), 2)] {
		state, container := podState(&pod)
		secrets := secretsOf(ctx, c, &pod)
		lines = append(lines, fmt.Sprintf("Pod %s is %s", pod.Name, secrets.Text(state)))
		for _, line := range warnings(ctx, c, &pod) {
			lines = append(lines, "  "+secrets.Text(line))
		}
		for _, line := range lastLines(ctx, c, &pod, container, secrets) {
			lines = append(lines, "  "+line)
		}
	}
	return lines
}

// podState describes a pod, and names the container whose log would tell most.
func podState(pod *corev1.Pod) (state, container string) {
	state = string(pod.Status.Phase)
	for _, s := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		waiting := s.State.Waiting
		ended := s.State.Terminated
		switch {
		case waiting != nil:
			return strings.TrimSpace(fmt.Sprintf("%s: container %s waits: %s %s", state, s.Name, waiting.Reason, waiting.Message)), s.Name
		case ended != nil && ended.ExitCode != 0:
			return fmt.Sprintf("%s: container %s exited with code %d", state, s.Name, ended.ExitCode), s.Name
		case ended == nil && !s.Ready:
			return fmt.Sprintf("%s: container %s is not ready", state, s.Name), s.Name
		}
	}
	return state, pod.Spec.Containers[0].Name
}

func warnings(ctx context.Context, c *cluster.Client, obj metav1.Object) []string {
	opts := metav1.ListOptions{FieldSelector: "type=Warning,involvedObject.uid=" + string(obj.GetUID())}
	list, err := c.Events(ctx, obj.GetNamespace(), opts)
	if err != nil {
		return []string{"events could not be read: " + err.Error()}
	}
	return model.Map(list.Items[max(0, len(list.Items)-3):], func(e corev1.Event) string { return "event: " + e.Reason + ": " + e.Message })
}
