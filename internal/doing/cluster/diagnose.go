package cluster

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/ready"
)

// Pods returns the pods that a workload selects, or a Pod itself.
func (c *Client) Pods(ctx context.Context, workload *unstructured.Unstructured) ([]corev1.Pod, error) {
	opts := metav1.ListOptions{FieldSelector: "metadata.name=" + workload.GetName()}
	if !model.Is(model.IDOf(workload), model.Pod) {
		selector, err := selectorOf(workload)
		if err != nil {
			return nil, err
		}
		opts = metav1.ListOptions{LabelSelector: selector.String()}
	}
	list, err := Call(ctx, c, func() (*corev1.PodList, error) {
		return c.Typed.CoreV1().Pods(workload.GetNamespace()).List(ctx, opts)
	})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

func selectorOf(workload *unstructured.Unstructured) (labels.Selector, error) {
	if set, found, _ := unstructured.NestedStringMap(workload.Object, "spec", "selector"); found {
		return labels.SelectorFromSet(set), nil // a ReplicationController's
	}
	var selector metav1.LabelSelector
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(model.Table(workload.Object, "spec", "selector"), &selector); err != nil {
		return nil, err
	}
	return metav1.LabelSelectorAsSelector(&selector)
}

// Diagnose says, a line a fact, why a workload has not come up or finished:
// its warning events and, for its worst pods, their state, events and last log lines.
func (c *Client) Diagnose(ctx context.Context, workload *unstructured.Unstructured) (lines []string) {
	if workload.GetKind() != model.Pod.Kind {
		lines = c.warnings(ctx, workload)
	}
	conditions := model.Maps(workload.Object, "status", "conditions")
	if i := slices.IndexFunc(conditions, func(c map[string]any) bool { return c["type"] == "ReplicaFailure" }); i >= 0 {
		lines = append(lines, model.Text(conditions[i], "message"))
	}
	pods, err := c.Pods(ctx, workload)
	if err != nil {
		return append(lines, "its pods could not be read: "+err.Error())
	}
	pods = slices.DeleteFunc(pods, func(pod corev1.Pod) bool {
		lasting := pod.Spec.RestartPolicy == corev1.RestartPolicyAlways
		return !ready.Owns(workload, &pod) || pod.Status.Phase == corev1.PodSucceeded || lasting && ready.PodReady(&pod)
	})
	for _, pod := range pods[:min(len(pods), 2)] {
		state, container := podState(&pod)
		secrets := c.secretsOf(ctx, &pod)
		lines = append(lines, fmt.Sprintf("Pod %s is %s", pod.Name, secrets.Text(state)))
		for _, line := range c.warnings(ctx, &pod) {
			lines = append(lines, "  "+secrets.Text(line))
		}
		for _, line := range c.lastLines(ctx, &pod, container, secrets) {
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

func (c *Client) warnings(ctx context.Context, obj metav1.Object) []string {
	opts := metav1.ListOptions{FieldSelector: "type=Warning,involvedObject.uid=" + string(obj.GetUID())}
	list, err := c.Typed.CoreV1().Events(obj.GetNamespace()).List(ctx, opts)
	if err != nil {
		return []string{"events could not be read: " + err.Error()}
	}
	var lines []string
	for _, event := range list.Items[max(0, len(list.Items)-3):] {
		lines = append(lines, "event: "+event.Reason+": "+event.Message)
	}
	return lines
}
