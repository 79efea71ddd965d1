package purge

import (
	"fmt"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/operators"
	"github.com/refit-k8s/refit/internal/deciding/owner"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// Inventory is all that hangs on the CRDs of a release, or of some API groups.
type Inventory struct {
	plan.Purge
	// finalizers and others are by CRD. others are the objects that other releases have marked.
	finalizers map[string][]string
	others     map[string]map[model.ReleaseID][]model.ObjectID
	// releases reads the other releases, once.
	releases func() ([]owner.Footprint, error)
}

// TakeInventory is that of the release's CRDs.
func TakeInventory(e pass.Env) Inventory {
	releases := sync.OnceValues(func() ([]owner.Footprint, error) { return otherReleases(e) })
	all := inventoryOf(e, crdsOfRelease(e, releases))
	all.releases = releases
	all.Home = operators.Home(e.Release, e.Latest.Objects)
	return all
}

// inventoryOf reads some CRDs, their objects, and what those own.
func inventoryOf(e pass.Env, ids []model.ObjectID) Inventory {
	all := Inventory{
		Purge:      plan.Purge{Release: e.Release, Counts: map[schema.GroupKind]int{}},
		finalizers: map[string][]string{}, others: map[string]map[model.ReleaseID][]model.ObjectID{},
	}
	owned := &facts.Dependents{Roots: map[types.UID]model.ObjectID{}, Of: facts.OfKinds}
	live := e.Ask.Get(ids...)
	for _, id := range ids {
		definition := live[id].Value
		e.Unreadable(id, live[id].Err())
		if definition == nil {
			continue
		}
		kind := model.Readable(definition)
		others := map[model.ReleaseID][]model.ObjectID{}
		all.CRDs = append(all.CRDs, definition)
		all.others[id.Name] = others
		if kind.Version == "" {
			e.Add(check.Unreadable.Block(id, "It serves no version, so its objects cannot be backed up.", "serve one, or {option}.", check.Unreadable.Allow()))
		}
		objects := &facts.Heads{Query: facts.Query{Kind: kind.GroupKind(), Version: kind.Version}, Visit: func(head *metav1.PartialObjectMetadata) {
			owned.Roots[head.UID] = model.NewID(kind.GroupKind(), head.Namespace, head.Name).Interned()
			all.Counts[kind.GroupKind()]++
			all.finalizers[id.Name] = slices.Compact(slices.Sorted(slices.Values(append(all.finalizers[id.Name], head.Finalizers...))))
			if other := owner.Of(head, nil).Release; other.Name != "" && other != e.Release {
				others[other] = append(others[other], owned.Roots[head.UID])
			}
		}}
		if err := e.Ask.One(objects); err != nil {
			e.Add(check.Unreadable.Block(id, fmt.Sprintf("Not all its objects could be read, so the backup would be incomplete: %v.", err),
				"run this again once they can be read, or {option}.", check.Unreadable.Allow()))
		}
	}
	owned.Kinds = e.Catalog.StoredKinds(all.CRDs...)
	if len(owned.Roots) > 0 && e.Ask.One(owned) != nil { // an operator may give its objects anything to own
		e.Add(check.OwnedObjects.Block(pass.Whole, fmt.Sprintf("Not all that the objects own could be read, so the backup would be incomplete: %v.", owned.Err()),
			"run this again once they can be read, or {option}.", check.Unreadable.Allow()))
	}
	all.Dependents = owned.Value
	return all
}

// Kinds are those that the pruning leaves to a purge.
func (all Inventory) Kinds(purging bool) []schema.GroupKind {
	kinds := model.Map(all.CRDs, func(definition *unstructured.Unstructured) schema.GroupKind {
		return model.KindOf(definition).GroupKind
	})
	if purging {
		kinds = append(kinds, model.CRD)
	}
	return kinds
}

// Backup has the CRDs, their objects and what those own or name.
func (all Inventory) Backup() plan.Backup {
	step := plan.Backup{Home: all.Home}
	for _, definition := range all.CRDs {
		step.Objects = append(step.Objects, model.IDOf(definition))
		if kind := model.Readable(definition); kind.Version != "" {
			step.Kinds = append(step.Kinds, kind)
		}
	}
	for _, owned := range all.Dependents {
		if !owned.Remade() && !model.HoldsData(owned.ID) {
			step.Objects = append(step.Objects, owned.ID)
		}
	}
	return step
}

// unavailableAPIs returns a blocker for each aggregated API that is down. They
// hold none of the CRDs' objects, but may hold objects that those own.
func unavailableAPIs(e pass.Env, all Inventory) (blockers []model.Finding) {
	for gv, err := range e.Catalog.Unavailable {
		if id := model.APIServiceOf(gv); len(all.Counts) > 0 && !model.HoldsNoObjects(gv.Group) {
			blockers = append(blockers, check.Unreadable.Block(id,
				fmt.Sprintf("It is unavailable, so any object of its API that the CRDs' objects own is left out of the backup: %v.", err),
				"repair it or, if it stores nothing of theirs, {option}.", check.Unreadable.Allow()))
		}
	}
	return blockers
}
