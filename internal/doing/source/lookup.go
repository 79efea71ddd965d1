package source

import (
	"cmp"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Lookup reads one object or, without a name, all of a kind, from a cluster that is to serve the catalog.
type Lookup func(catalog *model.Catalog, kind schema.GroupVersionKind, namespace, name string) (*unstructured.UnstructuredList, error)

// lookup is the templates' function. It also finds those objects of crds/ that the cluster
// lacks: Helm creates them before it renders, and refit writes nothing until it has a plan.
func (t Target) lookup(catalog *model.Catalog, installed []model.Object, kind schema.GroupVersionKind, namespace, name string) (map[string]any, error) {
	if !catalog.Kinds[kind.GroupKind()].Namespaced {
		namespace = ""
	}
	list, err := t.Lookup(catalog, kind, namespace, name)
	if err != nil {
		return nil, err
	}
	// One that was read in another version is converted as the server does it for a CRD without a webhook.
	list.SetAPIVersion(kind.GroupVersion().String())
	for _, item := range list.Items {
		item.SetAPIVersion(kind.GroupVersion().String())
	}
	path := func(obj unstructured.Unstructured) string { return model.Path(model.IDOf(&obj)) }
	for _, o := range installed {
		o.ID = catalog.Place(o.ID, t.Release.Namespace)
		asked := o.ID == model.NewID(kind.GroupKind(), namespace, name) || name == "" && (namespace == "" || namespace == o.ID.Namespace)
		if asked && o.Body.GroupVersionKind() == kind && !slices.ContainsFunc(list.Items, func(obj unstructured.Unstructured) bool { return path(obj) == model.Path(o.ID) }) {
			list.Items = append(list.Items, *asCreated(o))
			// In the server's order, so that the next run renders the same.
			slices.SortStableFunc(list.Items, func(a, b unstructured.Unstructured) int { return cmp.Compare(path(a), path(b)) })
		}
	}
	switch {
	case name == "":
		return list.UnstructuredContent(), nil
	case len(list.Items) == 0:
		return map[string]any{}, nil
	}
	return list.Items[0].Object, nil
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
