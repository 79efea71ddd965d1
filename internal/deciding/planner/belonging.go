package planner

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/release"
)

// OwnCRDs returns those of the records, and those of a crds/ folder that plain Helm installed.
func OwnCRDs(h *model.History) (ids []model.ObjectID) {
	for _, r := range h.Current {
		ids = slices.Concat(ids, r.CRDs(), model.IDs(shippedCRDs(r)))
	}
	slices.SortFunc(ids, model.CompareIDs)
	return slices.Compact(ids)
}

// Footprint is as much of a release as tells which CRDs belong to it.
type Footprint struct {
	// Release is its name, and Stored that under which its records are kept.
	Release, Stored model.ReleaseID
	// Shipped are its OwnCRDs.
	Shipped sets.Set[model.ObjectID]

	chart         string
	firstDeployed time.Time
	apiGroups     sets.Set[string] // those that its roles name
}

// FootprintOf is for a release that has a record.
func FootprintOf(h *model.History) Footprint {
	latest := h.Latest()
	f := Footprint{
		Release: h.Release, Stored: h.Stored(), Shipped: sets.New(OwnCRDs(h)...),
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
		return slices.DeleteFunc(slices.Clone(releases), not(matches))
	}
	users := where(func(f Footprint) bool { return f.Shipped.Has(model.NewID(model.CRD, "", crd.GetName())) })
	slices.SortStableFunc(users, func(a, b Footprint) int { return a.firstDeployed.Compare(b.firstDeployed) })
	if len(users) == 0 {
		likely := where(func(f Footprint) bool { return f.mayHaveBrought(crd) && f.apart(crd) < installTime })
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

// mayHaveBrought reports whether a CRD could be from a crds/ that the record lacks, a
// sub-chart's or an earlier version's: Helm made it, and the release's roles name its group.
func (f Footprint) mayHaveBrought(crd metav1.Object) bool {
	byHelm := slices.ContainsFunc(crd.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool { return strings.HasPrefix(entry.Manager, "helm") })
	return byHelm && release.Marked(crd).Name == "" && release.OtherOwner(crd) == "" && f.apiGroups.Has(model.GroupOf(crd.GetName()))
}

// releasesAtOnce bounds the records in memory.
const releasesAtOnce = 8

// otherReleases returns the living releases but for the command's own. After an error it lacks some.
func otherReleases(e env) (others []Footprint, err error) {
	list := &facts.ReleaseList{}
	e.Ask(list)
	errs := []error{list.Err()}
	ids := slices.Compact(slices.SortedFunc(slices.Values(list.Value), model.CompareReleases))
	for some := range slices.Chunk(ids, releasesAtOnce) {
		histories := e.Ask.Releases(some...)
		for _, id := range some {
			switch h := histories[id]; {
			case h.Err() != nil:
				errs = append(errs, fmt.Errorf("release %s: %w", id, h.Err()))
			case h.Value.Living() && h.Value.Stored() != e.History.Stored():
				others = append(others, FootprintOf(h.Value))
			}
		}
	}
	return others, errors.Join(errs...)
}

// crdsOfRelease returns those that belong to the command's release. others is called only if they matter.
func crdsOfRelease(e env, others func() ([]Footprint, error)) []model.ObjectID {
	own := FootprintOf(e.History)
	var unlisted heads
	listing := &facts.Heads{Query: facts.Query{Kind: model.CRD}, Visit: func(head *metav1.PartialObjectMetadata) {
		if own.mayHaveBrought(head) && !own.Shipped.Has(model.NewID(model.CRD, "", head.Name)) {
			unlisted = append(unlisted, head)
		}
	}}
	e.Ask(listing)
	if listing.Err() != nil {
		e.Skip("CRDs could not be listed, so those that Helm installed from a sub-chart's crds/ were not looked for")
	}
	ids := own.Shipped.UnsortedList()
	for _, crd := range unlisted {
		releases, _ := others() // a backup may hold too much, and a purge blocks
		users := Users(crd, append(slices.Clip(releases), own))
		if slices.ContainsFunc(users, func(f Footprint) bool { return f.Stored == own.Stored }) {
			ids = append(ids, model.NewID(model.CRD, "", crd.Name))
		}
	}
	slices.SortFunc(ids, model.CompareIDs)
	return ids
}
