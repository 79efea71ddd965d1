package planner

import (
	"slices"

	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/ready"
)

// split parts the deletions of some kinds from the rest.
func split(deletions []plan.Deletion, matches func(model.ObjectID) bool) (some, rest []plan.Deletion) {
	return splitBy(deletions, func(live *unstructured.Unstructured) bool { return matches(model.IDOf(live)) })
}

func splitBy(deletions []plan.Deletion, matches func(*unstructured.Unstructured) bool) (some, rest []plan.Deletion) {
	for _, d := range deletions {
		if matches(d.Live) {
			some = append(some, d)
		} else {
			rest = append(rest, d)
		}
	}
	return some, rest
}

func deleteStage(title string, deletions []plan.Deletion) plan.Stages {
	if len(deletions) == 0 {
		return nil
	}
	return plan.Do(title, plan.Delete{Objects: deletions})
}

func pruneStages(e env, deletions []plan.Deletion, wait bool) plan.Stages {
	first, rest := finishFirst(e, deletions, wait)
	return append(first, inHelmOrder(rest, wait)...)
}

// finishFirst deletes the custom resources and, if a running workload goes too,
// whatever else has a finalizer. That workload may be the operator that must finish them.
func finishFirst(e env, deletions []plan.Deletion, wait bool) (s plan.Stages, rest []plan.Deletion) {
	operator := slices.ContainsFunc(deletions, func(d plan.Deletion) bool { return ready.Workload(model.IDOf(d.Live)) && ready.Running(d.Live) })
	custom, rest := split(deletions, model.Custom)
	finalized, rest := splitBy(rest, func(live *unstructured.Unstructured) bool {
		return operator && len(live.GetFinalizers()) > 0 && !ready.Workload(model.IDOf(live))
	})
	s = append(deleteStage("Deleting custom resources", custom), deleteStage("Deleting objects that have finalizers", finalized)...)
	ids := slices.DeleteFunc(idsOf(append(custom, finalized...)), func(id model.ObjectID) bool { return e.Allow.Has(check.Finalizers, id) })
	if len(ids) > 0 && (wait || operator) {
		s = append(s, plan.Stage{Steps: []plan.Step{plan.AwaitGone{IDs: ids, ForOperator: operator}}, Barrier: operator})
	}
	return s, rest
}

// inHelmOrder deletes one kind after another. An aggregated ClusterRole goes before its
// parts, or Kubernetes would make it again in order to take their rules out.
func inHelmOrder(deletions []plan.Deletion, wait bool) (s plan.Stages) {
	left := slices.SortedStableFunc(slices.Values(deletions), func(a, b plan.Deletion) int {
		return manifest.CompareKinds(releaseutil.UninstallOrder, a.Live.GetKind(), b.Live.GetKind())
	})
	for len(left) > 0 {
		var some []plan.Deletion
		kind := left[0].Live.GetKind()
		some, left = split(left, func(id model.ObjectID) bool { return id.Kind == kind })
		aggregated, some := splitBy(some, func(live *unstructured.Unstructured) bool { return live.Object["aggregationRule"] != nil })
		s = slices.Concat(s, deleteStage("Deleting aggregated "+model.Plural(kind), aggregated), deleteStage("Deleting "+model.Plural(kind), some))
	}
	if wait && len(deletions) > 0 {
		s = append(s, plan.Do("Waiting for deletions", plan.AwaitGone{IDs: idsOf(deletions)})...)
	}
	return s
}

func abandonedStages(p pruning) plan.Stages {
	if len(p.abandoned) == 0 {
		return nil
	}
	var steps []plan.Step
	for _, id := range p.abandoned {
		steps = append(steps, plan.DeleteOrphans{Workload: id})
	}
	return append(plan.Do("", plan.AwaitGone{IDs: p.abandoned}), plan.Do("Removing the pods that a stopped run left", steps...)...)
}
