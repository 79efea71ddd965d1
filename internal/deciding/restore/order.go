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
	id                 model.ObjectID
	action             string // create, update, or "" for one that is there
	uid, liveUID       types.UID
	owners, liveOwners []types.UID
	hasStatus          bool
	// lacksStatus marks an object that a stopped restore created and got no further with.
	lacksStatus bool
}

func ownersOf(obj metav1.Object) (uids []types.UID) {
	for _, ref := range obj.GetOwnerReferences() {
		uids = append(uids, ref.UID)
	}
	return uids
}

// savedOwners has an entry for each owner, which is nil if that was not saved.
func savedOwners(entries []*entry) map[types.UID]*entry {
	byUID := map[types.UID]*entry{}
	for _, e := range entries {
		for _, uid := range e.owners {
			byUID[uid] = nil
		}
	}
	for _, e := range entries {
		if _, owns := byUID[e.uid]; owns {
			byUID[e.uid] = e
		}
	}
	return byUID
}

// missingNamespaces are those that objects are created in, and that do not exist.
func missingNamespaces(ask facts.Ask, entries []*entry) (steps []plan.Step, err error) {
	names := map[model.ObjectID]string{}
	for _, e := range entries {
		if e.action == plan.Creates && e.id.Namespace != "" {
			names[model.NewID(model.Namespace, "", e.id.Namespace)] = ""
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
	slices.SortFunc(entries, func(a, b *entry) int { return model.CompareIDs(a.id, b.id) })
	byUID := savedOwners(entries)
	waves := map[int][]plan.Restored{}
	var relinks []plan.Restored
	for _, e := range entries {
		n, o := wave(e, byUID, 0), plan.Restored{ID: e.id, Action: e.action, Overwrite: e.action == plan.Updates, HasStatus: e.hasStatus}
		relink := slices.ContainsFunc(e.owners, func(uid types.UID) bool {
			owner := byUID[uid]
			return owner != nil && !slices.Contains(e.liveOwners, owner.liveUID) && (e.action == "" || wave(owner, byUID, 0) >= n)
		})
		if e.action == "" {
			o.Action, o.Detail = plan.Updates, "status or owner references"
		}
		if e.action != "" || e.lacksStatus {
			waves[n], o = append(waves[n], o), plan.Restored{ID: e.id, HasStatus: e.hasStatus}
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
	case model.Is(e.id, model.Secret, model.ConfigMap):
		return 0
	case operators.ReferredTo(e.id.GroupKind()):
		return 1
	}
	n := 2
	for _, uid := range e.owners {
		if owner := byUID[uid]; owner != nil && depth < deepest {
			n = max(n, wave(owner, byUID, depth+1)+1)
		}
	}
	return n
}
