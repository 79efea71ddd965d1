package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"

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

// GetClientFor returns a client that can only get and list. As under Helm, an
// API version that is not served is an error, and an unknown kind has no objects.
func (l Lookup) GetClientFor(apiVersion, kind string) (dynamic.NamespaceableResourceInterface, bool, error) {
	gvk := schema.FromAPIVersionAndKind(apiVersion, kind)
	live := l.Client.Catalog
	served := live.Kinds[gvk.GroupKind()]
	c := lookupClient{Lookup: l, kind: gvk, namespaced: served.Namespaced}
	switch silence := live.Unavailable[gvk.GroupVersion()]; {
	case live.Serves(gvk):
		c.version = gvk.Version
	case silence != nil:
		return nil, false, fmt.Errorf("the API %s is unavailable: %w", apiVersion, silence)
	case l.Catalog.Serves(gvk) && len(served.Versions) > 0:
		c.version = served.Versions[0] // crds/ adds this version to a kind that may have objects
	case l.Catalog.Serves(gvk):
		if err := live.GroupError(gvk.Group); err != nil {
			return nil, false, fmt.Errorf("the API %s is unavailable: %w", gvk.Group, err)
		}
		c.namespaced = l.Catalog.Kinds[gvk.GroupKind()].Namespaced
	case !slices.Contains(l.Catalog.APIVersions, gvk.GroupVersion().String()):
		return nil, false, fmt.Errorf("the cluster does not serve the API version %q; ask .Capabilities.APIVersions before looking up a %s", apiVersion, kind)
	}
	return c, c.namespaced, nil
}

type lookupClient struct {
	dynamic.ResourceInterface // nil
	Lookup
	kind schema.GroupVersionKind
	// version is the one to read, or empty if the cluster can hold no such object.
	version    string
	namespaced bool
	namespace  string
}

func (c lookupClient) Namespace(namespace string) dynamic.ResourceInterface {
	c.namespace = namespace
	return c
}

func (c lookupClient) Get(_ context.Context, name string, _ metav1.GetOptions, _ ...string) (obj *unstructured.Unstructured, err error) {
	id := model.NewID(c.kind.GroupKind(), c.namespace, name)
	absent := apierrors.NewNotFound(schema.GroupResource{Group: c.kind.Group, Resource: c.kind.Kind}, name)
	if c.version == "" || c.namespaced && id.Namespace == "" {
		return nil, absent // no object has that address
	}
	err = c.read(id.String(), func() (err error) {
		obj, err = c.Client.Get(c.Context, id, c.version)
		return err
	})
	if err != nil {
		return nil, err
	}
	if obj == nil {
		return nil, absent
	}
	c.show(obj)
	return obj, nil
}

func (c lookupClient) List(context.Context, metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	list := &unstructured.UnstructuredList{Object: map[string]any{
		"kind": c.kind.Kind + "List", "metadata": map[string]any{"continue": "", "resourceVersion": ""},
	}}
	if c.version != "" {
		resource, err := c.Client.resource(c.kind.GroupKind(), c.version)
		if err != nil {
			return nil, err
		}
		err = c.read(model.Plural(c.kind.Kind), func() (err error) {
			list, err = Call(c.Context, c.Client, func() (*unstructured.UnstructuredList, error) {
				return c.Client.dynamic.Resource(resource).Namespace(c.namespace).List(c.Context, metav1.ListOptions{})
			})
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	list.SetAPIVersion(c.kind.GroupVersion().String())
	for i := range list.Items {
		c.show(&list.Items[i])
	}
	return list, nil
}

// show readies an object for a template. One that was read in another version
// is converted as the server does it for a CRD without a webhook.
func (c lookupClient) show(obj *unstructured.Unstructured) {
	obj.SetAPIVersion(c.kind.GroupVersion().String())
	c.Seen(obj)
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
	case apierrors.IsNotFound(err):
		return errors.New("reading " + what + ": the answer is a 404 that does not say whether it exists, as a gateway's: " + err.Error())
	case err != nil:
		return fmt.Errorf("reading %s: %w", what, err)
	}
	return nil
}
