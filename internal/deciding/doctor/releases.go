package doctor

import (
	"fmt"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/release/common"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/release"
)

func (e *examination) examineRelease(h *model.History) {
	if latest := h.Latest(); latest.Info.Status.IsPending() {
		e.examinePending(h)
	}
	for _, record := range h.Current {
		var objects []model.Object
		before := len(e.Changes)
		for _, o := range record.Objects {
			if o, listed := e.examineAPI(record, o); listed {
				objects = append(objects, e.examineKeep(record, o))
			}
		}
		if len(e.Changes) > before {
			e.Repairs.Put("Mending release records", model.Reword{Release: h.Release, Revision: record.Version, Manifest: manifest.Join(objects)})
		}
	}
}

func (e *examination) examinePending(h *model.History) {
	latest := h.Latest()
	id := model.NewID(model.Release, h.Release.Namespace, h.Release.Name)
	fix := fmt.Sprintf("if no Helm is running: %s --allow pending-release=%s", fixCommand, h.Release)
	if h.Interrupted() != nil {
		fix = "run the refit command that was stopped again."
	}
	e.add(check.PendingRelease.Block(id, fmt.Sprintf("Revision %d has been %s for %s, and Helm refuses to upgrade meanwhile.",
		latest.Version, latest.Info.Status, duration.HumanDuration(max(0, e.Now.Sub(latest.Info.LastDeployed)))), fix))
	if e.allow.Has(check.PendingRelease, id) {
		e.Repairs.Add("Closing a pending revision", model.CloseRecord{
			Release: h.Release, Revision: latest.Version, Status: common.StatusFailed, Description: "Left pending; closed by refit",
		})
		e.Changes = append(e.Changes, model.Change{Action: "update", Object: id, Detail: fmt.Sprintf("revision %d is closed as failed", latest.Version)})
	}
}

func (e *examination) reword(record *model.Record, detail string) {
	id := model.NewID(model.Release, record.Namespace, record.Name)
	e.Changes = append(e.Changes, model.Change{Action: "update", Object: id, Detail: fmt.Sprintf("revision %d: %s", record.Version, detail)})
}

// examineAPI returns a manifest's object in a version that is served, if its kind has one.
func (e *examination) examineAPI(record *model.Record, o model.Object) (mended model.Object, listed bool) {
	gvk := o.Body.GroupVersionKind()
	if e.Catalog.Serves(gvk) || e.Catalog.GroupError(gvk.Group) != nil {
		return o, true
	}
	e.add(check.APIVersion.Block(o.ID,
		fmt.Sprintf("Release %s has it as %s, which the cluster does not serve, so plain Helm can neither upgrade nor uninstall that release.", record.ID(), gvk.GroupVersion()),
		fixCommand))
	kind := e.Catalog.Kinds[o.ID.GroupKind()]
	if len(kind.Versions) == 0 {
		e.reword(record, "drops "+o.ID.String()+", whose kind is gone")
		return o, false
	}
	body := manifest.CopyMetadata(o.Body)
	body.SetGroupVersionKind(kind.WithVersion(kind.Versions[0]))
	e.reword(record, "has "+o.ID.String()+" as "+body.GetAPIVersion())
	return manifest.With(o, body), true
}

// examineKeep returns a manifest's object marked for keeping, if it is a CRD that exists.
func (e *examination) examineKeep(record *model.Record, o model.Object) model.Object {
	i := slices.IndexFunc(e.CRDs, func(crd *unstructured.Unstructured) bool { return model.IDOf(crd) == o.ID })
	if i < 0 || manifest.Keeps(o.Body) {
		return o
	}
	e.add(check.CRDAtRisk.Block(o.ID,
		fmt.Sprintf("`helm uninstall %s -n %s` would delete it, and %s with it.", record.Name, record.Namespace, e.objects(e.CRDs[i])), fixCommand))
	e.reword(record, "keeps "+o.ID.Name)
	if !manifest.Keeps(e.CRDs[i]) { // an upgrade that drops it goes by the live mark
		e.Repairs.Put("Marking CRDs", model.Patch{ID: o.ID, Patch: manifest.KeepPatch()})
	}
	return manifest.Protect(o)
}

func (e *examination) examineOwners(crd *unstructured.Unstructured) {
	id, marked := model.IDOf(crd), release.Marked(crd)
	var listing []string
	for _, h := range e.living() {
		if h.Lists(id) {
			listing = append(listing, h.Release.String())
		}
	}
	owner, known := e.Releases[marked]
	switch {
	case len(listing) > 1 && owner.Lists(id):
		e.add(check.CRDListedTwice.Block(id, fmt.Sprintf("The releases %s all list it, and each one's upgrade overwrites it. It is marked for %s.",
			strings.Join(listing, ", "), marked), fixCommand))
		for _, h := range e.living() {
			if h.Lists(id) && h != owner {
				e.Repairs.Add("", model.Disown{Release: h.Release, IDs: []model.ObjectID{id}})
				e.Changes = append(e.Changes, model.Change{Action: "update", Object: model.NewID(model.Release, h.Release.Namespace, h.Release.Name), Detail: "drops " + id.Name})
			}
		}
	case len(listing) > 1:
		e.add(check.CRDListedTwice.Block(id, "The releases "+strings.Join(listing, ", ")+" all list it, and it is marked for none of them.",
			"upgrade the one that should have it with `refit apply`, then: "+fixCommand))
	case known && !owner.Living() && release.OtherOwner(crd) == "" && crd.GetDeletionTimestamp() == nil:
		e.add(check.CRDOwnerGone.Block(id,
			fmt.Sprintf("It is marked for release %s, which is gone, so Helm refuses it to a release of any other name. It has %s.", marked, e.objects(crd)),
			"refit apply RELEASE SOURCE"))
	}
}
