package doctor

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/guard"
	"github.com/refit-k8s/refit/internal/deciding/history"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/owner"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// findOwners goes by a CRD's marks or, since plain Helm marks nothing from crds/, by the charts that ship it.
func (e *examination) findOwners() {
	releases := model.Map(e.living, func(s *summary) owner.Footprint { return s.Footprint })
	e.owners = map[*unstructured.Unstructured]*summary{}
	for _, crd := range e.crds {
		if who := owner.Of(crd, nil); who != (owner.Owner{}) {
			e.owners[crd] = e.releases[who.Release]
		} else if users := owner.Users(crd, releases); len(users) > 0 {
			e.owners[crd] = e.living[slices.IndexFunc(e.living, func(s *summary) bool { return s.Stored == users[0].Stored })]
		}
	}
}

// examineShadow finds a CRD that its release has abandoned for a namesake in another group.
func (e *examination) examineShadow(crd *unstructured.Unstructured) {
	installer := e.owners[crd]
	old := model.KindOf(crd)
	if installer == nil || installer.Shipped.Has(model.IDOf(crd)) {
		return
	}
	for _, other := range e.crds {
		if installer.Shipped.Has(model.IDOf(other)) && e.Catalog.Shadows(old, model.KindOf(other)) {
			e.Add(check.Shadowing(old, model.KindOf(other)))
		}
	}
}

func (e *examination) examineOwners(crd *unstructured.Unstructured) {
	id := model.IDOf(crd)
	who := owner.Of(crd, nil)
	marked := who.Release
	listers := slices.DeleteFunc(slices.Clone(e.living), func(s *summary) bool { return !s.listed.Has(id) })
	names := model.Map(listers, func(s *summary) string { return s.Release.String() })
	holder, known := e.releases[marked]
	switch {
	case len(names) > 1 && slices.Contains(listers, holder):
		e.Add(check.CRDListedTwice.Block(id, fmt.Sprintf("The releases %s all list it, and each one's upgrade overwrites it. It is marked for %s.",
			strings.Join(names, ", "), marked), fixCommand))
		for _, s := range listers {
			if s != holder {
				e.lock(s.lock)
				e.records = append(e.records, plan.Do("", plan.Disown{Revision: plan.Revision{Release: s.lock.Release, Details: []string{"drops " + id.Name}}, IDs: []model.ObjectID{id}})...)
			}
		}
	case len(names) > 1:
		e.Add(check.CRDListedTwice.Block(id, "The releases "+strings.Join(names, ", ")+" all list it, and it is marked for none of them.",
			"upgrade the one that should have it with `refit apply`, then: "+fixCommand))
	case known && holder == nil && !who.Alive() && crd.GetDeletionTimestamp() == nil:
		cause := fmt.Sprintf("They are marked for release %s, which is gone, so Helm refuses them to a release of any other name.", marked)
		e.Add(check.CRDOwnerGone.Because(cause).Block(id,
			fmt.Sprintf("It is marked for release %s, which is gone, so Helm refuses it to a release of any other name. It has %s.", marked, e.objects(crd)),
			"refit apply RELEASE SOURCE"))
	}
}

// atRiskUnderFlux reports an unkept CRD of a release that Flux made. That gets no
// repair: Flux answers a changed record with an upgrade, which stores the chart's manifest again.
func (e *examination) atRiskUnderFlux(stored model.Object, crd *unstructured.Unstructured) bool {
	manager := owner.Of(stored.Body, nil).Manager
	if manager.Kind != owner.HelmRelease {
		return false
	}
	fix := e.guardOr(crd, "have the chart's values or a post-renderer add the annotation "+manifest.Policy+": keep.")
	cause := fmt.Sprintf("Deleting %s would delete them, with all their objects.", manager)
	e.Add(check.CRDAtRisk.Because(cause).Block(stored.ID, fmt.Sprintf("Deleting %s would delete it, and %s with it.", manager, e.objects(crd)), fix))
	return true
}

// examinePruning warns of a CRD that goes when it leaves the source of a Kustomization or an Application.
func (e *examination) examinePruning(crd *unstructured.Unstructured) {
	manager := owner.Of(crd, nil).Manager
	mark := manager.StopPruning(crd)
	if mark == "" || e.guards.Protect(crd) || crd.GetDeletionTimestamp() != nil {
		return
	}
	cause := fmt.Sprintf("A prune by %s would delete them, with all their objects.", manager)
	e.Add(check.CRDAtRisk.Because(cause).Warn(model.IDOf(crd), fmt.Sprintf("A prune by %s would delete it, and %s with it.", manager, e.objects(crd)),
		e.guardOr(crd, "in Git, add the annotation "+mark+".")))
}

// examineStoppedUninstall finds the release that Helm cannot finish removing, since it would delete a guarded CRD.
func (e *examination) examineStoppedUninstall(h *model.History) {
	if history.Read(h, nil).Phase == history.Uninstalling && slices.ContainsFunc(e.crds, func(crd *unstructured.Unstructured) bool {
		stored, listed := h.Latest().Find(model.IDOf(crd))
		return listed && stored.Body != nil && !manifest.Keeps(stored.Body) && e.guards.Protect(crd)
	}) {
		e.Add(check.Guarded.Block(model.NewID(model.Release, h.Release.Namespace, h.Release.Name),
			"An uninstall has begun, and Helm cannot finish it, since a guard keeps the release's CRDs.",
			model.Command("refit", "uninstall", h.Release.Name, "-n", h.Release.Namespace)))
	}
}

// guardOr returns the command that guards a CRD or, on a cluster that is too old for that, the other fix.
// It names the widest group that the cluster has a CRD in, so that one command serves a whole operator.
func (e *examination) guardOr(crd *unstructured.Unstructured, fix string) string {
	if !guard.Available(e.Catalog) {
		return fix
	}
	widest := model.GroupOf(crd.GetName())
	for _, other := range e.crds {
		if group := model.GroupOf(other.GetName()); model.InGroup(widest, group) {
			widest = group
		}
	}
	return model.Command("refit", "guard", widest)
}
