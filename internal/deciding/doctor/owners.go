package doctor

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/owner"
)

// findOwners goes by a CRD's marks or, since plain Helm marks nothing from crds/, by the charts that ship it.
func (e *examination) findOwners() map[*unstructured.Unstructured]*summary {
	var releases []owner.Footprint
	for _, s := range e.living {
		releases = append(releases, s.Footprint)
	}
	owners := map[*unstructured.Unstructured]*summary{}
	for _, crd := range e.crds {
		if who := owner.Of(crd, nil); who != (owner.Owner{}) {
			owners[crd] = e.releases[who.Release]
		} else if users := owner.Users(crd, releases); len(users) > 0 {
			owners[crd] = e.livingWhere(func(s *summary) bool { return s.Stored == users[0].Stored })[0]
		}
	}
	return owners
}

// examineShadow finds a CRD that its release has abandoned for a namesake in another group.
func (e *examination) examineShadow(crd *unstructured.Unstructured) {
	installer := e.owners[crd]
	old := model.KindOf(crd)
	if installer == nil || installer.Shipped.Has(model.IDOf(crd)) {
		return
	}
	for _, other := range e.crds {
		if installer.Shipped.Has(model.IDOf(other)) && e.Catalog.Shadows(old, model.KindOf(other)) {
			e.Add(check.Shadowing(old, model.KindOf(other)))
		}
	}
}
