package doctor

import (
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/release"
)

// findOwners goes by a CRD's marks or, since plain Helm marks nothing from crds/, by the charts that ship it.
func (e *examination) findOwners() map[*unstructured.Unstructured]*summary {
	owners := map[*unstructured.Unstructured]*summary{}
	for _, crd := range e.crds {
		id, marked := model.IDOf(crd), release.Marked(crd)
		if owners[crd] = e.releases[marked]; marked.Name != "" || release.OtherOwner(crd) != "" {
			continue
		}
		shippers := e.livingWhere(func(s *summary) bool { return s.shipped.Has(id) })
		if len(shippers) == 0 {
			shippers = e.livingWhere(cameWith(crd))
		}
		if len(shippers) > 0 { // Helm skips a CRD that exists, so the first one installed it
			owners[crd] = slices.MinFunc(shippers, func(a, b *summary) int { return a.firstDeployed.Compare(b.firstDeployed) })
		}
	}
	return owners
}

// cameWith recognises a CRD from a crds/ that the record lacks, a sub-chart's or an earlier version's:
// Helm created it just before the release's first revision, and the release's roles name its group.
func cameWith(crd *unstructured.Unstructured) func(*summary) bool {
	created, group := crd.GetCreationTimestamp().Time, model.KindOf(crd).Group
	byHelm := slices.ContainsFunc(crd.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool { return strings.HasPrefix(entry.Manager, "helm") })
	return func(s *summary) bool {
		return byHelm && s.firstDeployed.Sub(created).Abs() < 2*time.Minute && s.apiGroups.Has(group)
	}
}

// examineShadow finds a CRD that its release has abandoned for a namesake in another group.
func (e *examination) examineShadow(crd *unstructured.Unstructured) {
	owner, old := e.owners[crd], model.KindOf(crd)
	if owner == nil || owner.shipped.Has(model.IDOf(crd)) {
		return
	}
	for _, other := range e.crds {
		if owner.shipped.Has(model.IDOf(other)) && e.Catalog.Shadows(old, model.KindOf(other)) {
			e.Add(check.Shadowing(old, model.KindOf(other)))
		}
	}
}
