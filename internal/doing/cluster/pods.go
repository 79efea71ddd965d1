package cluster

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Pods lists those of a namespace.
func (c *Client) Pods(ctx context.Context, namespace string, opts metav1.ListOptions) (*corev1.PodList, error) {
	return Call(ctx, c, func() (*corev1.PodList, error) { return c.Typed.CoreV1().Pods(namespace).List(ctx, opts) })
}

// Events lists those of a namespace, in one attempt.
func (c *Client) Events(ctx context.Context, namespace string, opts metav1.ListOptions) (*corev1.EventList, error) {
	return c.Typed.CoreV1().Events(namespace).List(ctx, opts)
}

// Log reads a container's, in one attempt.
func (c *Client) Log(ctx context.Context, pod *corev1.Pod, opts *corev1.PodLogOptions) ([]byte, error) {
	return c.Typed.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, opts).DoRaw(ctx)
}
