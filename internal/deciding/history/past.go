package history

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
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/owner"
	"github.com/refit-k8s/refit/internal/deciding/review"
	"github.com/refit-k8s/refit/internal/deciding/undo"
)

// Past is what a release's unfinished revisions have found and taken, which takes more than its records to know.
type Past struct {
	State
	// Snapshot has the objects as they were before the newest.
	Snapshot model.Snapshot
	// FormerOwners are the records of the living releases that still list what was taken.
	FormerOwners []*model.Record
}

// Recall reads what the newest revision has saved. Without that it goes by the records.
func (s State) Recall(ask facts.Ask, report *review.Report) Past {
	p := s.RecallOwners(ask, report)
	if !s.Stopped() || !s.Latest.ByRefit() {
		return p
	}
	if s.Latest.Extra.Snapshot != "" {
		saved := &facts.Snapshot{Release: s.History.Stored(), Name: s.Latest.Extra.Snapshot}
		ask(saved)
		if saved.Err() != nil && !apierr.Denied(saved.Err()) {
			report.Add(check.UndoSecrets.Block(model.ObjectID{}, fmt.Sprintf("What revision %d saved for its undo could not be read: %v.", s.Latest.Version, saved.Err()),
				"run this again once the API answers, or {option} to go by the previous revision.", check.Unreadable.Allow()))
		}
		p.Snapshot = slices.Clone(saved.Value)
	}
	if p.Snapshot == nil {
		p.Snapshot = p.fromRecords()
	}
	for i := range p.Snapshot {
		p.Snapshot[i].Inherited = true
	}
	return p
}

// RecallOwners is Recall without the snapshot, for a run that has its own log.
func (s State) RecallOwners(ask facts.Ask, report *review.Report) Past {
	p := Past{State: s}
	var named, searched []model.ReleaseID
	for _, r := range s.Unfinished {
		if !r.ByRefit() {
			continue
		}
		named = append(named, r.Extra.From)
		for _, t := range r.Extra.Taken {
			named = append(named, t.From)
		}
		if len(r.Extra.Existed) > 0 && r.Extra.Snapshot == "" && !s.Moving() { // such a record does not say what it moved
			all := &facts.ReleaseList{}
			if ask.One(all) != nil {
				report.Skip("Releases could not be listed, so whether the unfinished revision was a move is unknown")
			}
			searched = all.Value
		}
	}
	if s.Moving() && s.Stopped() {
		named = append(named, s.From.Release)
	}
	all := ask.Releases(slices.DeleteFunc(slices.Concat(named, searched), func(id model.ReleaseID) bool { return id == s.Release || id == s.History.Stored() })...)
	for _, id := range slices.SortedFunc(maps.Keys(all), model.CompareReleases) {
		if err := all[id].Err(); err != nil && slices.Contains(named, id) {
			report.Add(check.Unreadable.For("Release/"+id.String()).Block(model.ObjectID{}, fmt.Sprintf("Objects were taken from release %s, and whether that still needs them is unknown: %v.", id, err),
				"get the RBAC permission to read that release's records, or {option}.", check.Unreadable.Allow()))
		}
		base := Read(cmp.Or(all[id].Value, &model.History{}), nil).Base
		if base != nil && (slices.Contains(named, id) || slices.ContainsFunc(model.IDs(base.Holdings()), s.Took)) {
			p.FormerOwners = append(p.FormerOwners, base)
		}
	}
	return p
}

// FormerOwner returns the record of the living release from which an object was taken, or nil.
func (p Past) FormerOwner(id model.ObjectID) *model.Record {
	if i := slices.IndexFunc(p.FormerOwners, func(r *model.Record) bool { return r.Lists(id) }); i >= 0 && p.Took(id) {
		return p.FormerOwners[i]
	}
	return nil
}

// HalfMoved reports whether the release is a move that never finished, so that the old one still has the operator.
func (p Past) HalfMoved() bool {
	return p.Deployed == nil && slices.ContainsFunc(p.FormerOwners, func(r *model.Record) bool {
		notes := p.Latest.Extra
		return r.ID() == notes.From || notes.From.Name == "" && len(notes.Taken) == 0
	})
}

// TakenObjects returns what unfinished revisions took from others, as it was before. CRDs are not among that.
func (p Past) TakenObjects() map[model.ObjectID]model.Before {
	taken := p.asFormerOwnersRender().ByID()
	for _, b := range p.Snapshot {
		if b.Object != nil && owner.Of(b.Object, nil).Release != p.Release && !manifest.IsHook(b.Object) && !p.Deployed.Lists(b.ID) {
			taken[b.ID] = b
		}
	}
	return taken
}

// TakenCRDs returns whose CRDs unfinished revisions took. The mark of a release that is gone still tells where its operator ran.
func (p Past) TakenCRDs() map[model.ObjectID]model.ReleaseID {
	taken := map[model.ObjectID]model.ReleaseID{}
	if p.Stopped() {
		for _, t := range p.Latest.Extra.Taken {
			taken[t.Object] = t.From
		}
	}
	for _, r := range slices.Backward(p.FormerOwners) {
		for _, id := range r.CRDs() {
			taken[id] = r.ID()
		}
	}
	maps.DeleteFunc(taken, func(id model.ObjectID, _ model.ReleaseID) bool { return !model.Is(id, model.CRD) || !p.Took(id) })
	return taken
}

// AsApplied returns an object as a record would apply it.
func AsApplied(r *model.Record, o model.Object) model.Before {
	obj, _ := manifest.Normalise(o.ID, o.Body)
	return model.Before{ID: o.ID, Object: owner.Mark(obj, r.ID()), Inherited: true}
}

func (p Past) asFormerOwnersRender() (s model.Snapshot) {
	for _, r := range p.FormerOwners {
		for _, o := range r.Objects {
			if p.Took(o.ID) && !o.AmongCRDs() {
				s = append(s, AsApplied(r, o))
			}
		}
	}
	return s
}

func (p Past) fromRecords() model.Snapshot {
	s := p.asFormerOwnersRender()
	base := p.Deployed
	if p.Phase == Interrupted {
		base = p.Base
	}
	for _, o := range cmp.Or(base, &model.Record{}).Objects {
		if next, _ := p.Latest.Find(o.ID); !o.AmongCRDs() && o.ID.Name != "" && !reflect.DeepEqual(o.Body, next.Body) {
			s = append(s, AsApplied(base, o))
		}
	}
	known := s.ByID()
	existed := sets.New(p.Latest.Extra.Existed...)
	for _, id := range append(model.IDs(p.Latest.Objects), p.Latest.Extra.Copied...) {
		if _, found := known[id]; !found && !existed.Has(id) && !base.Lists(id) && !model.Is(id, model.CRD) && id.Name != "" {
			s = append(s, model.Before{ID: id})
		}
	}
	return s
}

// Landed is Entry.Landed, also for an earlier state that comes from a record, and so has nothing to compare.
func (s State) Landed(w undo.Entry, live *unstructured.Unstructured) bool {
	if w.Status == undo.Sent && w.Before != nil && w.Before.GetUID() == "" && live != nil {
		return s.Latest.Lists(w.ID)
	}
	return w.Landed(live)
}
