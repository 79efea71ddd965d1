package cluster

import (
	"context"
	"net/url"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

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
