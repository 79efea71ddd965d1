package doctor

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/owner"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// findOwners goes by a CRD's marks or, since plain Helm marks nothing from crds/, by the charts that ship it.
func (e *examination) findOwners() {
	var releases []owner.Footprint
	for _, s := range e.living {
		releases = append(releases, s.Footprint)
	}
	e.owners = map[*unstructured.Unstructured]*summary{}
	for _, crd := range e.crds {
		if who := owner.Of(crd, nil); who != (owner.Owner{}) {
			e.owners[crd] = e.releases[who.Release]
		} else if users := owner.Users(crd, releases); len(users) > 0 {
			e.owners[crd] = e.living[slices.IndexFunc(e.living, func(s *summary) bool { return s.Stored == users[0].Stored })]
		}
	}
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

func (e *examination) examineOwners(crd *unstructured.Unstructured) {
	id := model.IDOf(crd)
	who := owner.Of(crd, nil)
	marked := who.Release
	listers := slices.DeleteFunc(slices.Clone(e.living), func(s *summary) bool { return !s.listed.Has(id) })
	var names []string
	for _, s := range listers {
		names = append(names, s.Release.String())
	}
	holder, known := e.releases[marked]
	switch {
	case len(names) > 1 && slices.Contains(listers, holder):
		e.Add(check.CRDListedTwice.Block(id, fmt.Sprintf("The releases %s all list it, and each one's upgrade overwrites it. It is marked for %s.",
			strings.Join(names, ", "), marked), fixCommand))
		for _, s := range listers {
			if s != holder {
				e.lock(s.lock)
				e.records = append(e.records, plan.Do("", plan.Disown{Revision: plan.Revision{Release: s.lock.Release, Details: []string{"drops " + id.Name}}, IDs: []model.ObjectID{id}})...)
			}
		}
	case len(names) > 1:
		e.Add(check.CRDListedTwice.Block(id, "The releases "+strings.Join(names, ", ")+" all list it, and it is marked for none of them.",
			"upgrade the one that should have it with `refit apply`, then: "+fixCommand))
	case known && holder == nil && !who.Alive() && crd.GetDeletionTimestamp() == nil:
		cause := fmt.Sprintf("They are marked for release %s, which is gone, so Helm refuses them to a release of any other name.", marked)
		e.Add(check.CRDOwnerGone.Because(cause).Block(id,
			fmt.Sprintf("It is marked for release %s, which is gone, so Helm refuses it to a release of any other name. It has %s.", marked, e.objects(crd)),
			"refit apply RELEASE SOURCE"))
	}
}
