package doctor

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/history"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/order"
	"github.com/refit-k8s/refit/internal/deciding/owner"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

func (e *examination) examineRelease(h *model.History) {
	if s := history.Read(h, nil); s.IsPending() {
		e.examinePending(s)
	}
	for _, record := range h.Current {
		var objects []model.Object
		var mended []string
		for _, o := range record.Objects {
			if o, listed := e.examineAPI(record, o, &mended); listed {
				objects = append(objects, e.examineKeep(record, o, &mended))
			}
		}
		for i, detail := range mended {
			mended[i] = fmt.Sprintf("revision %d: %s", record.Version, detail)
		}
		if len(mended) > 0 {
			e.lock(lockOf(h))
			e.manifests = append(e.manifests, plan.SetManifest{Revision: plan.Revision{Release: h.Stored(), Number: record.Version, Details: mended}, Manifest: manifest.Join(objects)})
		}
	}
}

func (e *examination) examinePending(s history.State) {
	h := s.History
	latest := s.Latest
	id := model.NewID(model.Release, h.Release.Namespace, h.Release.Name)
	fix := fmt.Sprintf("if no Helm is running: %s --allow pending-release=%s", fixCommand, h.Release)
	if s.Phase == history.Interrupted {
		fix = "run the refit command that was stopped again."
	}
	e.Add(check.PendingRelease.Block(id, fmt.Sprintf("Revision %d has been %s for %s, and Helm refuses to upgrade meanwhile.",
		latest.Version, latest.Info.Status, duration.HumanDuration(max(0, e.Now.Sub(latest.Info.LastDeployed)))), fix))
	if e.Allow.Has(check.PendingRelease, id) {
		e.lock(lockOf(h))
		e.records = append(e.records, order.Close(latest, plan.ClosePending(latest, fmt.Sprintf("revision %d is closed as failed", latest.Version)))...)
	}
}

// examineAPI returns a manifest's object in a version that is served, if its kind has one.
func (e *examination) examineAPI(record *model.Record, o model.Object, mended *[]string) (_ model.Object, listed bool) {
	gvk := o.Body.GroupVersionKind()
	if e.Catalog.Serves(gvk) || e.Catalog.GroupError(gvk.Group) != nil {
		return o, true
	}
	cause := fmt.Sprintf("Release %s has them as %s, which the cluster does not serve, so plain Helm can neither upgrade nor uninstall it.", record.ID(), gvk.GroupVersion())
	e.Add(check.APIVersion.Because(cause).Block(o.ID,
		fmt.Sprintf("Release %s has it as %s, which the cluster does not serve, so plain Helm can neither upgrade nor uninstall that release.", record.ID(), gvk.GroupVersion()),
		fixCommand))
	kind := e.Catalog.Kinds[o.ID.GroupKind()]
	if len(kind.Versions) == 0 {
		*mended = append(*mended, "drops "+o.ID.String()+", whose kind is gone")
		return o, false
	}
	body := manifest.CopyMetadata(o.Body)
	body.SetGroupVersionKind(kind.WithVersion(kind.Versions[0]))
	*mended = append(*mended, "has "+o.ID.String()+" as "+body.GetAPIVersion())
	return manifest.With(o, body), true
}

// examineKeep returns a manifest's object marked for keeping, if it is a CRD that exists.
func (e *examination) examineKeep(record *model.Record, o model.Object, mended *[]string) model.Object {
	crd := e.crdByID[o.ID]
	if crd == nil || manifest.Keeps(o.Body) || e.guards.Protect(crd) || e.atRiskUnderFlux(o, crd) {
		return o
	}
	uninstall := model.Command("helm", "uninstall", record.Name, "-n", record.Stored().Namespace)
	cause := fmt.Sprintf("`%s` would delete them, with all their objects.", uninstall)
	e.Add(check.CRDAtRisk.Because(cause).Block(o.ID,
		fmt.Sprintf("`%s` would delete it, and %s with it.", uninstall, e.objects(crd)), fixCommand))
	*mended = append(*mended, "keeps "+o.ID.Name)
	if !manifest.Keeps(crd) { // an upgrade that drops it goes by the live mark
		e.marks = append(e.marks, plan.Patch{ID: o.ID, Live: crd, Patch: manifest.KeepPatch()})
	}
	return manifest.Protect(o)
}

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

// examineReleases examines each release once, though one of Flux's is found both by its records and by its marks.
func (e *examination) examineReleases(all []facts.Release, upgrade Upgrade) {
	e.releases = map[model.ReleaseID]*summary{}
	byStorage := map[model.ReleaseID]*summary{}
	for q := range e.Ask.InTurn(all) {
		id := q.ID
		h := q.Value
		err := q.Err()
		if err == nil {
			err = e.readObjectsOf(h, upgrade)
		}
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
