package planner

import (
	"slices"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/release"
)

// checkShadows finds the CRDs that the source has abandoned for a namesake in another group.
func checkShadows(e env, objs objects) {
	var own []model.ObjectID // read only when it is needed, since that parses the stored crds/
	for _, o := range objs.where(object.isCRD) {
		next := model.KindOf(o.Body)
		for _, old := range e.Catalog.Kinds {
			id := model.NewID(model.CRD, "", old.Resource+"."+old.Group)
			if !e.Catalog.Shadows(old, next) || objs.find(id) != nil {
				continue
			}
			if own == nil {
				own = append([]model.ObjectID{}, release.ShippedIDs(e.History)...)
			}
			if slices.Contains(own, id) {
				e.Add(check.Shadowing(old, next))
			}
		}
	}
}
