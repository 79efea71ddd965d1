// Package undo keeps the log of a run's writes, and says what reverses each. A run includes the killed
// attempts that it resumes, and writes whose reply was lost. It excludes writes that the server refused.
package undo

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Status says how far a run has got with an object.
type Status int

const (
	// Unsent is an object that the run may write, and has not tried to.
	Unsent Status = iota
	// Sent is one whose last write has no known outcome, so that only the object itself can tell. An error
	// does not: the client retries, and a second attempt conflicts with a first whose reply was lost.
	Sent
	// Written is one whose last write or deletion the server has confirmed.
	Written
)

// Entry is one object of a Log.
type Entry struct {
	ID     model.ObjectID
	Status Status
	// Before is the object as it would be without the run, or nil.
	Before *unstructured.Unstructured
	// After is the object as a Written one was left, or nil if it was deleted.
	After *unstructured.Unstructured
}

// EntryOf returns that for an object of a snapshot, before this attempt has written anything.
func EntryOf(b model.Before) Entry {
	if b.Inherited {
		return Entry{ID: b.ID, Status: Sent, Before: b.Object}
	}
	return Entry{ID: b.ID, Before: b.Object}
}

// Entries is EntryOf for a whole snapshot.
func Entries(snapshot model.Snapshot) []Entry { return model.Map(snapshot, EntryOf) }

// Landed reports whether the run has written or deleted an object, which is now as given, or nil.
func (e Entry) Landed(now *unstructured.Unstructured) bool {
	switch {
	case e.Status == Unsent:
		return false
	case e.Before == nil:
		return now != nil && fields.WrittenByRelease(now) // or else somebody has made it in the run's way
	case e.Status == Written:
		return true
	case now == nil:
		return !model.Is(e.ID, model.Job, model.Pod) // these go by themselves
	case now.GetUID() != e.Before.GetUID():
		return fields.WrittenByRelease(now)
	}
	return now.GetDeletionTimestamp() != nil && e.Before.GetDeletionTimestamp() == nil || fields.Rewritten(e.Before, now)
}

// Target returns what an object, which is now as given, would be without the run: Before, with what others have changed since.
func (e Entry) Target(now *unstructured.Unstructured) *unstructured.Unstructured {
	switch {
	case e.Before == nil || now == nil || now.GetAPIVersion() != e.Before.GetAPIVersion():
		return e.Before
	case e.After != nil && e.After.GetUID() == now.GetUID() && e.After.GetAPIVersion() == now.GetAPIVersion():
		return fields.Rebase(e.Before, e.After, now)
	case e.Status == Sent && (e.Before.GetUID() == now.GetUID() || e.Before.GetUID() == ""):
		return fields.Rebase(e.Before, nil, now)
	}
	return e.Before
}

// Following returns the entry as it is for a write against live, which may be nil. afterHooks says that hooks
// may have changed it. Their work cannot be told from others', and is no state to go back to, as a workload
// that they have stopped is not. A Secret's values weigh more than that.
func (e Entry) Following(live *unstructured.Unstructured, afterHooks bool) Entry {
	next := Entry{ID: e.ID, Status: Sent, Before: e.Before}
	switch {
	case live == nil:
	case e.Before == nil && !e.Landed(live):
		next.Before = live
	case afterHooks && !model.Is(e.ID, model.Secret):
	case e.Status == Unsent && e.Before.GetUID() != "":
		next.Before = live
	default:
		next.Before = e.Target(live)
	}
	return next
}

// Log is what a run has written. It is safe for concurrent use, and ignores objects that its snapshot lacks.
type Log struct {
	mu      sync.Mutex
	entries []Entry
	places  map[model.ObjectID]int
}

// NewLog starts one from the objects that a run may write.
func NewLog(snapshot model.Snapshot) *Log {
	l := &Log{entries: Entries(snapshot), places: map[model.ObjectID]int{}}
	for i, e := range l.entries {
		l.places[e.ID] = i
	}
	return l
}

// Sending notes a write or a deletion that is about to be made, as in Entry.Following.
func (l *Log) Sending(id model.ObjectID, live *unstructured.Unstructured, afterHooks bool) {
	l.change(id, func(e Entry) Entry { return e.Following(live, afterHooks) })
}

// Wrote notes the server's answer to that, which is nil for a deletion.
func (l *Log) Wrote(id model.ObjectID, result *unstructured.Unstructured) {
	l.change(id, func(e Entry) Entry { return Entry{ID: id, Status: Written, Before: e.Before, After: result} })
}

func (l *Log) change(id model.ObjectID, change func(Entry) Entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if i, found := l.places[id]; found {
		l.entries[i] = change(l.entries[i])
	}
}

// Entries returns them all.
func (l *Log) Entries() []Entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.entries)
}
