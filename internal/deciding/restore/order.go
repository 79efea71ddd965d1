package restore

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/operators"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// entry is what is kept of one saved object.
type entry struct {
	plan.Restored
	// owners are those of the saved object. They go by name, since archives may know one by different UIDs.
	owners []model.ObjectID
	// uid and ownerUIDs are those of the live object, if there is one.
	uid       types.UID
	ownerUIDs []types.UID
	// lacksStatus marks an object that a stopped restore created and got no further with.
	lacksStatus bool
}

func newEntry(catalog *model.Catalog, saved, live *unstructured.Unstructured) *entry {
	id := model.IDOf(saved)
	e := &entry{Restored: plan.Restored{ID: id.Interned(), HasStatus: model.Custom(id) && saved.Object["status"] != nil}}
	for _, ref := range Owners(saved) {
		if live == nil || !adopted(live, ref) {
			e.owners = append(e.owners, OwnerID(catalog, ref, id.Namespace).Interned())
		}
	}
	if live != nil {
		e.Way = plan.Completed
		e.uid = live.GetUID()
		for _, ref := range live.GetOwnerReferences() {
			e.ownerUIDs = append(e.ownerUIDs, ref.UID)
		}
		e.lacksStatus = e.HasStatus && live.Object["status"] == nil
	}
	return e
}

// sortedEntries are in the order of model.CompareIDs.
type sortedEntries []*entry

func (all sortedEntries) find(id model.ObjectID) *entry {
	i, found := slices.BinarySearchFunc(all, id, func(e *entry, id model.ObjectID) int { return model.CompareIDs(e.ID, id) })
	if !found {
		return nil
	}
	return all[i]
}

// outsideOwners reads the owners that are not saved, of the objects that exist.
func outsideOwners(ask facts.Ask, entries sortedEntries) facts.Objects {
	ids := map[model.ObjectID]string{}
	for _, e := range entries {
		for _, owner := range e.owners {
			if e.Way == plan.Completed && entries.find(owner) == nil {
				ids[owner] = ""
			}
		}
	}
	return ask.Read(ids)
}

// missingNamespaces are those that objects are created in, and that do not exist.
func missingNamespaces(ask facts.Ask, entries []*entry) (steps []plan.Step, err error) {
	names := map[model.ObjectID]string{}
	for _, e := range entries {
		if e.Way == plan.Anew && e.ID.Namespace != "" {
			names[model.NewID(model.Namespace, "", e.ID.Namespace)] = ""
		}
	}
	live := ask.Read(names)
	for _, id := range slices.SortedFunc(maps.Keys(names), model.CompareIDs) {
		if err := live[id].Err(); err != nil && !apierr.Denied(err) { // one that the user may not see is not theirs to create
			return nil, fmt.Errorf("reading namespace %s: %w", id.Name, err)
		} else if live.Absent(id) {
			steps = append(steps, plan.Create(model.NewNamespace(id.Name), ""))
		}
	}
	return steps, nil
}

// objectStages create what is referred to before what refers to it, so that a
// running controller finds its work done. Links to later objects are made last.
func objectStages(entries sortedEntries, outside facts.Objects) (stages plan.Stages, unchanged int) {
	waves := map[int][]plan.Restored{}
	var relinks []plan.Restored
	for _, e := range entries {
		n := wave(e, entries, 0)
		o := e.Restored
		there := e.Way == plan.Completed
		relink := slices.ContainsFunc(e.owners, func(id model.ObjectID) bool {
			if owner := entries.find(id); owner != nil {
				return !slices.Contains(e.ownerUIDs, owner.uid) && (there || wave(owner, entries, 0) >= n)
			}
			owner := outside[id].Value
			return owner != nil && owner.GetDeletionTimestamp() == nil && !slices.Contains(e.ownerUIDs, owner.GetUID())
		})
		switch {
		case o.Way == plan.Relinked: // a CRD, which an earlier stage creates
			relink = len(e.owners) > 0
		case !there || e.lacksStatus:
			waves[n] = append(waves[n], o)
			o.Way = plan.Relinked
		case !relink:
			unchanged++
		}
		if relink {
			relinks = append(relinks, o)
		}
	}
	for _, n := range slices.Sorted(maps.Keys(waves)) {
		stages = append(stages, plan.Do("Restoring "+model.Count(len(waves[n]), "object"), plan.Restore{Objects: waves[n]})...)
	}
	if len(relinks) > 0 {
		stages = append(stages, plan.Do("Mending owner references", plan.Restore{Objects: relinks})...)
	}
	return stages, unchanged
}

// wave says when an object is created: Secrets and ConfigMaps, then what an
// operator's other objects refer to, then the rest, each after its owners.
func wave(e *entry, entries sortedEntries, depth int) int {
	const deepest = 10 // which also ends a cycle of owners
	switch {
	case model.Is(e.ID, model.CRD):
		return -1
	case model.Is(e.ID, model.Secret, model.ConfigMap):
		return 0
	case operators.ReferredTo(e.ID.GroupKind()):
		return 1
	}
	n := 2
	for _, id := range e.owners {
		if owner := entries.find(id); owner != nil && depth < deepest {
			n = max(n, wave(owner, entries, depth+1)+1)
		}
	}
	return n
}
