package outline

import (
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// Removal is an object that leaves the release.
type Removal struct {
	ID    model.ObjectID
	Owner model.ReleaseID
	// Lasting objects are never deleted, so they need not even be read.
	Lasting bool
	// Kept says that the stored manifest asks to keep it.
	Kept bool
	// Exposed says that a hook may delete it or, for a CRD, its objects.
	Exposed bool
	// NeededBy, unless it is zero, is a workload of the source whose pods name it.
	NeededBy model.ObjectID
}

// Pruning is what becomes of the removals.
type Pruning struct {
	Removals  []Removal
	Deletions []plan.Deletion
	Deleted   sets.Set[model.ObjectID] // those of the Deletions
	Refusals  []error                  // of their dry runs
	// Abandoned are the workloads whose replacement was stopped, and may have left pods that nothing owns.
	Abandoned []model.ObjectID

	turns map[model.ObjectID]Turn
}

// Turn says when an object that leaves the release is deleted.
type Turn int

// The early turns are for what is in the way.
const (
	AtTheEnd Turn = iota
	BeforeHooks
	BeforeObjects
	BeforeWait
)

// Taking returns a pruning in which one object is deleted at another turn.
func (p Pruning) Taking(id model.ObjectID, at Turn) Pruning {
	turns := map[model.ObjectID]Turn{}
	maps.Copy(turns, p.turns)
	turns[id] = at
	p.turns = turns
	return p
}

// Early reports whether an object has a turn before the end.
func (p Pruning) Early(id model.ObjectID) bool { return p.turns[id] != AtTheEnd }

// At returns the deletions of one turn.
func (p Pruning) At(t Turn) []plan.Deletion {
	some, _ := Split(p.Deletions, func(id model.ObjectID) bool { return p.turns[id] == t })
	return some
}

// IDs returns those of the objects that are deleted, in order.
func IDs(deletions []plan.Deletion) []model.ObjectID {
	return model.Map(deletions, func(d plan.Deletion) model.ObjectID { return model.IDOf(d.Live) })
}

// Split parts the deletions of some kinds from the rest.
func Split(deletions []plan.Deletion, matches func(model.ObjectID) bool) (some, rest []plan.Deletion) {
	return SplitBy(deletions, func(live *unstructured.Unstructured) bool { return matches(model.IDOf(live)) })
}

// SplitBy is Split by more than the identity.
func SplitBy(deletions []plan.Deletion, matches func(*unstructured.Unstructured) bool) (some, rest []plan.Deletion) {
	for _, d := range deletions {
		if matches(d.Live) {
			some = append(some, d)
		} else {
			rest = append(rest, d)
		}
	}
	return some, rest
}
