package purge

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/guard"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/operators"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// Stages delete the objects of the CRDs, and then the CRDs. What
// others refer to goes last, since finishing those may need it.
func Stages(e pass.Env, all Inventory) (objects, crds plan.Stages) {
	purge := all.Purge
	names := map[bool][]string{}
	kinds := map[bool][]string{}
	for _, definition := range purge.CRDs {
		last := operators.ReferredTo(model.KindOf(definition).GroupKind)
		if kind := model.KindOf(definition); purge.Counts[kind.GroupKind] > 0 {
			kinds[last] = append(kinds[last], model.Count(purge.Counts[kind.GroupKind], kind.Kind))
		}
		names[last] = append(names[last], definition.GetName())
		if e.Allow.Has(check.Finalizers, model.IDOf(definition)) {
			purge.Strips = append(purge.Strips, definition.GetName())
		}
	}
	for _, last := range []bool{false, true} {
		title := ""
		if len(kinds[last]) > 0 {
			title = "Deleting " + model.Few(kinds[last])
		}
		if len(names[last]) > 0 {
			objects = append(objects, plan.Do(title, plan.PurgeObjects{Purge: purge, Names: names[last]})...)
			crds = plan.Do("Deleting CRDs", plan.PurgeCRDs{Purge: purge})
		}
	}
	return objects, append(plan.Do("Exempting the CRDs from their guard", tryPurge(e, all)...), crds...)
}

// tryPurge dry-runs the deletion of the CRDs, since a refusal would otherwise come
// when their objects are gone. It returns the steps that exempt them from their guards.
func tryPurge(e pass.Env, all Inventory) (exemptions []plan.Step) {
	crds := slices.DeleteFunc(slices.Clone(all.CRDs), func(definition *unstructured.Unstructured) bool { return definition.GetDeletionTimestamp() != nil })
	tries := model.Map(model.IDsOf(model.CRD, crds), func(id model.ObjectID) *facts.DryDelete { return &facts.DryDelete{ID: id} })
	e.Ask(facts.Many(tries)...)
	for i, try := range tries {
		if try.Err() == nil {
			continue
		}
		if group := guard.Refuser(try.Err()); group == "" {
			e.Refused(try.ID, "delete", try.Err())
		} else if !e.Stands(check.Guarded.Because("The guard of "+group+" refuses their deletion.").Block(try.ID,
			"The guard of "+group+" refuses its deletion.", "if you mean to delete all objects too, {option}.", check.Guarded.Allow())) {
			exemptions = append(exemptions, plan.Patch{ID: try.ID, Live: crds[i], Patch: guard.Exempt(crds[i])})
		}
	}
	return exemptions
}
