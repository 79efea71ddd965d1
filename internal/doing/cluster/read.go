package cluster

import (
	"context"
	"net/url"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Get reads an object in a version, or in the preferred one if that is empty.
// It returns nil only when the object is known not to exist.
func (c *Client) Get(ctx context.Context, id model.ObjectID, version string) (*unstructured.Unstructured, error) {
	resource, err := c.locate(ctx, id.GroupKind(), version)
	if err != nil {
		return nil, apierr.Unless(err, notServed)
	}
	obj, err := callCaughtUp(ctx, c, resource, func() (*unstructured.Unstructured, error) {
		return c.dynamic.Resource(resource).Namespace(id.Namespace).Get(ctx, id.Name, metav1.GetOptions{})
	})
	if err != nil {
		return nil, apierr.Unless(err, apierr.Absent)
	}
	return c.unpruned(ctx, resource, obj)
}

// Can asks the server whether the user has an RBAC permission.
func (c *Client) Can(ctx context.Context, permission authorizationv1.ResourceAttributes) (bool, error) {
	review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &permission}}
	answer, err := Call(ctx, c, func() (*authorizationv1.SelfSubjectAccessReview, error) {
		return c.Typed.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, review, metav1.CreateOptions{})
	})
	return err == nil && answer.Status.Allowed, err
}

// ID returns what tells the cluster from others, as far as the user may read it.
func (c *Client) ID(ctx context.Context) (id model.ClusterID) {
	if server, err := url.Parse(c.host); err == nil {
		id.Server = server.Host
	}
	if namespace, _ := c.Get(ctx, model.NamespaceID(metav1.NamespaceSystem), ""); namespace != nil {
		id.UID = string(namespace.GetUID())
	}
	return id
}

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
