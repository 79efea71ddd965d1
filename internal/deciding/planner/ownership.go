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
	"github.com/refit-k8s/refit/internal/deciding/owner"
)

// claim marks the objects for the release, and decides whether each is created,
// updated, adopted or left alone.
func claim(e env, objs objects) objects {
	var lives []*unstructured.Unstructured
	for _, o := range objs {
		if o.write.Live != nil {
			lives = append(lives, o.write.Live)
		}
	}
	known := owner.Ask(e.Ask, lives, e.History, e.From)
	deployer := deployerOf(e, objs)
	return objs.each(func(o *object) {
		if o.hook == nil && o.restores == nil {
			o.write.Object = owner.Mark(o.write.Object, e.Release)
		}
		if o.fate.is == staysLive || !exists(e, o) {
			return
		}
		switch who := owner.Of(o.write.Live, known); {
		case o.restores == nil && deployer.Deployed(o.ID, who.Manager) && !who.Is(e.History):
			foreseeTaking(e, o, deployer.String())
		case o.restores == nil:
			claimExisting(e, o, who)
		case !who.Is(e.History) && !manifest.IsHook(o.write.Live):
			o.decide(passed, "it is not the release's")
		case !owner.Of(o.restores, e.own()).Is(e.History):
			o.decide(update, "handed back")
		}
	})
}

// exists reports whether there is a live object to update. For any other it settles the fate.
func exists(e env, o *object) bool {
	o.decide(update, "")
	switch live := o.write.Live; {
	case o.unread != nil:
		e.Unreadable(o.ID, o.unread)
	case live == nil:
		o.decide(create, "")
	case live.GetDeletionTimestamp() != nil && model.HoldsData(o.ID):
		o.block(e, terminating(live))
	default:
		return true
	}
	return false
}

// claimExisting applies the ownership table of docs/helm.md.
func claimExisting(e env, o *object, who owner.Owner) {
	live, marked := o.write.Live, who.Release
	o.write.Adopt = !e.Previous.Lists(o.ID) || who.Manager.GitOps() // so that tool's marks go
	switch {
	case who.Is(e.History), marked.Name == "" && ownHook(e, *o):
	case who.Is(e.From):
		o.decide(adopt, "from release "+e.From.Release.String())
	case who.Alive():
		contest(e, o, who)
	case who.Err != nil:
		contestUnknown(e, o, marked, who.Err)
	case fields.OnlyBy(live, "clusterrole-aggregation-controller"):
		o.decide(adopt, "Kubernetes made it again while it was being deleted")
	case marked.Name != "":
		o.decide(adopt, "from release "+marked.String()+", which no longer has it")
	default:
		if o.decide(adopt, "it had no owner"); !o.AmongCRDs() {
			o.blockUnlessAllowed(e, check.Unowned.Block(o.ID, "It exists and belongs to no release.",
				"{option} to adopt it in place, or {option} for this object alone.", check.TakeOwnership, check.Unowned.Allow()))
		}
	}
}

// ownHook reports whether the live object is a hook's, which Helm does not mark.
func ownHook(e env, o object) bool {
	return manifest.IsHook(o.write.Live) && (o.hook != nil || e.Previous != nil && slices.ContainsFunc(e.Previous.Hooks, func(h *helm.Hook) bool {
		return h.Kind == o.ID.Kind && h.Name == o.ID.Name
	}))
}

// contest deals with an object that another living owner holds.
func contest(e env, o *object, who owner.Owner) {
	o.decide(adopt, "from "+who.String())
	message, fix, options := fmt.Sprintf("It belongs to %s.", who), "once that owner has let go, {option} to take it, or {option} to take all objects.", []model.Option{check.OwnedElsewhere.Allow(), check.TakeOwnership}
	if who.Records != nil {
		o.former = who.Release
		fix = "to rename or move that release into this one, {option}; to take only its objects, {option}, or {option} for this one."
		options = []model.Option{check.Option("from", o.former.String()), check.TakeOwnership, check.OwnedElsewhere.Allow()}
	}
	if o.AmongCRDs() && !e.Allow.Has(check.OwnedElsewhere, o.ID) {
		switch missing := lacks(*o); {
		case len(missing) > 0:
			message = fmt.Sprintf("It belongs to %s, whose copy lacks what this source needs: %s.", who, model.Few(missing))
			fix = "upgrade that owner first, or: " + fix
		case who.Manager.GitOps() && who.Records == nil && differs(*o): // nothing shows that the tool still keeps it up
			message = fmt.Sprintf("It is marked for %s, and differs from the source's copy.", who)
			fix = "{option} to leave the CRDs to that tool, or: " + fix
			options = append([]model.Option{check.SkipCRDs}, options...)
		default:
			share(e, o, who.String(), who.Deletes)
			return
		}
	}
	o.blockUnlessAllowed(e, check.OwnedElsewhere.Block(o.ID, message, fix, options...))
}

func differs(o object) bool {
	live, err := crd.Parse(o.write.Live)
	return o.isCRD() && (err != nil || !crd.SameSpec(live, o.change.Next))
}

// contestUnknown deals with an object whose marked owner may or may not be alive.
func contestUnknown(e env, o *object, marked model.ReleaseID, err error) {
	if o.AmongCRDs() && len(lacks(*o)) == 0 {
		// Leaving a CRD that serves this source is right either way.
		share(e, o, "release "+marked.String(), false)
		e.Skip("The records of release "+marked.String()+" could not be read, so it is taken to be alive", o.ID)
		return
	}
	o.decide(adopt, "from release "+marked.String())
	o.blockUnlessAllowed(e, check.Unreadable.Block(o.ID, fmt.Sprintf("It is marked for release %s, and whether that still holds it is unknown: %v.", marked, err),
		"get the RBAC permission to read that release's records, or {option} to take it.", check.Unreadable.Allow()))
}

func share(e env, o *object, keeper string, ownerDeletes bool) {
	o.decide(shared, "with "+keeper)
	message := fmt.Sprintf("It is shared: %s keeps it, and its copy has all that this source needs.", keeper)
	if !ownerDeletes {
		e.Add(check.CRDShared.Note(o.ID, message))
		return
	}
	e.Add(check.CRDShared.Warn(o.ID, message+" Uninstalling that owner would delete the CRD and all its objects.",
		"remove a Helm release with `refit uninstall`, tell any other owner to keep the CRD, or {option} to take it.", check.OwnedElsewhere.Allow()))
}

// lacks lists what the source's CRD has and the live one does not.
func lacks(o object) []string {
	if !o.isCRD() || o.write.Live == nil {
		return nil
	}
	live, err := crd.Parse(o.write.Live)
	if err != nil {
		return []string{err.Error()}
	}
	return crd.Lacks(live, o.change.Next)
}

func terminating(live *unstructured.Unstructured) model.Finding {
	id := model.IDOf(live)
	message := "It is being deleted, which cannot be taken back."
	if model.Is(id, model.CRD) {
		message += " A controller installed now would carry out the pending deletes of its objects."
	}
	return check.Terminating.Block(id, message, "save what it still holds, let the deletion finish, and run this again.")
}
