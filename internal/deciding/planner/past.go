package planner

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/release"
	"github.com/refit-k8s/refit/internal/deciding/undo"
)

// past is what a release's unfinished revisions have found and taken.
type past struct {
	// snapshot has the objects as they were before the newest.
	snapshot model.Snapshot
	// lenders are the records of the living releases that still list what was taken.
	lenders []*model.Record
}

// recall reads what the newest revision has saved. Without that it goes by the records.
func recall(e env) (p past) {
	latest := e.History.Latest()
	if !e.unfinished() {
		return p
	}
	if p.lenders = lenders(e); !latest.ByRefit() {
		return p
	}
	if latest.Extra.Snapshot != "" {
		saved := &facts.Snapshot{Release: e.History.Stored(), Name: latest.Extra.Snapshot}
		if e.Ask(saved); saved.Err() != nil && !apierr.Denied(saved.Err()) {
			e.Add(check.UndoSecrets.Block(whole, fmt.Sprintf("What revision %d saved for its undo could not be read: %v.", latest.Version, saved.Err()),
				"run this again once the API answers, or {option} to go by the previous revision.", check.Unreadable.Allow()))
		}
		p.snapshot = slices.Clone(saved.Value)
	}
	if p.snapshot == nil {
		p.snapshot = fromRecords(e, p.lenders)
	}
	for i := range p.snapshot {
		p.snapshot[i].Inherited = true
	}
	return p
}

func lenders(e env) (records []*model.Record) {
	var named, searched []model.ReleaseID
	for _, r := range e.History.Unfinished() {
		if !r.ByRefit() {
			continue
		}
		named = append(named, r.Extra.From)
		for _, t := range r.Extra.Taken {
			named = append(named, t.From)
		}
		if len(r.Extra.Existed) > 0 && r.Extra.Snapshot == "" && !e.moving() { // an older refit did not note what it moved
			all := &facts.ReleaseList{}
			if e.Ask(all); all.Err() != nil {
				e.Skip("Releases could not be listed, so whether the unfinished revision was a move is unknown")
			}
			searched = all.Value
		}
	}
	if e.moving() {
		named = append(named, e.From.Release)
	}
	all := e.Ask.Releases(slices.DeleteFunc(slices.Concat(named, searched), func(id model.ReleaseID) bool { return id == e.release || id == e.History.Stored() })...)
	for _, id := range slices.SortedFunc(maps.Keys(all), model.CompareReleases) {
		if err := all[id].Err(); err != nil && slices.Contains(named, id) {
			e.Add(check.Unreadable.For("Release/"+id.String()).Block(whole, fmt.Sprintf("Objects were taken from release %s, and whether that still needs them is unknown: %v.", id, err),
				"get the RBAC permission to read that release's records, or {option}.", check.Unreadable.Allow()))
		}
		base := all[id].Value.Base()
		if base != nil && (slices.Contains(named, id) || slices.ContainsFunc(holdings(base), func(o model.Object) bool { return taken(e, o.ID) })) {
			records = append(records, base)
		}
	}
	return records
}

// taken reports whether only an unfinished revision lists an object.
func taken(e env, id model.ObjectID) bool {
	return e.History.Lists(id) && !e.History.Deployed().Lists(id)
}

// rendered returns an object as a record would apply it.
func rendered(r *model.Record, o model.Object) model.Before {
	obj, _ := normalise(o.ID, o.Body)
	return model.Before{ID: o.ID, Object: release.Mark(obj, r.ID()), Inherited: true}
}

// lent returns the objects that were taken from lenders, as those render them.
func lent(e env, lenders []*model.Record) (s model.Snapshot) {
	for _, r := range lenders {
		for _, o := range r.Objects {
			if taken(e, o.ID) && !amongCRDs(o) {
				s = append(s, rendered(r, o))
			}
		}
	}
	return s
}

func fromRecords(e env, lenders []*model.Record) model.Snapshot {
	s, latest, base := lent(e, lenders), e.History.Latest(), e.History.Deployed()
	if e.History.Interrupted() != nil {
		base = e.History.Base()
	}
	for _, o := range cmp.Or(base, &model.Record{}).Objects {
		if next, _ := latest.Find(o.ID); !amongCRDs(o) && o.ID.Name != "" && !reflect.DeepEqual(o.Body, next.Body) {
			s = append(s, rendered(base, o))
		}
	}
	known, existed := s.ByID(), sets.New(latest.Extra.Existed...)
	for _, id := range append(model.IDs(latest.Objects), latest.Extra.Copied...) {
		if _, found := known[id]; !found && !existed.Has(id) && !base.Lists(id) && !model.Is(id, model.CRD) && id.Name != "" {
			s = append(s, model.Before{ID: id})
		}
	}
	return s
}

// landed is Entry.Landed, also for an earlier state that comes from a record, and so has nothing to compare.
func landed(e env, w undo.Entry, live *unstructured.Unstructured) bool {
	if w.Status == undo.Sent && w.Before != nil && w.Before.GetUID() == "" && live != nil {
		return e.History.Latest().Lists(w.ID)
	}
	return w.Landed(live)
}
