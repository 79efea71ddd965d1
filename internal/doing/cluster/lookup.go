package cluster

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Lookup serves the lookup function of Helm's templates. Helm takes every 404
// for absence, on which a chart makes up a new password. Here only the API
// server's own word counts, and what fails in passing is retried.
type Lookup struct {
	Context context.Context // Helm passes none on
	Client  *Client
	// Catalog also has the kinds of crds/, which Helm installs before it renders.
	Catalog *model.Catalog
	// Seen is shown each object that a template reads.
	Seen func(...*unstructured.Unstructured)
}

// GetClientFor returns a client that can only get and list.
func (l Lookup) GetClientFor(apiVersion, kind string) (dynamic.NamespaceableResourceInterface, bool, error) {
	gvk := schema.FromAPIVersionAndKind(apiVersion, kind)
	resource, err := l.Client.With(l.Catalog).resource(gvk.GroupKind(), gvk.Version)
	if err != nil {
		return nil, false, err
	}
	return lookupClient{Lookup: l, kind: gvk, resource: resource.GroupResource()}, l.Catalog.Kinds[gvk.GroupKind()].Namespaced, nil
}

type lookupClient struct {
	dynamic.ResourceInterface // nil
	Lookup
	kind      schema.GroupVersionKind
	resource  schema.GroupResource
	namespace string
}

func (c lookupClient) Namespace(namespace string) dynamic.ResourceInterface {
	c.namespace = namespace
	return c
}

func (c lookupClient) Get(_ context.Context, name string, _ metav1.GetOptions, _ ...string) (obj *unstructured.Unstructured, err error) {
	id := model.NewID(c.kind.GroupKind(), c.namespace, name)
	if id.Namespace == "" && c.Catalog.Kinds[c.kind.GroupKind()].Namespaced {
		return nil, apierrors.NewNotFound(c.resource, name) // no object has that address
	}
	err = c.read(id.String(), func() (err error) {
		obj, err = c.Client.Get(c.Context, id, c.kind.Version)
		return err
	})
	if err == nil && obj == nil {
		return nil, apierrors.NewNotFound(c.resource, name)
	}
	c.Seen(obj)
	return obj, err
}

func (c lookupClient) List(context.Context, metav1.ListOptions) (list *unstructured.UnstructuredList, err error) {
	resource, err := c.Client.resource(c.kind.GroupKind(), c.kind.Version)
	if err != nil {
		if err := unlessNotServed(err); err != nil {
			return nil, err
		}
		return nil, apierrors.NewNotFound(c.resource, "")
	}
	err = c.read(model.Plural(c.kind.Kind), func() (err error) {
		list, err = Call(c.Context, c.Client, func() (*unstructured.UnstructuredList, error) {
			return c.Client.dynamic.Resource(resource).Namespace(c.namespace).List(c.Context, metav1.ListOptions{})
		})
		return err
	})
	for i := 0; err == nil && i < len(list.Items); i++ {
		c.Seen(&list.Items[i])
	}
	return list, err
}

// read makes a request, and hides from Helm any 404 that it ends with.
func (c lookupClient) read(what string, request func() error) error {
	const attempts = 4
	n := 0
	err := Poll(c.Context, func() (bool, error) {
		err := request()
		if n++; apierrors.IsNotFound(err) && n < attempts {
			return false, nil
		}
		return true, err
	})
	switch {
	case apierrors.IsNotFound(err) && !c.Client.Catalog.Serves(c.kind):
		return fmt.Errorf("reading %s: the cluster does not serve that kind in %s", what, c.kind.GroupVersion())
	case apierrors.IsNotFound(err):
		return errors.New("reading " + what + ": the answer is a 404 that does not say whether it exists, as a gateway's: " + err.Error())
	case err != nil:
		return fmt.Errorf("reading %s: %w", what, err)
	}
	return nil
}
