package planner

import (
	"fmt"
	"slices"

	helm "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/owner"
	"github.com/refit-k8s/refit/internal/deciding/pass"
)

// claim marks the objects for the release, and decides whether each is created, updated, adopted or left alone.
func claim(e pass.Env, objs outline.Objects) outline.Objects {
	var lives []*unstructured.Unstructured
	for _, o := range objs {
		if o.Live != nil {
			lives = append(lives, o.Live)
		}
	}
	known := owner.Ask(e.Ask, lives, e.Both()...)
	deployer := deployerOf(e, objs)
	return objs.Decide(func(o outline.Object) outline.Decision {
		if o.Hook == nil && o.Restores == nil {
			o.Write.Object = owner.Mark(o.Write.Object, e.Release)
		}
		if o.Is(outline.StaysLive) {
			return o.Decision
		}
		fate, exists := byExistence(e, o)
		switch {
		case exists && o.Restores != nil:
			fate = byOwnerGoingBack(e, o)
		case exists:
			who := owner.Of(o.Live, known)
			o.Write.Adopt = !e.Previous.Lists(o.ID) || who.Manager.GitOps() // so that tool's marks go
			if who.Records != nil {
				o.Former = who.Release
			}
			fate = byOwner(e, o, who, deployer)
		}
		o.Fate = fate
		return o.Decision
	})
}

// byExistence also reports whether there is a live object to update.
func byExistence(e pass.Env, o outline.Object) (_ outline.Fate, exists bool) {
	switch {
	case o.Unread != nil:
		e.Unreadable(o.ID, o.Unread)
		return outline.Update, false
	case o.Live == nil:
		return outline.Create, false
	case o.Live.GetDeletionTimestamp() != nil && model.HoldsData(o.ID):
		return block(e, check.BeingDeleted(o.ID)), false
	}
	return outline.Update, true
}

// block reports a blocker that leaves no way to write an object.
func block(e pass.Env, blocker model.Finding) outline.Fate {
	e.Add(check.Final(blocker))
	return outline.Blocked
}

// unlessAllowed reports a blocker, and returns the fate that its override leads to.
func unlessAllowed(e pass.Env, blocker model.Finding, allowed outline.Fate) outline.Fate {
	if e.Stands(blocker) {
		return outline.Blocked
	}
	return allowed
}

func byOwnerGoingBack(e pass.Env, o outline.Object) outline.Fate {
	switch {
	case !owner.Of(o.Live, e.Own()).Is(e.History) && !manifest.IsHook(o.Live):
		return outline.Skipped
	case !owner.Of(o.Restores, e.Own()).Is(e.History):
		return outline.Update.Because("handed back")
	}
	return outline.Update
}

// byOwner applies the ownership table of docs/helm.md.
func byOwner(e pass.Env, o outline.Object, who owner.Owner, deployer owner.Manager) outline.Fate {
	adopted := outline.Adopt.Because("from " + who.String())
	switch {
	case who.Is(e.History):
		return outline.Update
	case deployer.Deployed(o.ID, who.Manager): // it is planned all the same, which tells what the change would do through Git
		e.Add(check.OwnedElsewhere.Because("They belong to "+deployer.String()+".").Block(o.ID, "It belongs to "+deployer.String()+".",
			"make the change in Git or, once that owner has let go, {option}, or {option} for all objects.", check.OwnedElsewhere.Allow(), check.TakeOwnership))
		return outline.Adopt.Because("from " + deployer.String())
	case who.Release.Name == "" && ownHook(e, o):
		return outline.Update
	case who.Is(e.From):
		return outline.Adopt.Because("from release " + e.From.Release.String())
	case who.Alive():
		return contest(e, o, who)
	case who.Err != nil && o.AmongCRDs() && len(lacks(o)) == 0: // leaving a CRD that serves this source is right either way
		e.Skip("The records of "+who.String()+" could not be read, so it is taken to be alive", o.ID)
		return share(e, o, who)
	case who.Err != nil:
		return unlessAllowed(e, check.Unreadable.Block(o.ID, fmt.Sprintf("It is marked for %s, and whether that still holds it is unknown: %v.", who, who.Err),
			"get the RBAC permission to read that release's records, or {option} to take it.", check.Unreadable.Allow()), adopted)
	case fields.OnlyBy(o.Live, "clusterrole-aggregation-controller"):
		return outline.Adopt.Because("Kubernetes made it again while it was being deleted")
	case who.Release.Name != "":
		return outline.Adopt.Because(adopted.Reason + ", which no longer has it")
	case o.AmongCRDs():
		return outline.Adopt.Because("it had no owner")
	}
	return unlessAllowed(e, check.Unowned.Block(o.ID, "It exists and belongs to no release.",
		"{option} to adopt it in place, or {option} for this object alone.", check.TakeOwnership, check.Unowned.Allow()), outline.Adopt.Because("it had no owner"))
}

// contest deals with an object that another living owner holds.
func contest(e pass.Env, o outline.Object, who owner.Owner) outline.Fate {
	message := fmt.Sprintf("It belongs to %s.", who)
	fix := "once that owner has let go, {option} to take it, or {option} to take all objects."
	options := []model.Option{check.OwnedElsewhere.Allow(), check.TakeOwnership}
	if who.Records != nil {
		fix = "to rename or move that release into this one, {option}; to take only its objects, {option}, or {option} for this one."
		options = []model.Option{check.Option("from", who.Release.String()), check.TakeOwnership, check.OwnedElsewhere.Allow()}
	}
	if o.AmongCRDs() && !e.Allow.Has(check.OwnedElsewhere, o.ID) {
		switch missing := lacks(o); {
		case len(missing) > 0:
			message = fmt.Sprintf("It belongs to %s, whose copy lacks what this source needs: %s.", who, model.Few(missing))
			fix = "upgrade that owner first, or: " + fix
		case who.Manager.GitOps() && who.Records == nil && differs(o): // nothing shows that the tool still keeps it up
			message = fmt.Sprintf("It is marked for %s, and differs from the source's copy.", who)
			fix = "{option} to leave the CRDs to that tool, or: " + fix
			options = append([]model.Option{check.SkipCRDs}, options...)
		default:
			return share(e, o, who)
		}
	}
	return unlessAllowed(e, check.OwnedElsewhere.Block(o.ID, message, fix, options...), outline.Adopt.Because("from "+who.String()))
}

func share(e pass.Env, o outline.Object, who owner.Owner) outline.Fate {
	message := fmt.Sprintf("It is shared: %s keeps it, and its copy has all that this source needs.", who)
	if who.Deletes {
		e.Add(check.CRDShared.Warn(o.ID, message+" Uninstalling that owner would delete the CRD and all its objects.",
			"remove a Helm release with `refit uninstall`, tell any other owner to keep the CRD, or {option} to take it.", check.OwnedElsewhere.Allow()))
	} else {
		e.Add(check.CRDShared.Note(o.ID, message))
	}
	return outline.Shared
}

// deployerOf returns the tool that has applied one of the source's workloads outside
// the release, as Argo CD does with a chart, if that workload blocks the run.
func deployerOf(e pass.Env, objs outline.Objects) owner.Manager {
	for _, o := range objs.Manifest() {
		if o.Live == nil || o.Restores != nil || !model.RollsPods(o.ID) || e.Allow.Has(check.OwnedElsewhere, o.ID) {
			continue
		}
		if who := owner.Of(o.Live, e.Own()); who.Manager.GitOps() && !who.Is(e.History) && !who.Is(e.From) {
			return who.Manager
		}
	}
	return owner.Manager{}
}

// ownHook reports whether the live object is a hook's, which Helm does not mark.
func ownHook(e pass.Env, o outline.Object) bool {
	return manifest.IsHook(o.Live) && (o.Hook != nil || e.Previous != nil && slices.ContainsFunc(e.Previous.Hooks, func(h *helm.Hook) bool {
		return h.Kind == o.ID.Kind && h.Name == o.ID.Name
	}))
}

// lacks lists what the source's CRD has and the live one does not.
func lacks(o outline.Object) []string {
	if !o.IsCRD() || o.Live == nil {
		return nil
	}
	live, err := crd.Parse(o.Live)
	if err != nil {
		return []string{err.Error()}
	}
	return crd.Lacks(live, o.Change.Next)
}

func differs(o outline.Object) bool {
	live, err := crd.Parse(o.Live)
	return o.IsCRD() && (err != nil || !crd.SameSpec(live, o.Change.Next))
}
