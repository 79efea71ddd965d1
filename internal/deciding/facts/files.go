package facts

import (
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// WithFiles returns an Ask that passes objects from files, too, to whoever asks for a kind's objects.
func (ask Ask) WithFiles(files []model.Object) Ask {
	return func(questions ...Question) {
		ask(questions...)
		for _, question := range questions {
			for _, o := range files {
				obj := manifest.CopyMetadata(o.Body)
				obj.SetNamespace(o.ID.Namespace)
				if q, ok := question.(*Each); ok && model.Is(o.ID, q.Kind) {
					q.Visit(obj)
				} else if q, ok := question.(*Scan); ok && model.Is(o.ID, q.Kind) && (!q.Converted || obj.GroupVersionKind().Version == q.Version) {
					obj.SetGroupVersionKind(q.Kind.WithVersion(q.Version))
					q.Visit(obj)
				}
			}
		}
	}
}
