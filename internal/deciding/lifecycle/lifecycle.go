// Package lifecycle knows in which release of Kubernetes an API version comes and goes.
package lifecycle

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Serving narrows a catalog of all that Kubernetes ever had to what a server of its version has.
func Serving(all *model.Catalog) *model.Catalog {
	catalog := &model.Catalog{Server: all.Server, Kinds: map[schema.GroupKind]model.Kind{}}
	minor := all.Minor()
	for name, kind := range all.Kinds {
		kind.Versions = slices.DeleteFunc(slices.Clone(kind.Versions), func(v string) bool {
			gone := RemovedIn(kind.WithVersion(v))
			return strings.HasPrefix(v, "_") || introducedIn(kind.WithVersion(v)) > minor || gone > 0 && gone <= minor
		})
		slices.SortFunc(kind.Versions, func(a, b string) int { return version.CompareKubeAwareVersionStrings(b, a) })
		catalog.Kinds[name] = kind
		for _, v := range kind.Versions {
			// The types of options and events are in every group version, and alpha versions are off unless somebody turns them on.
			if gv := kind.WithVersion(v).GroupVersion().String(); introducedIn(kind.WithVersion(v)) >= 0 && !strings.Contains(v, "alpha") {
				catalog.APIVersions = append(catalog.APIVersions, gv, gv+"/"+kind.Kind)
			}
		}
	}
	slices.Sort(catalog.APIVersions)
	catalog.APIVersions = slices.Compact(catalog.APIVersions)
	return catalog
}

// introducedIn returns the first minor version with an API. It is 0 for one that k8s.io/api lacks, and -1 for a type that is no resource.
func introducedIn(gvk schema.GroupVersionKind) int {
	obj, err := scheme.Scheme.New(gvk)
	if api, dated := obj.(interface{ APILifecycleIntroduced() (major, minor int) }); dated {
		_, minor := api.APILifecycleIntroduced()
		return minor
	}
	if err != nil {
		return 0
	}
	return -1
}

// forgotten are the removals since 1.22 whose types k8s.io/api no longer has.
var forgotten = map[schema.GroupVersionKind]int{
	{Group: "policy", Version: "v1beta1", Kind: "PodSecurityPolicy"}:            25,
	{Group: "autoscaling", Version: "v2beta1", Kind: "HorizontalPodAutoscaler"}: 25,
	{Group: "autoscaling", Version: "v2beta2", Kind: "HorizontalPodAutoscaler"}: 26,
}

// RemovedIn returns the first minor version without an API, or 0.
func RemovedIn(gvk schema.GroupVersionKind) int {
	obj, _ := scheme.Scheme.New(gvk) // nil for a kind that it lacks
	if api, ok := obj.(interface{ APILifecycleRemoved() (major, minor int) }); ok {
		_, minor := api.APILifecycleRemoved()
		return minor
	}
	return forgotten[gvk]
}

// Successor returns the most mature version of a kind that a Kubernetes has, or zero.
func Successor(gvk schema.GroupVersionKind, minor int) (best schema.GroupVersionKind) {
	kind := model.NewID(gvk.GroupKind(), "", "").GroupKind()
	for _, gv := range scheme.Scheme.VersionsForGroupKind(kind) {
		next := kind.WithVersion(gv.Version)
		since := introducedIn(next)
		if gone := RemovedIn(next); since >= 0 && since <= minor && (gone == 0 || gone > minor) && (best.Empty() || version.CompareKubeAwareVersionStrings(next.Version, best.Version) > 0) {
			best = next
		}
	}
	return best
}
