package planner

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/statefulset"
)

// considerScaling asks about a StatefulSet whose controller deletes PVCs. An undo keeps them in any case.
func (d *Draft) considerScaling(it *item) {
	deletes := statefulset.Deletes(it.step.Live, statefulset.WhenScaled) || statefulset.Deletes(it.step.Object, statefulset.WhenScaled)
	if deletes && d.in.Mode != Undo {
		it.scaling = &Scaling{ID: it.ID}
		d.probes.Scalings = append(d.probes.Scalings, it.scaling)
	}
}

// judgeScaling finds the PVCs that the StatefulSet controller would delete.
func (d *Draft) judgeScaling(it *item) {
	if it.scaling == nil || !it.writes() {
		return
	}
	after := it.outcome()
	if _, set, _ := unstructured.NestedFieldNoCopy(it.step.Object.Object, "spec", "replicas"); !set && (it.step.Replace || it.step.Live == nil) {
		after = after.DeepCopy() // a replacement keeps its predecessor's size
		size := max(1, int64(len(it.scaling.Pods)))
		if it.step.Live != nil {
			size = model.Replicas(it.step.Live)
		}
		_ = unstructured.SetNestedField(after.Object, size, "spec", "replicas") // it has a spec
	}
	claims := statefulset.Claims(it.ID, after, statefulset.Condemned(it.step.Live, after, it.scaling.Pods)...)
	claims = slices.DeleteFunc(claims, func(id model.ObjectID) bool { return it.scaling.Err == nil && !slices.Contains(it.scaling.Claims, id) })
	if len(claims) == 0 {
		return
	}
	finding := check.ClaimDeletion.Block(it.ID,
		fmt.Sprintf("Its whenScaled is Delete, so the pods that this change removes take %s with them: %s.", model.Count(len(claims), "PVC"), model.FewPaths(claims)),
		"set whenScaled to Retain, or pass --allow claim-deletion="+ref(it.ID)+".")
	finding.Affected = claims
	d.add(finding)
}

// warnOfUninstall names the PVCs that no keep annotation saves from plain Helm.
func (d *Draft) warnOfUninstall() {
	for _, it := range d.items {
		if model.Is(it.ID, model.StatefulSet) && !it.idle && d.in.Mode != Undo && !manifest.Keeps(it.Body) && statefulset.Deletes(it.outcome(), statefulset.WhenDeleted) {
			d.add(check.ClaimDeletion.Warn(it.ID, "Its whenDeleted is Delete, so a plain `helm uninstall` deletes its PVCs, and so does a `helm upgrade` that drops it.",
				"set whenDeleted to Retain, or remove it only with refit, which keeps them."))
		}
	}
}
