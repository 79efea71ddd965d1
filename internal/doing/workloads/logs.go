package workloads

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/redact"
	"github.com/refit-k8s/refit/internal/doing/cluster"
)

// logLimit is the most bytes that are read of a log's last lines.
const logLimit = 8 << 10

// LastLines returns the end of a container's log, without the values of the
// pod's Secrets. One that never started has none.
func LastLines(ctx context.Context, c *cluster.Client, pod *corev1.Pod, container string) []string {
	return lastLines(ctx, c, pod, container, secretsOf(ctx, c, pod))
}

func lastLines(ctx context.Context, c *cluster.Client, pod *corev1.Pod, container string, secrets *podSecrets) []string {
	opts := &corev1.PodLogOptions{Container: container, TailLines: ptr.To[int64](10), LimitBytes: ptr.To[int64](logLimit)}
	log, err := c.Log(ctx, pod, opts)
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

func secretsOf(ctx context.Context, c *cluster.Client, pod *corev1.Pod) *podSecrets {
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
