package order

import (
	"slices"

	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/ready"
)

// Delete returns the stage that deletes some objects at once, or none.
func Delete(title string, deletions []plan.Deletion) plan.Stages {
	if len(deletions) == 0 {
		return nil
	}
	return plan.Do(title, plan.Delete{Objects: deletions})
}

// Prune deletes in the order that lets finalizers finish, and otherwise in Helm's.
func Prune(e pass.Env, deletions []plan.Deletion, wait bool) plan.Stages {
	first, rest := FinishFirst(e, deletions, wait)
	return append(first, InHelmOrder(rest, wait)...)
}

// FinishFirst deletes the custom resources and, if a running workload goes too,
// whatever else has a finalizer. That workload may be the operator that must finish them.
func FinishFirst(e pass.Env, deletions []plan.Deletion, wait bool) (s plan.Stages, rest []plan.Deletion) {
	operator := slices.ContainsFunc(deletions, func(d plan.Deletion) bool { return ready.Workload(model.IDOf(d.Live)) && ready.Running(d.Live) })
	custom, rest := outline.Split(deletions, model.Custom)
	finalized, rest := outline.SplitBy(rest, func(live *unstructured.Unstructured) bool {
		return operator && len(live.GetFinalizers()) > 0 && !ready.Workload(model.IDOf(live))
	})
	s = append(Delete("Deleting custom resources", custom), Delete("Deleting objects that have finalizers", finalized)...)
	ids := slices.DeleteFunc(outline.IDs(append(custom, finalized...)), func(id model.ObjectID) bool { return e.Allow.Has(check.Finalizers, id) })
	if len(ids) > 0 && (wait || operator) {
		s = append(s, plan.Stage{Steps: []plan.Step{plan.AwaitGone{IDs: ids, ForOperator: operator}}, Barrier: operator})
	}
	return s, rest
}

// InHelmOrder deletes one kind after another. An aggregated ClusterRole goes before its
// parts, or Kubernetes would make it again in order to take their rules out.
func InHelmOrder(deletions []plan.Deletion, wait bool) (s plan.Stages) {
	left := slices.SortedStableFunc(slices.Values(deletions), func(a, b plan.Deletion) int {
		return manifest.CompareKinds(releaseutil.UninstallOrder, a.Live.GetKind(), b.Live.GetKind())
	})
	for len(left) > 0 {
		var some []plan.Deletion
		kind := left[0].Live.GetKind()
		some, left = outline.Split(left, func(id model.ObjectID) bool { return id.Kind == kind })
		aggregated, some := outline.SplitBy(some, func(live *unstructured.Unstructured) bool { return live.Object["aggregationRule"] != nil })
		s = slices.Concat(s, Delete("Deleting aggregated "+model.Plural(kind), aggregated), Delete("Deleting "+model.Plural(kind), some))
	}
	if wait && len(deletions) > 0 {
		s = append(s, plan.Do("Waiting for deletions", plan.AwaitGone{IDs: outline.IDs(deletions)})...)
	}
	return s
}

// Abandoned removes the pods that a stopped replacement has left of workloads that go.
func Abandoned(p outline.Pruning) plan.Stages {
	if len(p.Abandoned) == 0 {
		return nil
	}
	steps := model.Map(p.Abandoned, func(id model.ObjectID) plan.Step { return plan.DeleteOrphans{Workload: id} })
	return append(plan.Do("", plan.AwaitGone{IDs: p.Abandoned}), plan.Do("Removing the pods that a stopped run left", steps...)...)
}
