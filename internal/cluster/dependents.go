package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-k8s/refit/internal/model"
)

// Dependents finds the objects that hold data and that the garbage collector
// would delete along with the doomed ones, however many owners lie between.
// After an error it still returns those that it found.
func (c *Client) Dependents(ctx context.Context, doomed map[types.UID]model.ObjectID) ([]model.Dependent, error) {
	var found []model.Dependent
	var errs []error
	lineage := lineage{c, maps.Clone(doomed), map[types.UID]bool{}}
	for _, q := range dependentQueries(doomed) {
		heads, err := c.Heads(ctx, q)
		errs = append(errs, err)
		for _, head := range heads {
			for _, ref := range head.OwnerReferences {
				if q.Kind == model.Claim && ref.Kind == "Pod" && strings.HasPrefix(head.Name, ref.Name+"-") {
					continue // an ephemeral volume is meant to go with its pod
				}
				root, err := lineage.root(ctx, ref, head.Namespace)
				errs = append(errs, err)
				if root.Name != "" {
					found = append(found, model.Dependent{ID: model.NewID(q.Kind, head.Namespace, head.Name), Owner: ref, Root: root})
				}
			}
		}
	}
	return found, errors.Join(errs...)
}

// dependentQueries says where to look: an object in a namespace can own only
// objects in the same one.
func dependentQueries(doomed map[types.UID]model.ObjectID) []Query {
	var queries []Query
	for _, id := range doomed {
		if id.Namespace == "" {
			return []Query{{Kind: model.Claim}, {Kind: model.Volume}, {Kind: model.Namespace}, {Kind: model.CRD}}
		}
		if q := (Query{Kind: model.Claim, Namespace: id.Namespace}); !slices.Contains(queries, q) {
			queries = append(queries, q)
		}
	}
	return queries
}

// lineage walks up owner references, remembering where each led.
type lineage struct {
	c       *Client
	roots   map[types.UID]model.ObjectID
	visited map[types.UID]bool
}

// root returns the doomed object that ref leads to, or the zero ObjectID.
func (l lineage) root(ctx context.Context, ref metav1.OwnerReference, namespace string) (model.ObjectID, error) {
	if root, known := l.roots[ref.UID]; known || l.visited[ref.UID] {
		return root, nil
	}
	l.visited[ref.UID] = true
	kind := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind()
	id := l.c.Catalog.Place(model.NewID(kind, "", ref.Name), namespace)
	if model.HoldsData(id) {
		return model.ObjectID{}, nil // it is spared itself, and its dependents with it
	}
	owner, err := l.c.Get(ctx, id, "")
	if err != nil {
		return model.ObjectID{}, fmt.Errorf("reading the owner %s: %w", id, err)
	}
	if owner == nil || owner.GetUID() != ref.UID {
		return model.ObjectID{}, nil
	}
	for _, above := range owner.GetOwnerReferences() {
		if root, err := l.root(ctx, above, namespace); err != nil || root.Name != "" {
			if err == nil {
				l.roots[ref.UID] = root
			}
			return root, err
		}
	}
	return model.ObjectID{}, nil
}
