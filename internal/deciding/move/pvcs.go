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
	"github.com/refit-k8s/refit/internal/deciding/statefulset"
)

// mounted returns the PVCs that a workload's first pod mounts.
func mounted(o model.Object) []model.ObjectID {
	pvcs := statefulset.Claims(o.ID, o.Body, statefulset.Ordinals(o.Body).Start)
	for _, volume := range model.Maps(model.PodSpec(o.Body), "volumes") {
		if name := model.Text(volume, "persistentVolumeClaim", "claimName"); name != "" {
			pvcs = append(pvcs, model.NewID(model.PVC, o.ID.Namespace, name))
		}
	}
	return pvcs
}

// checkEmptyPVCs finds the workloads that a move would part from their data.
func checkEmptyPVCs(e pass.Env, objs outline.Objects) {
	if !slices.ContainsFunc(e.From.Latest().Objects, func(o model.Object) bool { return len(mounted(o)) > 0 }) {
		return
	}
	for _, o := range objs.Manifest() {
		live := e.Ask.Get(mounted(o.Object)...)
		empty := slices.DeleteFunc(mounted(o.Object), func(id model.ObjectID) bool {
			e.Unreadable(id, live[id].Err())
			return !live.Absent(id) || prefilled(objs.Find(id))
		})
		if len(empty) > 0 {
			e.Add(check.EmptyClaims.Block(o.ID,
				fmt.Sprintf("It would start on new, empty PVCs (%s), while the data stays in those of release %s.", model.FewPaths(empty), e.From.Release),
				"create those PVCs with the data first, or {option}.", check.EmptyClaims.Allow()))
		}
	}
}

// checkOperatorPVCs is checkEmptyPVCs for what the operator makes from the release's custom resources.
func checkOperatorPVCs(e pass.Env, o outline.Outline, made []operatorMade, successorOf counterpart) {
	for _, d := range o.Pruning.Deletions {
		resource := model.IDOf(d.Live)
		var pvcs []model.ObjectID
		for _, dependent := range d.Dependents {
			if model.Custom(resource) && model.Is(dependent.ID, model.PVC) {
				pvcs = append(pvcs, dependent.ID)
			}
		}
		for _, m := range made {
			if m.from == resource {
				pvcs = append(pvcs, mounted(model.Object{ID: model.IDOf(m.live), Body: m.live})...)
			}
		}
		if len(pvcs) == 0 || !slices.ContainsFunc(o.Objects, func(o outline.Object) bool { return model.Is(o.ID, resource.GroupKind()) }) {
			continue // or else nothing starts in its place
		}
		slices.SortFunc(pvcs, model.CompareIDs)
		if parted := partedFrom(e, o.Objects, resource, successorOf(resource), slices.Compact(pvcs)); len(parted) > 0 {
			e.Add(check.EmptyClaims.Of(parted).Block(resource,
				fmt.Sprintf("The move deletes it, and the workloads that the operator made from it. Their successors would start on new, empty PVCs, while the data stays in %s.", model.FewPaths(parted)),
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

// prefilled reports whether the source's PVC names where its data comes from.
func prefilled(pvc *outline.Object) bool {
	if pvc == nil {
		return false
	}
	spec, _ := pvc.Body.Object["spec"].(map[string]any)
	return model.Text(spec, "volumeName") != "" || spec["dataSource"] != nil || spec["dataSourceRef"] != nil
}
