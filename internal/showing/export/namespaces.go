package export

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/owner"
)

// namespaceRule may change a Namespace of plain manifests. It returns what goes into their chart, or nil.
type namespaceRule func(d *delivery, body *unstructured.Unstructured) *unstructured.Unstructured

// applyFirst is Flux's rule. Helm needs the release's namespace before it applies
// anything, and fails on finding there one that it meant to create.
func applyFirst(d *delivery, body *unstructured.Unstructured) *unstructured.Unstructured {
	manifest.Annotate(body, manifest.Policy, "keep")
	d.namespaces = append(d.namespaces, body)
	return nil
}

// neverPrune is Argo CD's rule. It applies Namespaces first by itself.
func neverPrune(_ *delivery, body *unstructured.Unstructured) *unstructured.Unstructured {
	guardFromArgo([]*unstructured.Unstructured{body})
	return body
}

// precedeOwnNamespace has Flux create the release's namespace where the chart has
// a template for it too, with the marks by which Helm then adopts it.
func (f flux) precedeOwnNamespace() {
	id := model.NewID(model.Namespace, "", f.target.Release.Namespace)
	for _, o := range f.rendering.Objects {
		if o.ID == id && !o.OutsideManifest && f.source.IsChart() {
			applyFirst(f.delivery, owner.Mark(model.NewNamespace(id.Name), f.target.Release))
		}
	}
}
