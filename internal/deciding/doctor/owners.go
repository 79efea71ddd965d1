package doctor

import (
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/planner"
	"github.com/refit-k8s/refit/internal/deciding/release"
)

// findOwners goes by a CRD's marks or, since plain Helm marks nothing from crds/, by the charts that ship it.
func (e *examination) findOwners() map[*unstructured.Unstructured]*model.History {
	owners, living := map[*unstructured.Unstructured]*model.History{}, e.living()
	e.shipped = map[*model.History][]model.ObjectID{}
	for _, h := range living {
		e.shipped[h] = planner.OwnCRDs(h)
	}
	for _, crd := range e.crds {
		marked := release.Marked(crd)
		if h := e.releases[marked].Value; h.Living() {
			owners[crd] = h
		}
		if marked.Name != "" || release.OtherOwner(crd) != "" {
			continue
		}
		shippers := slices.DeleteFunc(slices.Clone(living), func(h *model.History) bool { return !slices.Contains(e.shipped[h], model.IDOf(crd)) })
		if len(shippers) == 0 {
			shippers = slices.DeleteFunc(slices.Clone(living), func(h *model.History) bool { return !cameWith(crd, h.Latest()) })
		}
		if len(shippers) > 0 { // Helm skips a CRD that exists, so the first one installed it
			owners[crd] = slices.MinFunc(shippers, func(a, b *model.History) int {
				return a.Latest().Info.FirstDeployed.Compare(b.Latest().Info.FirstDeployed)
			})
		}
	}
	return owners
}

// cameWith recognises a CRD from a crds/ that the record lacks, a sub-chart's or an earlier version's:
// Helm created it just before the release's first revision, and the release's roles name its group.
func cameWith(crd *unstructured.Unstructured, r *model.Record) bool {
	lead, group := r.Info.FirstDeployed.Sub(crd.GetCreationTimestamp().Time), model.KindOf(crd).Group
	return lead.Abs() < 2*time.Minute &&
		slices.ContainsFunc(crd.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool { return strings.HasPrefix(entry.Manager, "helm") }) &&
		slices.ContainsFunc(r.Objects, func(o model.Object) bool {
			return model.Is(o.ID, model.Role, model.ClusterRole) && slices.ContainsFunc(model.Maps(o.Body.Object, "rules"), func(rule map[string]any) bool {
				groups, _, _ := unstructured.NestedStringSlice(rule, "apiGroups")
				return slices.Contains(groups, group)
			})
		})
}

// examineShadow finds a CRD that its release has abandoned for a namesake in another group.
func (e *examination) examineShadow(crd *unstructured.Unstructured) {
	h, old := e.owners[crd], model.KindOf(crd)
	if h == nil || slices.Contains(e.shipped[h], model.IDOf(crd)) {
		return
	}
	for _, other := range e.crds {
		if slices.Contains(e.shipped[h], model.IDOf(other)) && e.Catalog.Shadows(old, model.KindOf(other)) {
			e.Add(check.Shadowing(old, model.KindOf(other)))
		}
	}
}
