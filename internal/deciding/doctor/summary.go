package doctor

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/planner"
)

// summary is what is kept of a living release once its records, which are large, have been examined.
type summary struct {
	id                  model.ReleaseID
	lock                plan.Lock
	chart, chartVersion string
	firstDeployed       time.Time
	// listed are the CRDs that its records list, and shipped has those of its chart's crds/ too.
	listed, shipped sets.Set[model.ObjectID]
	// apiGroups are those that its roles name.
	apiGroups sets.Set[string]
}

func summarise(h *model.History) *summary {
	latest := h.Latest()
	s := &summary{
		id: h.Release, lock: lockOf(h), chart: latest.Chart.Metadata.Name, chartVersion: latest.Chart.Metadata.Version, firstDeployed: latest.Info.FirstDeployed,
		listed: sets.New[model.ObjectID](), shipped: sets.New(planner.OwnCRDs(h)...), apiGroups: sets.New[string](),
	}
	for _, r := range h.Current {
		s.listed.Insert(r.CRDs()...)
	}
	for _, o := range latest.Objects {
		if model.Is(o.ID, model.Role, model.ClusterRole) {
			for _, rule := range model.Maps(o.Body.Object, "rules") {
				groups, _, _ := unstructured.NestedStringSlice(rule, "apiGroups")
				s.apiGroups.Insert(groups...)
			}
		}
	}
	return s
}

func lockOf(h *model.History) plan.Lock { return plan.Lock{Release: h.Stored(), Heads: h.Heads} }

// releasesAtOnce bounds the records in memory.
const releasesAtOnce = 8

// examineReleases examines each release once, though one of Flux's is found both by its records and by its marks.
func (e *examination) examineReleases(upgrade Upgrade) {
	e.releases = map[model.ReleaseID]*summary{}
	byStorage := map[model.ReleaseID]*summary{}
	for ids := range slices.Chunk(e.releaseIDs, releasesAtOnce) {
		histories := e.Ask.Releases(ids...)
		for _, id := range ids {
			h, err := histories[id].Value, histories[id].Err()
			if e.miss("The records of release "+id.String(), err); err != nil {
				continue
			}
			if e.releases[id] = nil; !h.Living() {
				continue
			}
			if byStorage[h.Stored()] == nil {
				e.examineRelease(h)
				e.examineStoppedUninstall(h)
				e.examineUpgrade(h, upgrade)
				byStorage[h.Stored()] = summarise(h)
				e.living = append(e.living, byStorage[h.Stored()])
			}
			e.releases[id] = byStorage[h.Stored()]
		}
	}
}

// livingWhere returns the living releases that match.
func (e *examination) livingWhere(matches func(*summary) bool) (some []*summary) {
	for _, s := range e.living {
		if matches(s) {
			some = append(some, s)
		}
	}
	return some
}
