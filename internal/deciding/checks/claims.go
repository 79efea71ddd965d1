package checks

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/statefulset"
)

var claimDeletion = Pass{Check: check.ClaimDeletion, On: OnDeploy | OnRollback | OnMerge, Run: checkRetention}

// checkRetention finds the PVCs that the StatefulSet controller would delete. An undo keeps them in any case.
func checkRetention(c check.Check, e pass.Env, planned outline.Outline) {
	for _, o := range planned.Objects {
		if !model.Is(o.ID, model.StatefulSet) || o.LeftAlone() {
			continue
		}
		if o.Writes() && (statefulset.Deletes(o.Live, statefulset.WhenScaled) || statefulset.Deletes(o.Write.Object, statefulset.WhenScaled)) {
			checkScaling(c, e, o)
		}
		if e.Release.Name != "" && o.Hook == nil && !manifest.Keeps(o.Body) && statefulset.Deletes(o.Outcome(), statefulset.WhenDeleted) {
			e.Add(c.Warn(o.ID, "Its whenDeleted is Delete, so a plain `helm uninstall` deletes its PVCs, and so does a `helm upgrade` that drops it.",
				"set whenDeleted to Retain, or remove it only with refit, which keeps them."))
		}
	}
}

func checkScaling(c check.Check, e pass.Env, o outline.Object) {
	exists := map[string]bool{}
	pods := &facts.Ordinals{StatefulSet: o.ID}
	all := &facts.Heads{Query: facts.Query{Kind: model.PVC, Namespace: o.ID.Namespace}, Visit: func(head *metav1.PartialObjectMetadata) { exists[head.Name] = true }}
	e.Ask(pods, all)
	after := o.Outcome()
	if _, set, _ := unstructured.NestedFieldNoCopy(o.Write.Object.Object, "spec", "replicas"); !set && (o.Write.Replace || o.Live == nil) {
		after = after.DeepCopy() // a replacement keeps its predecessor's size
		size := max(1, int64(len(pods.Value)))
		if o.Live != nil {
			size = model.Replicas(o.Live)
		}
		_ = unstructured.SetNestedField(after.Object, size, "spec", "replicas") // it has a spec
	}
	pvcs := statefulset.Claims(o.ID, after, statefulset.Condemned(o.Live, after, pods.Value)...)
	pvcs = slices.DeleteFunc(pvcs, func(id model.ObjectID) bool { return all.Err() == nil && !exists[id.Name] })
	if len(pvcs) > 0 {
		e.Add(c.Of(pvcs).Block(o.ID,
			fmt.Sprintf("Its whenScaled is Delete, so the pods that this change removes take %s with them: %s.", model.Count(len(pvcs), "PVC"), model.FewPaths(pvcs)),
			"set whenScaled to Retain, or {option}.", c.Allow()))
	}
}
