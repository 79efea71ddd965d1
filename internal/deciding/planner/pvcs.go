package planner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/statefulset"
)

// checkRetention finds the PVCs that the StatefulSet controller would delete. An undo keeps them in any case.
func checkRetention(e env, objs objects) {
	for _, o := range objs {
		if !model.Is(o.ID, model.StatefulSet) || o.leftAlone() {
			continue
		}
		if o.writes() && (statefulset.Deletes(o.write.Live, statefulset.WhenScaled) || statefulset.Deletes(o.write.Object, statefulset.WhenScaled)) {
			checkScaling(e, o)
		}
		if o.hook == nil && !manifest.Keeps(o.Body) && statefulset.Deletes(o.outcome(), statefulset.WhenDeleted) {
			e.Add(check.ClaimDeletion.Warn(o.ID, "Its whenDeleted is Delete, so a plain `helm uninstall` deletes its PVCs, and so does a `helm upgrade` that drops it.",
				"set whenDeleted to Retain, or remove it only with refit, which keeps them."))
		}
	}
}

func checkScaling(e env, o object) {
	exists := map[string]bool{}
	pods := &facts.Ordinals{StatefulSet: o.ID}
	all := &facts.Heads{Query: facts.Query{Kind: model.PVC, Namespace: o.ID.Namespace}, Visit: func(head *metav1.PartialObjectMetadata) { exists[head.Name] = true }}
	e.Ask(pods, all)
	after := o.outcome()
	if _, set, _ := unstructured.NestedFieldNoCopy(o.write.Object.Object, "spec", "replicas"); !set && (o.write.Replace || o.write.Live == nil) {
		after = after.DeepCopy() // a replacement keeps its predecessor's size
		size := max(1, int64(len(pods.Value)))
		if o.write.Live != nil {
			size = model.Replicas(o.write.Live)
		}
		_ = unstructured.SetNestedField(after.Object, size, "spec", "replicas") // it has a spec
	}
	pvcs := statefulset.Claims(o.ID, after, statefulset.Condemned(o.write.Live, after, pods.Value)...)
	if pvcs = slices.DeleteFunc(pvcs, func(id model.ObjectID) bool { return all.Err() == nil && !exists[id.Name] }); len(pvcs) > 0 {
		e.Add(check.ClaimDeletion.Of(pvcs).Block(o.ID,
			fmt.Sprintf("Its whenScaled is Delete, so the pods that this change removes take %s with them: %s.", model.Count(len(pvcs), "PVC"), model.FewPaths(pvcs)),
			"set whenScaled to Retain, or {option}.", check.ClaimDeletion.Allow()))
	}
}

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
func checkEmptyPVCs(e env, objs objects) {
	if !slices.ContainsFunc(e.From.Latest().Objects, func(o model.Object) bool { return len(mounted(o)) > 0 }) {
		return
	}
	for _, o := range objs.manifest() {
		live := e.Ask.Get(mounted(o.Object)...)
		empty := slices.DeleteFunc(mounted(o.Object), func(id model.ObjectID) bool {
			e.Unreadable(id, live[id].Err())
			return !live.Absent(id) || prefilled(objs.find(id))
		})
		if len(empty) > 0 {
			e.Add(check.EmptyClaims.Block(o.ID,
				fmt.Sprintf("It would start on new, empty PVCs (%s), while the data stays in those of release %s.", model.FewPaths(empty), e.From.Release),
				"create those PVCs with the data first, or {option}.", check.EmptyClaims.Allow()))
		}
	}
}

// checkOperatorPVCs is checkEmptyPVCs for what the operator makes from the release's custom resources.
func checkOperatorPVCs(e env, o outline, made []operatorMade, heirOf counterpart) {
	for _, d := range o.pruning.deletions {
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
		if len(pvcs) == 0 || !slices.ContainsFunc(o.objects, func(o object) bool { return model.Is(o.ID, resource.GroupKind()) }) {
			continue // or else nothing starts in its place
		}
		slices.SortFunc(pvcs, model.CompareIDs)
		if parted := partedFrom(e, o.objects, resource, heirOf(resource), slices.Compact(pvcs)); len(parted) > 0 {
			e.Add(check.EmptyClaims.Of(parted).Block(resource,
				fmt.Sprintf("The move deletes it, and the workloads that the operator made from it. Their successors would start on new, empty PVCs, while the data stays in %s.", model.FewPaths(parted)),
				"create the new PVCs with the data first, or {option}.", check.EmptyClaims.Allow()))
		}
	}
}

// partedFrom returns those of a custom resource's PVCs for which its counterpart has none. Operators name PVCs after the resource.
func partedFrom(e env, objs objects, resource model.ObjectID, heir *object, pvcs []model.ObjectID) []model.ObjectID {
	return slices.DeleteFunc(pvcs, func(old model.ObjectID) bool {
		if heir == nil {
			return e.Ask.Get(old).Absent(old)
		}
		next := model.NewID(model.PVC, cmp.Or(heir.ID.Namespace, old.Namespace), strings.Replace(old.Name, resource.Name, heir.ID.Name, 1))
		live := e.Ask.Get(old, next)
		return live.Absent(old) || live[next].Value != nil || prefilled(objs.find(next))
	})
}

// prefilled reports whether the source's PVC names where its data comes from.
func prefilled(pvc *object) bool {
	if pvc == nil {
		return false
	}
	spec, _ := pvc.Body.Object["spec"].(map[string]any)
	return model.Text(spec, "volumeName") != "" || spec["dataSource"] != nil || spec["dataSourceRef"] != nil
}
