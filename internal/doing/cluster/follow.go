package cluster

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Visitor is shown an object's states in turn. gone marks the last state of one
// that was deleted.
type Visitor func(obj *unstructured.Unstructured, gone bool) (done bool)

// Follow shows visit an object, from the given state on, until visit is done or
// the context ends. It watches, and reads instead whenever a watch drops or is refused.
func (c *Client) Follow(ctx context.Context, obj *unstructured.Unstructured, visit Visitor) error {
	uid := obj.GetUID()
	track := func(next *unstructured.Unstructured, gone bool) bool {
		obj = next
		return visit(next, gone)
	}
	if visit(obj, false) || c.watch(ctx, obj, track) {
		return nil
	}
	return Poll(ctx, func() (bool, error) {
		now, err := c.Get(ctx, model.IDOf(obj), obj.GroupVersionKind().Version)
		if err != nil {
			return false, err
		}
		if now == nil || now.GetUID() != uid {
			return visit(obj, true), nil
		}
		return track(now, false) || c.watch(ctx, now, track), nil
	})
}

// watch returns false if the watch is refused, or ends before visit is done.
func (c *Client) watch(ctx context.Context, obj *unstructured.Unstructured, visit Visitor) bool {
	resource, err := c.resource(model.IDOf(obj).GroupKind(), obj.GroupVersionKind().Version)
	if err != nil {
		return false
	}
	opts := metav1.ListOptions{FieldSelector: "metadata.name=" + obj.GetName(), ResourceVersion: obj.GetResourceVersion()}
	w, err := c.dynamic.Resource(resource).Namespace(obj.GetNamespace()).Watch(ctx, opts)
	if err != nil {
		return false
	}
	defer w.Stop()
	for event := range w.ResultChan() {
		next, ok := event.Object.(*unstructured.Unstructured)
		if !ok || event.Type == watch.Error {
			break
		}
		if visit(next, event.Type == watch.Deleted) {
			return true
		}
	}
	return false
}
