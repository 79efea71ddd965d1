package cluster

import (
	"context"
	"errors"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/pager"

	"github.com/refit-k8s/refit/internal/apierr"
	"github.com/refit-k8s/refit/internal/model"
)

// Get reads an object in a version, or in the preferred one if that is empty.
// It returns nil only when the object is known not to exist.
func (c *Client) Get(ctx context.Context, id model.ObjectID, version string) (*unstructured.Unstructured, error) {
	resource, err := c.resource(id.GroupKind(), version)
	if err != nil {
		return nil, unlessNotServed(err)
	}
	obj, err := Call(ctx, c, func() (*unstructured.Unstructured, error) {
		return c.dynamic.Resource(resource).Namespace(id.Namespace).Get(ctx, id.Name, metav1.GetOptions{})
	})
	if apierr.Absent(err) {
		return nil, nil
	}
	return obj, err
}

// unlessNotServed drops the error for a kind that does not exist, and so has no objects.
func unlessNotServed(err error) error {
	if errors.As(err, &notServedError{}) {
		return nil
	}
	return err
}

// Query selects objects of one kind.
type Query struct {
	Kind      schema.GroupKind
	Version   string // the preferred one if empty
	Namespace string // all if empty
	Labels    string
	Fields    string
}

// Each streams the objects that a query selects, reading ahead by a page.
func (c *Client) Each(ctx context.Context, q Query, visit func(*unstructured.Unstructured) error) error {
	return each(ctx, c, q, visit, func(r schema.GroupVersionResource, opts metav1.ListOptions) (runtime.Object, error) {
		return c.dynamic.Resource(r).Namespace(q.Namespace).List(ctx, opts)
	})
}

// EachHead is Each for metadata alone.
func (c *Client) EachHead(ctx context.Context, q Query, visit func(*metav1.PartialObjectMetadata) error) error {
	return each(ctx, c, q, visit, func(r schema.GroupVersionResource, opts metav1.ListOptions) (runtime.Object, error) {
		return c.meta.Resource(r).Namespace(q.Namespace).List(ctx, opts)
	})
}

type lister func(schema.GroupVersionResource, metav1.ListOptions) (runtime.Object, error)

func each[T runtime.Object](ctx context.Context, c *Client, q Query, visit func(T) error, list lister) error {
	resource, err := c.resource(q.Kind, q.Version)
	if err != nil {
		return unlessNotServed(err)
	}
	pages := pager.New(func(ctx context.Context, opts metav1.ListOptions) (runtime.Object, error) {
		page := func() (runtime.Object, error) { return list(resource, opts) }
		result, err := Call(ctx, c, page)
		// A listing can outlast the snapshot that it started from. It then goes on
		// from the same name in the present state, and misses no object that lasted.
		if opts.Continue = apierr.Continuation(err); opts.Continue != "" {
			return Call(ctx, c, page)
		}
		return result, err
	})
	pages.PageBufferSize = 1
	opts := metav1.ListOptions{LabelSelector: q.Labels, FieldSelector: q.Fields}
	return pages.EachListItemWithAlloc(ctx, opts, func(obj runtime.Object) error { return visit(obj.(T)) })
}

// List returns all the objects that a query selects.
func (c *Client) List(ctx context.Context, q Query) ([]*unstructured.Unstructured, error) {
	var all []*unstructured.Unstructured
	err := c.Each(ctx, q, func(obj *unstructured.Unstructured) error {
		all = append(all, obj)
		return nil
	})
	return all, err
}

// Heads returns the metadata of all the objects that a query selects.
func (c *Client) Heads(ctx context.Context, q Query) ([]*metav1.PartialObjectMetadata, error) {
	var all []*metav1.PartialObjectMetadata
	err := c.EachHead(ctx, q, func(head *metav1.PartialObjectMetadata) error {
		all = append(all, head)
		return nil
	})
	return all, err
}

// Can asks the server whether the user has a right.
func (c *Client) Can(ctx context.Context, right authorizationv1.ResourceAttributes) (bool, error) {
	review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &right}}
	answer, err := Call(ctx, c, func() (*authorizationv1.SelfSubjectAccessReview, error) {
		return c.Typed.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, review, metav1.CreateOptions{})
	})
	return err == nil && answer.Status.Allowed, err
}

// GetClientFor serves the lookup function of Helm's templates.
func (c *Client) GetClientFor(apiVersion, kind string) (dynamic.NamespaceableResourceInterface, bool, error) {
	gvk := schema.FromAPIVersionAndKind(apiVersion, kind)
	resource, err := c.resource(gvk.GroupKind(), gvk.Version)
	if err != nil {
		return nil, false, err
	}
	return c.dynamic.Resource(resource), c.Catalog.Kinds[gvk.GroupKind()].Namespaced, nil
}
