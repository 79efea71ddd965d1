package planner

import (
	"fmt"
	"slices"
	"strings"

	helm "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/release"
)

// claim marks the objects for the release, and decides whether each is created,
// updated, adopted or left alone.
func claim(e env, objs objects) objects {
	var marked []model.ReleaseID
	for _, o := range objs {
		if live := o.write.Live; live != nil && !holds(e.History, o) && !holds(e.From, o) {
			marked = append(marked, release.Marked(live))
		}
	}
	owners, deployer := e.Ask.Releases(marked...), deployerOf(e, objs)
	return objs.each(func(o *object) {
		if o.hook == nil && o.restores == nil {
			o.write.Object = release.Mark(o.write.Object, e.release)
		}
		switch {
		case o.fate.is == staysLive || !exists(e, o):
		case o.restores == nil && deployer != "" && release.GitOps(o.write.Live) == deployer && !holds(e.History, *o):
			foreseeTaking(e, o, deployer)
		case o.restores == nil:
			claimExisting(e, o, owners[release.Marked(o.write.Live)])
		case release.Marked(o.write.Live) != e.release && !manifest.IsHook(o.write.Live):
			o.decide(passed, "it is not the release's")
		case release.Marked(o.restores) != e.release:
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

// holds reports whether a live object is a release's. One that lost its marks is still that of the release that lists it.
func holds(h *model.History, o object) bool {
	marked := release.Marked(o.write.Live)
	return h != nil && (marked == h.Release || marked.Name == "" && (release.OtherOwner(o.write.Live) == "" && h.Lists(o.ID) || release.OnlyOf(h, o.write.Live)))
}

// claimExisting applies the ownership table of docs/helm.md.
func claimExisting(e env, o *object, owner facts.Fact[*model.History]) {
	live := o.write.Live
	marked, other := release.Marked(live), release.OtherOwner(live)
	o.write.Adopt = !e.base().Lists(o.ID) || release.GitOps(live) != "" // so that tool's marks go
	switch {
	case holds(e.History, *o), marked.Name == "" && ownHook(e, *o):
	case holds(e.From, *o):
		o.decide(adopt, "from release "+e.From.Release.String())
	case other != "":
		if owner.Value.Lists(o.ID) {
			o.former = marked
		}
		contest(e, o, other, !manifest.Keeps(live) && !prunesNot(live))
	case owner.Value.Lists(o.ID):
		o.former = marked
		stored, listed := owner.Value.Latest().Find(o.ID)
		contest(e, o, "release "+marked.String(), listed && !manifest.Keeps(stored.Body))
	case owner.Err() != nil:
		contestUnknown(e, o, marked, owner.Err())
	case fields.OnlyBy(live, "clusterrole-aggregation-controller"):
		o.decide(adopt, "Kubernetes made it again while it was being deleted")
	case marked.Name != "":
		o.decide(adopt, "from release "+marked.String()+", which no longer has it")
	default:
		if o.decide(adopt, "it had no owner"); !amongCRDs(o.Object) {
			o.blockUnlessAllowed(e, check.Unowned.Block(o.ID, "It exists and belongs to no release.",
				"{option} to adopt it in place, or {option} for this object alone.", check.TakeOwnership, check.Unowned.Allow()))
		}
	}
}

// ownHook reports whether the live object is a hook's, which Helm does not mark.
func ownHook(e env, o object) bool {
	return manifest.IsHook(o.write.Live) && (o.hook != nil || e.base() != nil && slices.ContainsFunc(e.base().Hooks, func(h *helm.Hook) bool {
		return h.Kind == o.ID.Kind && h.Name == o.ID.Name
	}))
}

// prunesNot reports whether a GitOps tool has been told never to delete obj.
func prunesNot(obj *unstructured.Unstructured) bool {
	const flux = "kustomize.toolkit.fluxcd.io/prune"
	annotations := obj.GetAnnotations()
	return annotations[flux] == "disabled" || obj.GetLabels()[flux] == "disabled" ||
		strings.Contains(annotations["argocd.argoproj.io/sync-options"], "Delete=false")
}

// contest deals with an object that another living owner holds.
func contest(e env, o *object, owner string, ownerDeletes bool) {
	o.decide(adopt, "from "+owner)
	message, fix, options := fmt.Sprintf("It belongs to %s.", owner), "once that owner has let go, {option} to take it, or {option} to take all objects.", []model.Option{check.OwnedElsewhere.Allow(), check.TakeOwnership}
	if o.former.Name != "" {
		fix = "to rename or move that release into this one, {option}; to take only its objects, {option}, or {option} for this one."
		options = []model.Option{check.Option("from", o.former.String()), check.TakeOwnership, check.OwnedElsewhere.Allow()}
	}
	if amongCRDs(o.Object) && !e.Allow.Has(check.OwnedElsewhere, o.ID) {
		missing := lacks(*o)
		if len(missing) == 0 {
			share(e, o, owner, ownerDeletes)
			return
		}
		message = fmt.Sprintf("It belongs to %s, whose copy lacks what this source needs: %s.", owner, model.Few(missing))
		fix = "upgrade that owner first, or: " + fix
	}
	o.blockUnlessAllowed(e, check.OwnedElsewhere.Block(o.ID, message, fix, options...))
}

// contestUnknown deals with an object whose marked owner may or may not be alive.
func contestUnknown(e env, o *object, owner model.ReleaseID, err error) {
	if amongCRDs(o.Object) && len(lacks(*o)) == 0 {
		// Leaving a CRD that serves this source is right either way.
		share(e, o, "release "+owner.String(), false)
		e.Skip("The records of release "+owner.String()+" could not be read, so it is taken to be alive", o.ID)
		return
	}
	o.decide(adopt, "from release "+owner.String())
	o.blockUnlessAllowed(e, check.Unreadable.Block(o.ID, fmt.Sprintf("It is marked for release %s, and whether that still holds it is unknown: %v.", owner, err),
		"get the RBAC permission to read that release's records, or {option} to take it.", check.Unreadable.Allow()))
}

func share(e env, o *object, owner string, ownerDeletes bool) {
	o.decide(shared, "with "+owner)
	message := fmt.Sprintf("It is shared: %s keeps it, and its copy has all that this source needs.", owner)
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
