package guard

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/owner"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// Raise plans to have the API server refuse the deletion of the groups' CRDs.
func Raise(in pass.Input, groups []string) *plan.Plan {
	return pass.ByGroups(in, "guard", groups, func(e pass.Env, crds pass.CRDs) *plan.Plan {
		guards, known := readGuards(e)
		if !known {
			return &plan.Plan{}
		}
		pass.CheckGroups(e, crds, groups, check.NoCRDs.Warn, "The guard covers any that come later.")
		var writes, proofs []plan.Step
		for _, group := range groups {
			steps, proof := raiseOne(e, guards, crds, group)
			writes = append(writes, steps...)
			proofs = append(proofs, proof)
		}
		return &plan.Plan{Commit: append(plan.Do("Applying the policies", writes...), plan.Do("Waiting until a dry run is refused", proofs...)...)}
	})
}

// Lift plans the lifting of the groups' guards.
func Lift(in pass.Input, groups []string) *plan.Plan {
	return pass.ByGroups(in, "unguard", groups, func(e pass.Env, crds pass.CRDs) *plan.Plan {
		guards, _ := readGuards(e)
		var writes, proofs []plan.Step
		for _, group := range groups {
			steps, more := liftOne(e, guards, crds, group)
			writes = append(writes, steps...)
			proofs = append(proofs, more...)
		}
		return &plan.Plan{Commit: append(plan.Do("Deleting the policies", writes...), plan.Do("Waiting until a dry run passes", proofs...)...)}
	})
}

// List lists what is guarded.
func List(in pass.Input) *plan.Plan {
	return pass.ByGroups(in, "guards", nil, func(e pass.Env, crds pass.CRDs) *plan.Plan {
		guards, _ := readGuards(e)
		list, flaws := Survey(guards, crds)
		e.Add(flaws...)
		return &plan.Plan{Result: model.Result{Guards: list}}
	})
}

// readGuards reports whether the cluster can have guards, and all could be read.
func readGuards(e pass.Env) (_ Guards, known bool) {
	guards, err := Read(e.Cluster)
	switch {
	case err != nil:
		pass.Unlisted(e, Policy, err)
	case !Available(e.Catalog):
		e.Add(check.ServerVersion.Block(pass.Whole,
			fmt.Sprintf("The cluster runs %s and does not serve %s in v1. A guard needs that, and so Kubernetes 1.30 or later.", e.Catalog.Server.GitVersion, Policy.Kind),
			"upgrade Kubernetes. Until then, `refit backup --group` saves the objects, and `refit doctor` finds the CRDs that are at risk."))
	default:
		return guards, true
	}
	return nil, false
}

// raiseOne returns the steps that make or mend a group's guard, and the one that proves it.
func raiseOne(e pass.Env, guards Guards, crds pass.CRDs, group string) (writes []plan.Step, proof plan.Step) {
	for _, crd := range crds.In(group) {
		id := model.NewID(model.CRD, "", crd.Name)
		if crd.DeletionTimestamp != nil {
			e.Add(check.Terminating.Warn(id, "It is being deleted already, which no guard takes back.", "save what it still holds: "+model.Command("refit", "backup", "--group", group, "FILE")))
		} else if Exempted(crd) {
			writes = append(writes, plan.Patch{ID: id, Live: crd, Patch: Restrain(), Action: plan.Updates, Detail: "no longer exempt"})
		}
	}
	if wider := guards.Over(model.GroupOf(group)); wider != "" && guards[group] == nil {
		e.Add(check.GuardWider.Note(pass.Whole, fmt.Sprintf("The guard of %s covers %s.", wider, group)))
		return writes, proofOf(e, guards, crds, wider)
	}
	for _, want := range Objects(group) {
		live := guards.Live(group, want)
		if Intact(want, live) {
			continue
		}
		step := plan.Create(want, "")
		if live != nil { // an apply would leave what others have added to it
			step = plan.Apply{Write: model.Write{ID: step.ID, Object: want, Live: live, Replace: true}, Outcome: want, Action: plan.Replaces, Detail: "it was changed"}
		}
		try := &facts.DryRun{Write: step.Write, Anew: step.Replace}
		if err := e.Ask.One(try); err != nil {
			e.Refused(step.ID, "patch", err)
		}
		writes = append(writes, step)
	}
	return writes, proofOf(e, guards, crds, group)
}

// proofOf picks a CRD that no other guard protects, and finds out whether the user may make the dry run.
func proofOf(e pass.Env, guards Guards, crds pass.CRDs, group string) plan.AwaitGuard {
	step := plan.AwaitGuard{Group: group}
	for _, crd := range crds.In(group) {
		if crd.DeletionTimestamp == nil && !slices.ContainsFunc(guards.Groups(), func(other string) bool {
			return other != group && model.InGroup(model.GroupOf(crd.Name), other)
		}) {
			step.CRD = cmp.Or(step.CRD, crd.Name)
		}
	}
	probe := Probe(group)
	verb := "create"
	id := model.IDOf(probe)
	var try facts.Question = &facts.DryRun{Write: model.Write{ID: id, Object: probe}}
	if step.CRD != "" {
		verb = "delete"
		id.Name = step.CRD
		try = &facts.DryDelete{ID: id}
	}
	if apierr.Denied(e.Ask.One(try)) {
		e.Add(check.Forbidden.Block(pass.Whole, fmt.Sprintf("You may not %s CRDs. refit proves the guard of %s with a dry run of that.", verb, group),
			"get that RBAC permission, or apply `refit export guard` without the proof."))
	}
	return step
}

// liftOne returns the steps that delete the guards of a group and its sub-groups, and those that prove it.
func liftOne(e pass.Env, guards Guards, crds pass.CRDs, group string) (writes, proofs []plan.Step) {
	if wider := guards.Over(model.GroupOf(group)); wider != "" {
		e.Add(check.GuardWider.Block(pass.Whole, fmt.Sprintf("The guard of %s covers %s, which cannot be lifted alone.", wider, group),
			"run `"+model.Command("refit", "guard", "--off", wider)+"`, and then guard the sub-groups that still need it."))
	}
	for _, name := range guards.Groups() {
		if !model.InGroup(name, group) {
			continue
		}
		for _, live := range guards[name] {
			try := &facts.DryDelete{ID: model.IDOf(live)}
			if err := e.Ask.One(try); err != nil {
				e.Refused(try.ID, "delete", err)
			}
			if manager := owner.Of(live, nil).Manager; manager.GitOps() {
				e.Add(check.GitOpsManaged.Warn(try.ID, manager.String()+" applied it, and makes it again while it is in Git.", "take the guard out of Git too."))
			}
			writes = append(writes, plan.Unguard{Live: live})
		}
		proof := proofOf(e, guards, crds, name)
		proof.Lifted = true
		proofs = append(proofs, proof)
	}
	return writes, proofs
}
