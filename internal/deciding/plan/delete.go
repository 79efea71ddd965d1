package plan

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/statefulset"
)

// Delete removes objects, each if it is still the one that the plan saw, and is not to be kept.
type Delete struct{ Objects []Deletion }

// Deletion is one object of a Delete.
type Deletion struct {
	Live   *unstructured.Unstructured
	Detail string
	// Dependents are those that garbage collection would take. What holds data is detached.
	Dependents []model.Dependent
	// Cascade is empty for a deletion in the background.
	Cascade metav1.DeletionPropagation
}

func (s Delete) Changes() (changes []Change) {
	for _, d := range s.Objects {
		changes = append(changes, Change{Change: model.Change{Action: Deletes, Object: model.IDOf(d.Live), Detail: d.Detail}, Before: d.Live})
		changes = append(changes, collected(d.Dependents)...)
	}
	return changes
}

func (s Delete) Permissions() (all []Permission) {
	for _, d := range s.Objects {
		id := model.IDOf(d.Live)
		all = append(append(all, deleting(id)...), detaching(d.Dependents)...)
		if statefulset.Deletes(d.Live, statefulset.WhenDeleted) {
			all = append(all, need(id, "patch")...)
		}
	}
	return all
}

func collected(dependents []model.Dependent) (changes []Change) {
	for _, d := range dependents {
		if !model.HoldsData(d.ID) {
			changes = append(changes, listed(Deletes, d.ID, "garbage-collected with "+d.Root.String())...)
		}
	}
	return changes
}

// detaching is what it takes to keep the dependents that hold data.
func detaching(dependents []model.Dependent) (all []Permission) {
	for _, d := range dependents {
		if model.HoldsData(d.ID) {
			all = append(all, need(d.ID, "get", "patch")...)
			if d.Owner.Kind == model.StatefulSet.Kind {
				all = append(all, need(model.NewID(model.StatefulSet, d.ID.Namespace, d.Owner.Name), "get", "patch")...)
			}
		}
	}
	return all
}

// deleting is what it takes to delete an object, which may get dependents at any moment.
func deleting(id model.ObjectID) []Permission {
	all := append(need(id, "delete"), mayNeed(every(model.PVC, id.Namespace), "patch"), mayNeed(every(model.StatefulSet, id.Namespace), "patch"))
	if id.Namespace == "" {
		all = append(all, mayNeed(every(model.PersistentVolume, ""), "patch"), mayNeed(every(model.Namespace, ""), "patch"), mayNeed(every(model.CRD, ""), "patch"))
	}
	return all
}

// DeleteOrphans deletes what a replaced workload left and the new one did not adopt.
type DeleteOrphans struct {
	unlisted
	Workload model.ObjectID
}

func (s DeleteOrphans) Permissions() []Permission { return onOrphans(s.Workload, "list", "delete") }

// Purge is what the steps of a purge share.
type Purge struct {
	Release model.ReleaseID
	CRDs    []*unstructured.Unstructured
	// Home is as in Backup.
	Home string
	// Counts and Dependents are the CRDs' objects, and what those own.
	Counts     map[schema.GroupKind]int
	Dependents []model.Dependent
	// Strips names the CRDs whose objects may have their finalizers stripped.
	Strips []string
}

func (s Purge) Permissions() []Permission {
	all := detaching(s.Dependents)
	for _, definition := range s.CRDs {
		objects := every(model.KindOf(definition).GroupKind, "")
		all = slices.Concat(all, need(objects, "get", "list", "delete"), deleting(model.IDOf(definition)))
		if slices.Contains(s.Strips, definition.GetName()) {
			all = append(all, need(objects, "patch")...)
		}
	}
	return all
}

// PurgeObjects deletes every object of the named CRDs.
type PurgeObjects struct {
	unlisted
	Purge
	Names []string
}

// PurgeCRDs deletes the CRDs.
type PurgeCRDs struct{ Purge }

func (s PurgeCRDs) Changes() (changes []Change) {
	for _, definition := range s.CRDs {
		kind := model.KindOf(definition)
		changes = append(changes, listed(Deletes, model.IDOf(definition), "with "+model.Count(s.Counts[kind.GroupKind], kind.Kind))...)
	}
	return append(changes, collected(s.Dependents)...)
}

// Unguard deletes a guard's policy or binding, whatever keeps others from pruning it.
type Unguard struct {
	Live *unstructured.Unstructured
}

func (s Unguard) Changes() []Change {
	return []Change{{Change: model.Change{Action: Deletes, Object: model.IDOf(s.Live)}, Before: s.Live}}
}

func (s Unguard) Permissions() []Permission { return deleting(model.IDOf(s.Live)) }
