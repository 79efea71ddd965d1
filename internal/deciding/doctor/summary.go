package doctor

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/owner"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// summary is what is kept of a living release once its records, which are large, have been examined.
type summary struct {
	owner.Footprint
	lock                plan.Lock
	chart, chartVersion string
	listed              sets.Set[model.ObjectID] // the CRDs of its records
}

func summarise(h *model.History) *summary {
	chart := h.Latest().Chart.Metadata
	s := &summary{Footprint: owner.FootprintOf(h), lock: lockOf(h), chart: chart.Name, chartVersion: chart.Version, listed: sets.New[model.ObjectID]()}
	for _, r := range h.Current {
		s.listed.Insert(r.CRDs()...)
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
			h := histories[id].Value
			err := histories[id].Err()
			e.miss("The records of release "+id.String(), err)
			if err != nil {
				continue
			}
			e.releases[id] = nil
			if !h.Living() {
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
