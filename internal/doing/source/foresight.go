package source

import (
	"cmp"
	"context"
	"slices"

	"helm.sh/helm/v4/pkg/engine"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// foresight lets lookup find those objects of crds/ that the cluster lacks.
// Helm creates them before it renders, and refit writes nothing until it has a plan.
type foresight struct {
	cluster   engine.ClientProvider
	installed []model.Object
	namespace string // the release's
}

func (f foresight) GetClientFor(apiVersion, kind string) (dynamic.NamespaceableResourceInterface, bool, error) {
	client, namespaced, err := f.cluster.GetClientFor(apiVersion, kind)
	if err != nil {
		return nil, false, err
	}
	gvk := schema.FromAPIVersionAndKind(apiVersion, kind)
	c := foreseeingClient{ResourceInterface: client, all: client}
	for _, o := range f.installed {
		if o.Body.GroupVersionKind() != gvk {
			continue
		}
		if o.ID.Namespace = cmp.Or(o.ID.Namespace, f.namespace); !namespaced {
			o.ID.Namespace = ""
		}
		c.coming = append(c.coming, o)
	}
	return c, namespaced, nil
}

type foreseeingClient struct {
	dynamic.ResourceInterface
	all       dynamic.NamespaceableResourceInterface
	coming    []model.Object
	namespace string
}

func (c foreseeingClient) Namespace(namespace string) dynamic.ResourceInterface {
	c.ResourceInterface, c.namespace = c.all.Namespace(namespace), namespace
	return c
}

func (c foreseeingClient) Get(ctx context.Context, name string, opts metav1.GetOptions, _ ...string) (*unstructured.Unstructured, error) {
	obj, err := c.ResourceInterface.Get(ctx, name, opts)
	i := slices.IndexFunc(c.coming, func(o model.Object) bool { return o.ID.Name == name && o.ID.Namespace == c.namespace })
	if i < 0 || !apierrors.IsNotFound(err) {
		return obj, err
	}
	return asCreated(c.coming[i]), nil
}

func (c foreseeingClient) List(ctx context.Context, opts metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	list, err := c.ResourceInterface.List(ctx, opts)
	if err != nil || len(c.coming) == 0 {
		return list, err
	}
	path := func(obj unstructured.Unstructured) string { return model.Path(model.IDOf(&obj)) }
	for _, o := range c.coming {
		listed := slices.ContainsFunc(list.Items, func(obj unstructured.Unstructured) bool { return path(obj) == model.Path(o.ID) })
		if !listed && (c.namespace == "" || c.namespace == o.ID.Namespace) {
			list.Items = append(list.Items, *asCreated(o))
		}
	}
	// In the server's order, so that the next run renders the same.
	slices.SortStableFunc(list.Items, func(a, b unstructured.Unstructured) int { return cmp.Compare(path(a), path(b)) })
	return list, nil
}

// asCreated returns a copy of an object, which a template may change. A CRD has
// its defaults, and the status of one that is established.
func asCreated(o model.Object) *unstructured.Unstructured {
	obj := o.Body.DeepCopy()
	obj.SetNamespace(o.ID.Namespace)
	var crd apiextensionsv1.CustomResourceDefinition
	if obj.GroupVersionKind() != model.CRD.WithVersion("v1") || runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &crd) != nil {
		return obj // the plan says what is wrong with a CRD
	}
	crd.Generation = 1
	crd.Status = apiextensionsv1.CustomResourceDefinitionStatus{Conditions: []apiextensionsv1.CustomResourceDefinitionCondition{
		{Type: apiextensionsv1.NamesAccepted, Status: apiextensionsv1.ConditionTrue},
		{Type: apiextensionsv1.Established, Status: apiextensionsv1.ConditionTrue},
	}}
	apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(&crd)
	crd.Status.AcceptedNames = crd.Spec.Names
	if fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&crd); err == nil {
		obj.Object = fields
	}
	return obj
}
