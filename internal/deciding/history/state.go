// Package history answers what earlier runs have left of a release, and what follows from that for the next. It does no I/O.
package history

import (
	"cmp"
	"slices"

	"helm.sh/helm/v4/pkg/release/common"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/values"
)

// Phase is where a release's newest revision stands.
type Phase int

// From Deployed on, a release is living.
const (
	Absent Phase = iota
	Uninstalled
	Deployed
	Failed
	// Interrupted is a pending revision of refit's. Once the caller holds the release's Lease, that run is dead.
	Interrupted
	// Pending is one of Helm's, which may be running still.
	Pending
	Uninstalling
)

// State is a release as earlier runs have left it.
type State struct {
	Release model.ReleaseID
	History *model.History
	Phase   Phase
	// Latest is the newest record. Deployed is the newest that is deployed, and Unfinished are those after it, oldest first.
	Latest, Deployed *model.Record
	Unfinished       []*model.Record
	// Resumed is Latest if it is Interrupted. The next run takes over its number and its notes.
	Resumed *model.Record
	// Base is the record that an upgrade starts from, as Helm picks it.
	Base *model.Record
	// Next is the revision that the next run writes, and Install says that it is a first install of more than CRDs.
	Next    int
	Install bool
	// Untidy says that a run was stopped after its commit, so that an earlier revision is still called deployed.
	Untidy bool

	// From is the living release that moves into this one, and FromBase its Base. Both are nil once a move is over.
	From     *model.History
	FromBase *model.Record
	// Previous is the record whose objects and values the release starts from: its own or, until a move has succeeded, the old release's.
	Previous *model.Record
}

// Read is the one place where a release's records are interpreted. from may be nil.
func Read(h, from *model.History) State {
	s := State{Release: h.Release, History: h, Latest: h.Latest(), Deployed: h.Deployed(), Phase: phaseOf(h)}
	s.Next = s.Latest.Revision() + 1
	if s.Phase == Interrupted {
		s.Resumed = s.Latest
		s.Next = s.Latest.Version
	}
	for _, r := range h.Current {
		if r != s.Deployed && h.Living() {
			s.Unfinished = append(s.Unfinished, r)
		}
	}
	for _, r := range s.Unfinished {
		if r != s.Resumed {
			s.Base = r
		}
	}
	if h.Living() {
		s.Base = cmp.Or(s.Deployed, s.Base)
	}
	s.Install = s.Base == nil || s.Base.Extra.OnlyCRDs || s.Base.Info.Status == common.StatusUninstalling || s.Deployed == nil && s.Base.Extra.Install
	s.Untidy = s.Phase == Deployed && slices.ContainsFunc(h.Heads, func(head model.Head) bool {
		return head.Revision < s.Latest.Version && head.Status == common.StatusDeployed
	})
	if from.Living() {
		s.From = from
		s.FromBase = Read(from, nil).Base
	}
	s.Previous = cmp.Or(s.Deployed, s.FromBase, s.Base)
	return s
}

func phaseOf(h *model.History) Phase {
	latest := h.Latest()
	switch {
	case latest == nil:
		return Absent
	case !h.Living():
		return Uninstalled
	case latest == h.Deployed():
		return Deployed
	case latest.Info.Status.IsPending() && latest.ByRefit():
		return Interrupted
	case latest.Info.Status.IsPending():
		return Pending
	case latest.Info.Status == common.StatusUninstalling:
		return Uninstalling
	}
	return Failed
}

// Moving reports whether another release moves into this one.
func (s State) Moving() bool { return s.From != nil }

// Stopped reports whether the newest revision of a living release did not end as deployed.
func (s State) Stopped() bool { return len(s.Unfinished) > 0 }

// IsPending reports whether the newest revision is, whoever wrote it.
func (s State) IsPending() bool { return s.Phase == Interrupted || s.Phase == Pending }

// Both returns the release, and the one that moves into it if there is any.
func (s State) Both() []*model.History {
	if s.Moving() {
		return []*model.History{s.History, s.From}
	}
	return []*model.History{s.History}
}

// Took reports whether only an unfinished revision lists an object.
func (s State) Took(id model.ObjectID) bool { return s.History.Lists(id) && !s.Deployed.Lists(id) }

// Leftover lists what unfinished revisions may have left, and next does not have.
func (s State) Leftover(next *model.Record) (ids []model.ObjectID) {
	if !s.History.Living() {
		return nil
	}
	seen := sets.New[model.ObjectID]()
	for _, old := range s.History.Current {
		for _, o := range old.Holdings() {
			settled := old == s.Deployed && old.Lists(o.ID)
			if !settled && !o.OutsideManifest && !model.HoldsData(o.ID) && !next.Lists(o.ID) && !seen.Has(o.ID) {
				ids = append(ids, o.ID)
				seen.Insert(o.ID)
			}
		}
	}
	return ids
}

// Inherited returns the keys of a source's values that the user has never given this release, since a move brought them.
func (s State) Inherited(source *model.Rendered) []string {
	given := sets.New(values.Keys(source.Given)...)
	return slices.DeleteFunc(values.Keys(source.Values), func(key string) bool {
		return given.Has(key) || !s.Moving() && (s.Previous == nil || !slices.Contains(s.Previous.Extra.Inherited, key))
	})
}
