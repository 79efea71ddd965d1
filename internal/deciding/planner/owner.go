package planner

import (
	"fmt"
	"slices"
	"strings"

	helm "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/release"
)

// sight decides, from what the cluster holds in an item's place, whether the
// item is created, updated, adopted or left alone.
func (d *Draft) sight(it *item) {
	seen := d.seen.Objects[it.ID]
	live := seen.Object
	it.step = model.Write{ID: it.ID, Object: d.shape(it, live), Live: live}
	if previous, found := d.base().Find(it.ID); found {
		it.step.Previous, _ = normalise(it.ID, previous.Body)
	}
	switch {
	case d.in.Mode == Rollback && crdHalf(it.Object) && (live != nil || seen.Err != nil):
		d.stay(it)
	case seen.Err != nil:
		it.action = update
		d.unreadable(it.ID, seen.Err)
	case live == nil:
		it.action = create
	case live.GetDeletionTimestamp() != nil && model.HoldsData(it.ID):
		it.idle = true
		d.add(terminating(live))
	case d.in.Mode == Check:
		it.action, it.step.Adopt = update, true
	case it.Foreign:
		// It goes back only if the failed run got as far as taking it.
		it.action, it.idle = update, release.Marked(live) != d.release
	default:
		d.claim(it)
	}
}

// claim applies the ownership table of docs/helm.md to an object that exists.
func (d *Draft) claim(it *item) {
	live := it.step.Live
	marked, other := release.Marked(live), release.OtherOwner(live)
	unmarked := marked == model.ReleaseID{}
	// An object that lost its marks is still the release's that lists it.
	held := func(h *model.History) bool {
		return h != nil && (marked == h.Release || unmarked && other == "" && h.Lists(it.ID))
	}
	it.action, it.step.Adopt = adopt, !d.base().Lists(it.ID)
	owner := d.seen.Owners[marked]
	switch {
	case held(d.in.History), unmarked && d.ownHook(it):
		it.action = update
	case held(d.in.From):
		it.detail = "from release " + d.in.From.Release.String()
	case other != "":
		if owner.History.Lists(it.ID) {
			it.former = marked
		}
		d.contest(it, other, !manifest.Keeps(live) && !prunesNot(live))
	case owner.History.Lists(it.ID):
		it.former = marked
		stored, listed := owner.History.Latest().Find(it.ID)
		d.contest(it, "release "+marked.String(), listed && !manifest.Keeps(stored.Body))
	case owner.Err != nil:
		d.contestUnknown(it, marked, owner.Err)
	case !unmarked:
		it.detail = "from release " + marked.String() + ", which no longer has it"
	case crdHalf(it.Object):
		it.detail = "it had no owner"
	default:
		it.detail = "it had no owner"
		it.idle = d.block(check.Unowned, it.ID, "It exists and belongs to no release.",
			"pass --take-ownership to adopt it in place, or --allow unowned="+ref(it.ID)+" for this object alone.")
	}
}

// ownHook reports whether the live object is a hook's, which Helm does not mark.
func (d *Draft) ownHook(it *item) bool {
	if _, isHook := it.step.Live.GetAnnotations()[helm.HookAnnotation]; !isHook {
		return false
	}
	return it.hook != nil || d.base() != nil && slices.ContainsFunc(d.base().Hooks, func(h *helm.Hook) bool {
		return h.Kind == it.ID.Kind && h.Name == it.ID.Name
	})
}

// prunesNot reports whether a GitOps tool has been told never to delete obj.
func prunesNot(obj *unstructured.Unstructured) bool {
	const flux = "kustomize.toolkit.fluxcd.io/prune"
	annotations := obj.GetAnnotations()
	return annotations[flux] == "disabled" || obj.GetLabels()[flux] == "disabled" ||
		strings.Contains(annotations["argocd.argoproj.io/sync-options"], "Delete=false")
}

// contest deals with an object that another living owner holds.
func (d *Draft) contest(it *item, owner string, ownerDeletes bool) {
	it.detail = "from " + owner
	message, fix := fmt.Sprintf("It belongs to %s.", owner), "pass --take-ownership to take it, once that owner has let go."
	if it.former.Name != "" {
		fix = fmt.Sprintf("to rename or move that release into this one, pass --from %s; to take only its objects, pass --take-ownership.", it.former)
	}
	if crdHalf(it.Object) && !d.in.Allow.Has(check.OwnedElsewhere, it.ID) {
		missing := lacks(it)
		if len(missing) == 0 {
			d.share(it, owner, ownerDeletes)
			return
		}
		message = fmt.Sprintf("It belongs to %s, whose copy lacks what this source needs: %s.", owner, model.Few(missing))
		fix = "upgrade that owner first, or: " + fix
	}
	it.idle = d.block(check.OwnedElsewhere, it.ID, message, fix)
}

// contestUnknown deals with an object whose marked owner may or may not be alive.
func (d *Draft) contestUnknown(it *item, owner model.ReleaseID, err error) {
	it.detail = "from release " + owner.String()
	if crdHalf(it.Object) && len(lacks(it)) == 0 {
		// Leaving a CRD that serves this source is right either way.
		d.share(it, "release "+owner.String(), false)
		d.skip("The records of release "+owner.String()+" could not be read, so it is taken to be alive", it.ID)
		return
	}
	it.idle = d.block(check.Unreadable, it.ID,
		fmt.Sprintf("It is marked for release %s, and whether that still holds it is unknown: %v.", owner, err),
		"get the right to read that release's records, or pass --allow unreadable="+ref(it.ID)+" to take it.")
}

func (d *Draft) share(it *item, owner string, ownerDeletes bool) {
	it.idle, it.unlisted, it.former = true, true, model.ReleaseID{}
	message := fmt.Sprintf("It is shared: %s keeps it, and its copy has all that this source needs.", owner)
	if !ownerDeletes {
		d.add(check.CRDShared.Note(it.ID, message))
		return
	}
	d.add(check.CRDShared.Warn(it.ID, message+" Uninstalling that owner would delete the CRD and all its objects.",
		"remove a Helm release with `refit uninstall`, tell any other owner to keep the CRD, or pass --take-ownership."))
}

// lacks lists what the item's CRD has and the live one does not.
func lacks(it *item) []string {
	if it.change == nil || it.step.Live == nil {
		return nil
	}
	live, err := crd.Parse(it.step.Live)
	if err != nil {
		return []string{err.Error()}
	}
	return crd.Lacks(live, it.change.next)
}

func terminating(live *unstructured.Unstructured) model.Finding {
	id := model.IDOf(live)
	message := "It is being deleted, which cannot be taken back."
	if model.Is(id, model.CRD) {
		message += " A controller installed now would carry out the pending deletes of its objects."
	}
	return check.Terminating.Block(id, message, "save what it still holds, let the deletion finish, and run this again.")
}

// unreadable reports a read that the run depends on.
func (d *Draft) unreadable(id model.ObjectID, err error) {
	if apierr.Denied(err) {
		d.denied = append(d.denied, d.right("get", id))
		return
	}
	d.add(check.Unreadable.Block(id, fmt.Sprintf("It could not be read, so its state is unknown: %v.", err),
		"run this again once the API answers."))
}

// ref names an object as --allow takes it.
func ref(id model.ObjectID) string { return id.Kind + "/" + model.Path(id) }
