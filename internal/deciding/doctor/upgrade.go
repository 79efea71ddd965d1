package doctor

import (
	"fmt"

	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/lifecycle"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Upgrade is one of Kubernetes itself, in minor versions. The zero value is none.
type Upgrade struct {
	Minor int
	// Known is the newest whose removals k8s.io/api has.
	Known int
}

// examineUpgrade finds what of a release would break on a later Kubernetes.
func (e *examination) examineUpgrade(h *model.History, to Upgrade) {
	if to.Minor == 0 {
		return
	}
	if want := h.Latest().Chart.Metadata.KubeVersion; want != "" && !chartutil.IsCompatibleRange(want, fmt.Sprintf("1.%d.0", to.Minor)) {
		e.Add(check.APIRemoved.Warn(model.NewID(model.Release, h.Release.Namespace, h.Release.Name),
			fmt.Sprintf("Its chart requires Kubernetes %s, so on 1.%d it could not be applied again.", want, to.Minor), "upgrade the release first."))
	}
	for _, r := range h.Current {
		e.examineRemovals(r, to.Minor)
	}
}

func (e *examination) examineRemovals(record *model.Record, minor int) {
	hooks, err := manifest.StoredHooks(record.Hooks)
	e.miss("The hooks of release "+record.ID().String(), err)
	for _, obj := range (&model.Rendered{Objects: record.Objects, Hooks: hooks}).Bodies() {
		gvk := obj.GroupVersionKind()
		gone := lifecycle.RemovedIn(gvk)
		if gone == 0 || gone > minor || gone <= e.Catalog.Minor() && !e.Catalog.Serves(gvk) { // the last is an api-version already
			continue
		}
		advice := "Nothing replaces it."
		if next := lifecycle.Successor(gvk, minor); !next.Empty() {
			advice = "Use " + next.GroupVersion().String() + "."
		}
		e.Add(check.APIRemoved.At("apiVersion").Block(e.Catalog.Place(model.IDOf(obj), record.Namespace),
			fmt.Sprintf("Release %s has %s as %s, which Kubernetes 1.%d removes. %s", record.ID(), model.Plural(gvk.Kind), gvk.GroupVersion(), gone, advice),
			"upgrade the release to a source without that API, before you upgrade Kubernetes."))
	}
}
