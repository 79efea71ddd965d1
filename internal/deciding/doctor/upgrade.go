package doctor

import (
	"fmt"

	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/refit-k8s/refit/internal/deciding/check"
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
		gone := removedIn(gvk)
		if gone == 0 || gone > minor || gone <= e.Catalog.Minor() && !e.Catalog.Serves(gvk) { // the last is an api-version already
			continue
		}
		advice := "Nothing replaces it."
		if next := successor(gvk, minor); !next.Empty() {
			advice = "Use " + next.GroupVersion().String() + "."
		}
		e.Add(check.APIRemoved.At("apiVersion").Block(e.Catalog.Place(model.IDOf(obj), record.Namespace),
			fmt.Sprintf("Release %s has %s as %s, which Kubernetes 1.%d removes. %s", record.ID(), model.Plural(gvk.Kind), gvk.GroupVersion(), gone, advice),
			"upgrade the release to a source without that API, before you upgrade Kubernetes."))
	}
}

// forgotten are the removals since 1.22 whose types k8s.io/api no longer has.
var forgotten = map[schema.GroupVersionKind]int{
	{Group: "policy", Version: "v1beta1", Kind: "PodSecurityPolicy"}:            25,
	{Group: "autoscaling", Version: "v2beta1", Kind: "HorizontalPodAutoscaler"}: 25,
	{Group: "autoscaling", Version: "v2beta2", Kind: "HorizontalPodAutoscaler"}: 26,
}

// removedIn returns the first minor version without an API, or 0.
func removedIn(gvk schema.GroupVersionKind) int {
	obj, _ := scheme.Scheme.New(gvk) // nil for a kind that it lacks
	if api, ok := obj.(interface{ APILifecycleRemoved() (major, minor int) }); ok {
		_, minor := api.APILifecycleRemoved()
		return minor
	}
	return forgotten[gvk]
}

// successor returns the most mature version of a kind that a Kubernetes has, or zero.
func successor(gvk schema.GroupVersionKind, minor int) (best schema.GroupVersionKind) {
	kind := model.NewID(gvk.GroupKind(), "", "").GroupKind()
	for _, gv := range scheme.Scheme.VersionsForGroupKind(kind) {
		next := kind.WithVersion(gv.Version)
		obj, _ := scheme.Scheme.New(next) // the scheme has just listed it
		api, dated := obj.(interface{ APILifecycleIntroduced() (major, minor int) })
		if !dated {
			continue
		}
		_, since := api.APILifecycleIntroduced()
		if gone := removedIn(next); since <= minor && (gone == 0 || gone > minor) && (best.Empty() || version.CompareKubeAwareVersionStrings(next.Version, best.Version) > 0) {
			best = next
		}
	}
	return best
}
