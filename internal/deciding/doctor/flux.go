package doctor

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/guard"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/release"
)

// atRiskUnderFlux reports an unkept CRD of a release that Flux made. That gets no
// repair: Flux answers a changed record with an upgrade, which stores the chart's manifest again.
func (e *examination) atRiskUnderFlux(stored model.Object, crd *unstructured.Unstructured) bool {
	owner := release.HelmRelease(stored.Body)
	if owner == "" {
		return false
	}
	fix := "refit guard " + model.GroupOf(crd.GetName())
	if !guard.Available(e.Catalog) {
		fix = "have the chart's values or a post-renderer mark it " + manifest.Policy + ": keep."
	}
	e.Add(check.CRDAtRisk.Block(stored.ID, fmt.Sprintf("Deleting %s would delete it, and %s with it.", owner, e.objects(crd)), fix))
	return true
}
