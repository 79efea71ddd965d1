package facts

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// WithFiles returns an Ask that passes objects from files, too, to whoever asks for a kind's objects.
func (ask Ask) WithFiles(files []model.Object) Ask {
	byKind := map[schema.GroupKind][]model.Object{}
	for _, o := range files {
		byKind[o.ID.GroupKind()] = append(byKind[o.ID.GroupKind()], o)
	}
	each := func(query Query, visit func(*unstructured.Unstructured)) {
		for _, o := range byKind[query.Kind] {
			obj := manifest.CopyMetadata(o.Body)
			obj.SetNamespace(o.ID.Namespace)
			visit(obj)
		}
	}
	return func(questions ...Question) {
		ask(questions...)
		for _, question := range questions {
			switch q := question.(type) {
			case *Each:
				each(q.Query, q.Visit)
			case *Scan:
				each(q.Query, func(obj *unstructured.Unstructured) {
					if !q.Converted || obj.GroupVersionKind().Version == q.Version {
						obj.SetGroupVersionKind(q.Kind.WithVersion(q.Version))
						q.Visit(obj)
					}
				})
			}
		}
	}
}
