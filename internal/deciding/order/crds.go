package order

import (
	"slices"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// CRDs write the CRDs and wait until they are served. After a stopped run they wait for all.
func (r Order) CRDs(resumed bool) plan.Stages {
	var early, apply, served []plan.Step
	for _, o := range r.Objects.Active().Where(outline.Object.IsCRD) {
		if o.Writes() {
			early = append(early, o.Change.MigrateBefore()...)
		}
		switch place := r.Place(o); {
		case place.Widened != nil:
			o.Write.Object = place.Widened
			apply = append(apply, plan.Apply{Write: o.Write})
		case place.Deferred:
			continue
		case o.Sends():
			apply = append(apply, o.Step())
		}
		if o.Writes() || resumed {
			served = append(served, plan.AwaitServed{CRD: o.Write.Object})
		}
	}
	return slices.Concat(plan.Do("Migrating stored objects", early...), plan.Do("Applying CRDs", apply...), plan.Do("Waiting for CRDs to be served", served...))
}

// CRDsAfterHooks narrow the CRDs, and bring back those that a hook has changed.
func (r Order) CRDsAfterHooks() plan.Stages {
	var narrow, served, reconcile []plan.Step
	for _, o := range r.Objects.Where(outline.Object.IsCRD) {
		if r.Place(o).Deferred {
			narrow = append(narrow, r.apply(o))
			served = append(served, plan.AwaitServed{CRD: o.Write.Object})
		} else if r.Place(o).AfterHooks {
			reconcile = append(reconcile, plan.Reconcile{Apply: plan.Apply{Write: o.First(), AfterHooks: true}})
		}
	}
	return slices.Concat(plan.Do("Narrowing CRDs", narrow...), plan.Do("", append(served, reconcile...)...))
}

// FinalCRDs drop the old versions, once nothing can be undone.
func (r Order) FinalCRDs() plan.Stages {
	return append(Migrations(r.Objects), plan.Do("Finishing CRDs", append(r.Final(model.CRD), r.Repoints...)...)...)
}

// Migrations rewrites the objects of the CRDs that need it at the commit point.
func Migrations(objs outline.Objects) plan.Stages {
	var steps []plan.Step
	for _, c := range objs.Where(outline.Object.Writes).Changes() {
		steps = append(steps, c.MigrateAtCommit()...)
	}
	return plan.Do("Migrating stored objects", steps...)
}
