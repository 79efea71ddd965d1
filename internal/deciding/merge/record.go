package merge

import (
	"fmt"
	"strings"

	helm "helm.sh/helm/v4/pkg/release/v1"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/release"
)

// checkRecord finds an API that the stored manifest names and that is gone. Helm reads the whole of that before an upgrade.
func (t trial) checkRecord(u *unit) {
	if t.offline || !u.changes() {
		return
	}
	for _, o := range u.Parses {
		if gvk := o.Body.GroupVersionKind(); !t.Catalog.Serves(gvk) && t.Catalog.GroupError(gvk.Group) == nil && !t.crds.next.Serves(gvk) {
			u.stick(check.APIVersion.Block(o.ID, fmt.Sprintf("The stored manifest has it as %s, which is not served, so Helm cannot read the release.", gvk.GroupVersion()),
				"repair the record with `helm mapkubeapis` before this is merged."))
		}
	}
}

// checkRecordSize finds a release that Helm could not store. refit would leave the CRDs and the chart's files out.
func (t trial) checkRecordSize(u *unit) {
	next := u.After.Have()
	if u.Migrates || next.Release.Name == "" || next.Chart == nil || !u.changes() {
		return
	}
	var manifest strings.Builder
	for _, o := range next.Objects {
		if !o.OutsideManifest {
			manifest.WriteString(o.Text)
		}
	}
	hooks := model.Map(next.Hooks, func(h model.Hook) *helm.Hook { return h.Spec })
	if !release.Fits(&model.Record{Release: &helm.Release{Chart: next.Chart, Config: next.Values, Manifest: manifest.String(), Hooks: hooks, Info: &helm.Info{}}}) {
		u.Add(check.Rejected.Block(u.id(), "Its release record would pass 1 MiB, so "+u.Tool+" cannot store it.",
			"deploy the chart's CRDs by themselves. If the records are kept in SQL, {option}.", check.Rejected.Allow()))
	}
}
