package planner

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/guard"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/owner"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// readGuards reports whether the cluster can have guards, and all could be read.
func readGuards(e env) (_ guard.Guards, known bool) {
	guards, err := guard.Read(e.Cluster)
	switch {
	case err != nil:
		unlisted(e, guard.Policy, err)
	case !guard.Available(e.Catalog):
		e.Add(check.ServerVersion.Block(whole,
			fmt.Sprintf("The cluster runs %s and does not serve %s in v1. A guard needs that, and so Kubernetes 1.30 or later.", e.Catalog.Server.GitVersion, guard.Policy.Kind),
			"upgrade Kubernetes. Until then, `refit backup --group` saves the objects, and `refit doctor` finds the CRDs that are at risk."))
	default:
		return guards, true
	}
	return nil, false
}

// raise returns the steps that make or mend a group's guard, and the one that proves it.
func raise(e env, guards guard.Guards, crds heads, group string) (writes []plan.Step, proof plan.Step) {
	for _, crd := range crds.in(group) {
		id := model.NewID(model.CRD, "", crd.Name)
		if crd.DeletionTimestamp != nil {
			e.Add(check.Terminating.Warn(id, "It is being deleted already, which no guard takes back.", "save what it still holds: "+model.Command("refit", "backup", "--group", group, "FILE")))
		} else if guard.Exempted(crd) {
			writes = append(writes, plan.Patch{ID: id, Live: crd, Patch: guard.Restrain(), Action: plan.Updates, Detail: "no longer exempt"})
		}
	}
	if wider := guards.Over(model.GroupOf(group)); wider != "" && guards[group] == nil {
		e.Add(check.GuardWider.Note(whole, fmt.Sprintf("The guard of %s covers %s.", wider, group)))
		return writes, proofOf(e, guards, crds, wider)
	}
	for _, want := range guard.Objects(group) {
		live, step := guards.Live(group, want), plan.Create(want, "")
		if guard.Intact(want, live) {
			continue
		}
		if live != nil { // an apply would leave what others have added to it
			step.Live, step.Replace, step.Action, step.Detail = live, true, plan.Replaces, "it was changed"
		}
		try := &facts.DryRun{Write: step.Write, Anew: step.Replace}
		if e.Ask(try); try.Err() != nil {
			refused(e, nil, step.ID, "patch", try.Err())
		}
		writes = append(writes, step)
	}
	return writes, proofOf(e, guards, crds, group)
}

// proofOf picks a CRD that no other guard protects, and finds out whether the user may make the dry run.
func proofOf(e env, guards guard.Guards, crds heads, group string) plan.AwaitGuard {
	step := plan.AwaitGuard{Group: group}
	for _, crd := range crds.in(group) {
		if crd.DeletionTimestamp == nil && !slices.ContainsFunc(guards.Groups(), func(other string) bool {
			return other != group && model.InGroup(model.GroupOf(crd.Name), other)
		}) {
			step.CRD = cmp.Or(step.CRD, crd.Name)
		}
	}
	probe := guard.Probe(group)
	verb, id := "create", model.IDOf(probe)
	var try facts.Question = &facts.DryRun{Write: model.Write{ID: id, Object: probe}}
	if step.CRD != "" {
		verb, id.Name = "delete", step.CRD
		try = &facts.DryDelete{ID: id}
	}
	if e.Ask(try); apierr.Denied(try.Err()) {
		e.Add(check.Forbidden.Block(whole, fmt.Sprintf("You may not %s CRDs. refit proves the guard of %s with a dry run of that.", verb, group),
			"get that RBAC permission, or apply `refit export guard` without the proof."))
	}
	return step
}

// lift returns the steps that delete the guards of a group and its sub-groups, and those that prove it.
func lift(e env, guards guard.Guards, crds heads, group string) (writes, proofs []plan.Step) {
	if wider := guards.Over(model.GroupOf(group)); wider != "" {
		e.Add(check.GuardWider.Block(whole, fmt.Sprintf("The guard of %s covers %s, which cannot be lifted alone.", wider, group),
			"run `"+model.Command("refit", "guard", "--off", wider)+"`, and then guard the sub-groups that still need it."))
	}
	for _, name := range guards.Groups() {
		if !model.InGroup(name, group) {
			continue
		}
		for _, live := range guards[name] {
			try := &facts.DryDelete{ID: model.IDOf(live)}
			if e.Ask(try); try.Err() != nil {
				refused(e, nil, try.ID, "delete", try.Err())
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

// tryPurge dry-runs the deletion of the CRDs, since a refusal would otherwise come
// when their objects are gone. It returns the steps that exempt them from their guards.
func tryPurge(e env, all inventory) (exemptions []plan.Step) {
	tries := map[metav1.Object]*facts.DryDelete{}
	var questions []facts.Question
	for _, definition := range all.CRDs {
		if definition.GetDeletionTimestamp() == nil {
			tries[definition] = &facts.DryDelete{ID: model.IDOf(definition)}
			questions = append(questions, tries[definition])
		}
	}
	e.Ask(questions...)
	for _, definition := range all.CRDs {
		try := tries[definition]
		if try == nil || try.Err() == nil {
			continue
		}
		if group := guard.Refuser(try.Err()); group == "" {
			refused(e, nil, try.ID, "delete", try.Err())
		} else if !e.Stands(check.Guarded.Because("The guard of "+group+" refuses their deletion.").Block(try.ID,
			"The guard of "+group+" refuses its deletion.", "if you mean to delete all objects too, {option}.", check.Guarded.Allow())) {
			exemptions = append(exemptions, plan.Patch{ID: try.ID, Live: definition, Patch: guard.Exempt(definition)})
		}
	}
	return exemptions
}
