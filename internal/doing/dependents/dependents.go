// Package dependents finds what the garbage collector would delete.
package dependents

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/doing/cluster"
)

// Roots are objects that are about to be deleted.
type Roots = map[types.UID]model.ObjectID

// Find returns what goes along with a question's roots.
// After an error it still returns those that it found.
func Find(ctx context.Context, c *cluster.Client, q facts.Dependents) ([]model.Dependent, error) {
	wanted := func(model.ObjectID) bool { return true }
	switch q.Of {
	case facts.HoldData:
		q.Kinds = []schema.GroupKind{model.PVC, model.PersistentVolume, model.Namespace, model.CRD}
		wanted = model.HoldsData
	case facts.NeedBackup:
		wanted = func(id model.ObjectID) bool { return model.NeedsBackup(id) || model.Is(id, model.ConfigMap) }
		q.Kinds = slices.DeleteFunc(c.Catalog.StoredKinds(), func(kind schema.GroupKind) bool {
			id := model.NewID(kind, "", "")
			return !wanted(id) || model.Custom(id) && q.Groups != nil && !slices.Contains(q.Groups, kind.Group)
		})
	}
	// An object in a namespace can own only objects in the same one.
	namespaces := map[string]bool{}
	for _, id := range q.Roots {
		namespaces[id.Namespace] = true
	}
	if namespaces[""] || len(namespaces) > fewNamespaces {
		namespaces = map[string]bool{"": true}
	}
	family, err := readFamily(ctx, c, q.Kinds, slices.Collect(maps.Keys(namespaces)), q.Roots)
	var found []model.Dependent
	for uid, id := range q.Roots {
		found = family.descend(found, uid, id)
	}
	slices.SortFunc(found, func(a, b model.Dependent) int { return model.CompareIDs(a.ID, b.ID) })
	return slices.DeleteFunc(found, func(d model.Dependent) bool { return !wanted(d.ID) }), err
}

// fewNamespaces is how many are searched one by one, which needs fewer permissions than searching all.
const fewNamespaces = 8

// family says which objects own which.
type family struct {
	children map[types.UID][]child
	roots    Roots
	found    map[types.UID]bool
}

type child struct {
	model.Dependent
	uid types.UID
}

// readFamily lists the kinds, and then the kinds of their owners, and so on up to the roots.
func readFamily(ctx context.Context, c *cluster.Client, kinds []schema.GroupKind, namespaces []string, roots Roots) (family, error) {
	f := family{map[types.UID][]child{}, roots, map[types.UID]bool{}}
	var mu sync.Mutex
	var errs []error
	listed := slices.Clone(kinds)
	add := func(kind schema.GroupVersionKind, head *metav1.PartialObjectMetadata) {
		mu.Lock()
		defer mu.Unlock()
		for _, ref := range head.OwnerReferences {
			if kind.GroupKind() == model.PVC && ref.Kind == "Pod" && strings.HasPrefix(head.Name, ref.Name+"-") {
				continue // an ephemeral volume is meant to go with its pod
			}
			_, isRoot := roots[ref.UID]
			owner := model.NewID(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind(), "", ref.Name)
			if !isRoot && model.Is(owner, model.Pod, model.ReplicaSet) && model.Custom(model.NewID(kind.GroupKind(), "", "")) {
				continue // such as a network plugin's endpoint or a scanner's report, which goes with every rollout
			}
			dependent := model.Dependent{
				ID: model.NewID(kind.GroupKind(), head.Namespace, head.Name), Version: kind.Version, State: model.StateOf(kind.GroupKind(), head), Owner: ref,
			}
			f.children[ref.UID] = append(f.children[ref.UID], child{dependent, head.UID})
			if !isRoot && !model.HoldsData(owner) && !slices.Contains(listed, owner.GroupKind()) {
				listed = append(listed, owner.GroupKind())
			}
		}
	}
	for len(kinds) > 0 {
		var queries []cluster.Query
		for _, kind := range kinds {
			for _, namespace := range namespaces {
				if served, known := c.Catalog.Kinds[kind]; namespace == "" || !known || served.Namespaced {
					queries = append(queries, cluster.Query{Kind: kind, Namespace: namespace})
				}
			}
		}
		before := len(listed)
		errs = append(errs, cluster.ForEach(ctx, c, queries, func(q cluster.Query) error {
			if err := c.EachStored(ctx, q, add); err != nil {
				return fmt.Errorf("%s: %w", model.Plural(q.Kind.Kind), err)
			}
			return nil
		}))
		kinds = listed[before:]
	}
	return f, errors.Join(errs...)
}

// descend appends all that would be garbage-collected with an owner, and was not
// found before. What holds data is appended for each owner, and its own
// dependents are not, since it is detached.
func (f family) descend(owned []model.Dependent, owner types.UID, root model.ObjectID) []model.Dependent {
	for _, c := range f.children[owner] {
		c.Root = root
		if model.HoldsData(c.ID) {
			owned = append(owned, c.Dependent)
		} else if _, isRoot := f.roots[c.uid]; !isRoot && !f.found[c.uid] {
			f.found[c.uid] = true
			owned = f.descend(append(owned, c.Dependent), c.uid, root)
		}
	}
	return owned
}
