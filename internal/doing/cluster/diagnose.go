package cluster

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/ready"
	"github.com/refit-k8s/refit/internal/deciding/redact"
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
	return model.Map(list.Items[max(0, len(list.Items)-3):], func(e corev1.Event) string { return "event: " + e.Reason + ": " + e.Message })
}

// logLimit is the most bytes that are read of a log's last lines.
const logLimit = 8 << 10

// LastLines returns the end of a container's log, without the values of the
// pod's Secrets. One that never started has none.
func (c *Client) LastLines(ctx context.Context, pod *corev1.Pod, container string) []string {
	return c.lastLines(ctx, pod, container, c.secretsOf(ctx, pod))
}

func (c *Client) lastLines(ctx context.Context, pod *corev1.Pod, container string, secrets *podSecrets) []string {
	opts := &corev1.PodLogOptions{Container: container, TailLines: ptr.To[int64](10), LimitBytes: ptr.To[int64](logLimit)}
	log, err := c.Typed.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, opts).DoRaw(ctx)
	if err != nil || len(log) == 0 {
		return nil
	}
	if secrets.unread != nil {
		return []string{fmt.Sprintf("its log is not shown, since it may hold the values of %v", secrets.unread)}
	}
	return logLines(string(log), &secrets.Secrets)
}

func logLines(log string, secrets *redact.Secrets) []string {
	if len(log) >= logLimit { // the start of a value would not be recognised
		log = log[:strings.LastIndexByte(log[:logLimit], '\n')+1] + "(the rest is too long to show)"
	}
	var lines []string
	for line := range strings.Lines(secrets.Text(log)) {
		lines = append(lines, "log: "+strings.TrimRight(line, "\r\n"))
	}
	return lines
}

// podSecrets are those that a pod can print, whether or not the source holds them.
type podSecrets struct {
	redact.Secrets
	unread error
}

func (c *Client) secretsOf(ctx context.Context, pod *corev1.Pod) *podSecrets {
	secrets := &podSecrets{}
	for _, name := range secretNames(&pod.Spec) {
		id := model.NewID(model.Secret, pod.Namespace, name)
		secret, err := c.Get(ctx, id, "")
		secrets.Learn(secret)
		if err != nil {
			secrets.unread = cmp.Or(secrets.unread, fmt.Errorf("%s, which could not be read: %w", id, err))
		}
	}
	return secrets
}

// secretNames lists the Secrets that reach a pod's containers as files or variables.
func secretNames(spec *corev1.PodSpec) (names []string) {
	for _, volume := range spec.Volumes {
		if volume.Secret != nil {
			names = append(names, volume.Secret.SecretName)
		}
		for _, source := range ptr.Deref(volume.Projected, corev1.ProjectedVolumeSource{}).Sources {
			if source.Secret != nil {
				names = append(names, source.Secret.Name)
			}
		}
	}
	for _, container := range slices.Concat(spec.InitContainers, spec.Containers) {
		for _, source := range container.EnvFrom {
			if source.SecretRef != nil {
				names = append(names, source.SecretRef.Name)
			}
		}
		for _, variable := range container.Env {
			if from := variable.ValueFrom; from != nil && from.SecretKeyRef != nil {
				names = append(names, from.SecretKeyRef.Name)
			}
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}
