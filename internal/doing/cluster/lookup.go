package cluster

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Lookup reads for the lookup function of Helm's templates: one object or, without a name, all. Helm takes
// every 404 for absence, on which a chart makes up a new password. Here only the API server's own word
// counts, and what fails in passing is retried. next also has the kinds of crds/, which Helm installs before it renders.
func (c *Client) Lookup(ctx context.Context, next *model.Catalog, kind schema.GroupVersionKind, namespace, name string) (*unstructured.UnstructuredList, error) {
	list := &unstructured.UnstructuredList{Object: map[string]any{
		"apiVersion": kind.GroupVersion().String(), "kind": kind.Kind + "List", "metadata": map[string]any{"continue": "", "resourceVersion": ""},
	}}
	version, err := c.lookupVersion(next, kind)
	served := c.Catalog.Kinds[kind.GroupKind()]
	if err != nil || version == "" || served.Namespaced && namespace == "" && name != "" { // no object has that address
		return list, err
	}
	if name != "" {
		id := model.NewID(kind.GroupKind(), namespace, name)
		obj, err := despite404(ctx, id.String(), func() (*unstructured.Unstructured, error) { return c.Get(ctx, id, version) })
		if obj != nil {
			list.Items = append(list.Items, *obj)
		}
		return list, err
	}
	resource := kind.GroupKind().WithVersion(version).GroupVersion().WithResource(served.Resource)
	return despite404(ctx, model.Plural(kind.Kind), func() (*unstructured.UnstructuredList, error) {
		return callServed(ctx, c, resource, func() (*unstructured.UnstructuredList, error) {
			return c.dynamic.Resource(resource).Namespace(namespace).List(ctx, metav1.ListOptions{})
		})
	})
}

// lookupVersion returns the one to read, or "" if the cluster can hold no such object. As under
// Helm, an API version that is not served is an error, and an unknown kind has no objects.
func (c *Client) lookupVersion(next *model.Catalog, kind schema.GroupVersionKind) (string, error) {
	versions := c.Catalog.Kinds[kind.GroupKind()].Versions
	switch silence := c.Catalog.Unavailable[kind.GroupVersion()]; {
	case c.Catalog.Serves(kind):
		return kind.Version, nil
	case silence != nil:
		return "", fmt.Errorf("the API %s is unavailable: %w", kind.GroupVersion(), silence)
	case next.Serves(kind) && len(versions) > 0:
		return versions[0], nil // crds/ adds this version to a kind that may have objects
	case next.Serves(kind) && c.Catalog.GroupError(kind.Group) != nil:
		return "", fmt.Errorf("the API %s is unavailable: %w", kind.Group, c.Catalog.GroupError(kind.Group))
	case !slices.Contains(next.APIVersions, kind.GroupVersion().String()):
		return "", fmt.Errorf("the cluster does not serve the API version %q; ask .Capabilities.APIVersions before looking up a %s", kind.GroupVersion(), kind.Kind)
	}
	return "", nil
}

// despite404 repeats a read that ends with a 404, and then takes that for a failure.
func despite404[T any](ctx context.Context, what string, read func() (*T, error)) (result *T, err error) {
	left := 4
	err = Poll(ctx, func() (bool, error) {
		left--
		result, err = read()
		if apierrors.IsNotFound(err) && left > 0 {
			return false, nil
		}
		return true, err
	})
	switch {
	case apierrors.IsNotFound(err):
		return nil, fmt.Errorf("reading %s: the answer is a 404 that does not say whether it exists, as a gateway's: %w", what, err)
	case err != nil:
		return nil, fmt.Errorf("reading %s: %w", what, err)
	}
	return result, nil
}
