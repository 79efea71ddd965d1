package planner

import (
	"slices"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// crdStages write the CRDs and wait until they are served. After a stopped run they wait for all.
func crdStages(objs objects, resumed bool) plan.Stages {
	var early, apply, served []plan.Step
	for _, o := range objs.where(func(o object) bool { return o.isCRD() && !o.leftAlone() }) {
		if o.writes() {
			early = append(early, o.change.MigrateBefore()...)
		}
		switch {
		case o.change.widened != nil:
			o.write.Object = o.change.widened
			apply = append(apply, plan.Apply{Write: o.write})
		case o.change.deferred:
			continue
		case sends(o):
			o.afterHooks = false
			apply = append(apply, o.step())
		}
		if o.writes() || resumed {
			served = append(served, plan.AwaitServed{CRD: o.write.Object})
		}
	}
	return slices.Concat(plan.Do("Migrating stored objects", early...), plan.Do("Applying CRDs", apply...), plan.Do("Waiting for CRDs to be served", served...))
}

// crdsAfterHooks narrow the CRDs, and bring back those that a hook has changed.
func crdsAfterHooks(objs objects) plan.Stages {
	var narrow, served, reconcile []plan.Step
	for _, o := range objs.where(func(o object) bool { return o.isCRD() && o.afterHooks }) {
		if o.change.deferred {
			narrow = append(narrow, o.step())
			served = append(served, plan.AwaitServed{CRD: o.write.Object})
		} else {
			reconcile = append(reconcile, plan.Reconcile{Apply: plan.Apply{Write: o.first(), AfterHooks: true}})
		}
	}
	return slices.Concat(plan.Do("Narrowing CRDs", narrow...), plan.Do("", append(served, reconcile...)...))
}

// finalCRDStages drop the old versions, once nothing can be undone.
func finalCRDStages(o outline) plan.Stages {
	final := o.objects.each(func(o *object) { o.write.Object = o.change.Final(o.write.Object) })
	return append(migrationStage(final), plan.Do("Finishing CRDs", append(finalSteps(final, model.CRD), o.repoints...)...)...)
}

func migrationStage(objs objects) plan.Stages {
	var steps []plan.Step
	for _, c := range objs.where(object.writes).changes() {
		steps = append(steps, c.MigrateAtCommit()...)
	}
	return plan.Do("Migrating stored objects", steps...)
}
