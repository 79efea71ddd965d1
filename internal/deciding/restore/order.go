package restore

import (
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
	saved lineage
	live  *lineage // never nil
	// lacksStatus marks an object that a stopped restore created and got no further with.
	lacksStatus bool
}

// lineage is an object's UID and those of its owners.
type lineage struct {
	uid    types.UID
	owners []types.UID
}

var absent = &lineage{}

func lineageOf(obj metav1.Object) lineage {
	l := lineage{uid: obj.GetUID()}
	for _, ref := range obj.GetOwnerReferences() {
		l.owners = append(l.owners, ref.UID)
	}
	return l
}

// savedOwners has an entry for each owner, which is nil if that was not saved.
func savedOwners(entries []*entry) map[types.UID]*entry {
	byUID := map[types.UID]*entry{}
	for _, e := range entries {
		for _, uid := range e.saved.owners {
			byUID[uid] = nil
		}
	}
	for _, e := range entries {
		if _, owns := byUID[e.saved.uid]; owns {
			byUID[e.saved.uid] = e
		}
	}
	return byUID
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
func objectStages(files []string, entries []*entry) (stages plan.Stages, unchanged int) {
	slices.SortFunc(entries, func(a, b *entry) int { return model.CompareIDs(a.ID, b.ID) })
	byUID := savedOwners(entries)
	waves, sizes := map[int][]plan.Restored{}, map[int]int{}
	for _, e := range entries {
		sizes[wave(e, byUID, 0)]++
	}
	var relinks []plan.Restored
	for _, e := range entries {
		n, o, there := wave(e, byUID, 0), e.Restored, e.Way == plan.Completed
		relink := slices.ContainsFunc(e.saved.owners, func(uid types.UID) bool {
			owner := byUID[uid]
			return owner != nil && !slices.Contains(e.live.owners, owner.live.uid) && (there || wave(owner, byUID, 0) >= n)
		})
		if !there || e.lacksStatus {
			waves[n] = append(slices.Grow(waves[n], sizes[n]-len(waves[n])), o)
			o.Way = plan.Relinked
		} else if !relink {
			unchanged++
		}
		if relink {
			relinks = append(relinks, o)
		}
	}
	for _, n := range slices.Sorted(maps.Keys(waves)) {
		stages = append(stages, plan.Do("Restoring "+model.Count(len(waves[n]), "object"), plan.Restore{Files: files, Objects: waves[n]})...)
	}
	if len(relinks) > 0 {
		stages = append(stages, plan.Do("Mending owner references", plan.Restore{Files: files, Objects: relinks})...)
	}
	return stages, unchanged
}

// wave says when an object is created: Secrets and ConfigMaps, then what an
// operator's other objects refer to, then the rest, each after its owners.
func wave(e *entry, byUID map[types.UID]*entry, depth int) int {
	const deepest = 10 // which also ends a cycle of owners
	switch {
	case model.Is(e.ID, model.Secret, model.ConfigMap):
		return 0
	case operators.ReferredTo(e.ID.GroupKind()):
		return 1
	}
	n := 2
	for _, uid := range e.saved.owners {
		if owner := byUID[uid]; owner != nil && depth < deepest {
			n = max(n, wave(owner, byUID, depth+1)+1)
		}
	}
	return n
}
