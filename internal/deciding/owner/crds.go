package owner

import (
	"cmp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/release"
)

// Footprint is as much of a release as tells which CRDs belong to it.
type Footprint struct {
	// Release is its name, and Stored that under which its records are kept.
	Release, Stored model.ReleaseID
	// Shipped are the CRDs of its records and of their charts' crds/.
	Shipped sets.Set[model.ObjectID]

	chart         string
	firstDeployed time.Time
	apiGroups     sets.Set[string] // those that its roles name
}

// FootprintOf is for a release that has a record.
func FootprintOf(h *model.History) Footprint {
	latest := h.Latest()
	f := Footprint{
		Release: h.Release, Stored: h.Stored(), Shipped: sets.New(release.ShippedIDs(h)...),
		chart: latest.Chart.Metadata.Name, firstDeployed: latest.Info.FirstDeployed, apiGroups: sets.New[string](),
	}
	for _, o := range latest.Objects {
		if model.Is(o.ID, model.Role, model.ClusterRole) {
			for _, rule := range model.Maps(o.Body.Object, "rules") {
				groups, _, _ := unstructured.NestedStringSlice(rule, "apiGroups")
				f.apiGroups.Insert(groups...)
			}
		}
	}
	return f
}

// Users returns the releases that a CRD belongs to: those that ship it, or else the
// one that it came with, and then other releases of their charts that work with it.
// Helm skips a CRD of crds/ that exists, so the first is the one that installed it.
func Users(crd metav1.Object, releases []Footprint) []Footprint {
	where := func(matches func(Footprint) bool) []Footprint {
		return slices.DeleteFunc(slices.Clone(releases), func(f Footprint) bool { return !matches(f) })
	}
	users := where(func(f Footprint) bool { return f.Shipped.Has(model.NewID(model.CRD, "", crd.GetName())) })
	slices.SortStableFunc(users, func(a, b Footprint) int { return a.firstDeployed.Compare(b.firstDeployed) })
	if len(users) == 0 {
		likely := where(func(f Footprint) bool { return f.MayHaveBrought(crd) && f.apart(crd) < installTime })
		slices.SortStableFunc(likely, func(a, b Footprint) int { return cmp.Compare(a.apart(crd), b.apart(crd)) })
		users = likely[:min(1, len(likely))]
	}
	twins := where(func(f Footprint) bool {
		return f.apiGroups.Has(model.GroupOf(crd.GetName())) &&
			slices.ContainsFunc(users, func(user Footprint) bool { return user.chart == f.chart }) &&
			!slices.ContainsFunc(users, func(user Footprint) bool { return user.Stored == f.Stored })
	})
	return slices.Concat(users, twins)
}

// installTime is the most that is taken to lie between Helm's creating a chart's crds/ and its first revision.
const installTime = 2 * time.Minute

func (f Footprint) apart(crd metav1.Object) time.Duration {
	return f.firstDeployed.Sub(crd.GetCreationTimestamp().Time).Abs()
}

// MayHaveBrought reports whether a CRD could be from a crds/ that the record lacks, a
// sub-chart's or an earlier version's: Helm made it, and the release's roles name its group.
func (f Footprint) MayHaveBrought(crd metav1.Object) bool {
	byHelm := func(manager string) bool { return strings.HasPrefix(manager, "helm") }
	return f.apiGroups.Has(model.GroupOf(crd.GetName())) && slices.ContainsFunc(fieldManagersOf(crd), byHelm) && Of(crd, nil) == Owner{}
}
