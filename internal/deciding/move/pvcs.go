package move

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/pods"
)

// checkOperatorPVCs is checkVolumes for what the operator makes from the release's custom resources.
func checkOperatorPVCs(e pass.Env, o outline.Outline, made []operatorMade, successorOf counterpart) {
	claims := map[model.ObjectID][]model.ObjectID{}
	for _, d := range o.Pruning.Deletions {
		for _, dependent := range d.Dependents {
			if resource := model.IDOf(d.Live); model.Custom(resource) && model.Is(dependent.ID, model.PVC) {
				claims[resource] = append(claims[resource], dependent.ID)
			}
		}
	}
	for _, m := range made {
		claims[m.from] = append(claims[m.from], pods.Claims(model.Object{ID: model.IDOf(m.live), Body: m.live})...)
	}
	for _, resource := range model.Map(o.Leaving(), model.IDOf) {
		pvcs := claims[resource]
		if len(pvcs) == 0 || !e.Moving() && successorOf(resource) == nil || !slices.ContainsFunc(o.Objects, func(o outline.Object) bool { return model.Is(o.ID, resource.GroupKind()) }) {
			continue // or else nothing starts in its place
		}
		slices.SortFunc(pvcs, model.CompareIDs)
		if parted := partedFrom(e, o.Objects, resource, successorOf(resource), slices.Compact(pvcs)); len(parted) > 0 {
			fate := "It is deleted, and the workloads that the operator made from it."
			if !o.Pruning.Deleted.Has(resource) {
				fate = "Another takes its place, and that of the workloads that the operator made from it."
			}
			e.Add(check.EmptyClaims.Of(parted).Block(resource,
				fmt.Sprintf("%s Their successors would start on new, empty PVCs, while the data stays in %s.", fate, model.FewPaths(parted)),
				"create the new PVCs with the data first, or {option}.", check.EmptyClaims.Allow()))
		}
	}
}

// partedFrom returns those of a custom resource's PVCs for which its counterpart has none. Operators name PVCs after the resource.
func partedFrom(e pass.Env, objs outline.Objects, resource model.ObjectID, successor *outline.Object, pvcs []model.ObjectID) []model.ObjectID {
	return slices.DeleteFunc(pvcs, func(old model.ObjectID) bool {
		if successor == nil {
			return e.Ask.Get(old).Absent(old)
		}
		next := model.NewID(model.PVC, cmp.Or(successor.ID.Namespace, old.Namespace), strings.Replace(old.Name, resource.Name, successor.ID.Name, 1))
		live := e.Ask.Get(old, next)
		return live.Absent(old) || live[next].Value != nil || prefilled(objs.Find(next))
	})
}
