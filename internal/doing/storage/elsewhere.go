package storage

import (
	"cmp"
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/doing/cluster"
)

// History reads the records of a release whose objects may exist. id has the
// namespace of either the records or the objects, which differ under Flux.
func (s Store) History(ctx context.Context, id model.ReleaseID) (*model.History, error) {
	h, err := s.stored(ctx, id)
	if err != nil || h.Living() || s.Kind.Empty() {
		return h, err
	}
	found, err := s.elsewhere(ctx, id)
	if err != nil {
		return nil, fmt.Errorf("looking for the records of release %s in other namespaces: %w", id, err)
	}
	return cmp.Or(found, h), nil
}

// elsewhere returns the living release whose records are in another namespace, or nil.
// It passes over records that are forbidden or damaged, which would otherwise stop every
// tenant's install: Flux's labels on the objects still tell of such a release.
func (s Store) elsewhere(ctx context.Context, id model.ReleaseID) (*model.History, error) {
	selector, valid := selectorOf(id)
	if !valid {
		return nil, nil
	}
	heads, err := s.client.Heads(ctx, cluster.Query{Kind: s.Kind, Labels: selector})
	if err != nil {
		return nil, apierr.Unless(err, apierr.Denied)
	}
	namespaces := sets.New[string]()
	for _, head := range heads {
		namespaces.Insert(head.Namespace)
	}
	all, err := cluster.Map(ctx, s.client, sets.List(namespaces.Delete(id.Namespace)), func(namespace string) (*model.History, error) {
		h, err := s.stored(ctx, model.ReleaseID{Namespace: namespace, Name: id.Name})
		if apierr.Transient(err) {
			return nil, err
		}
		if !h.Living() || h.Release != id {
			h = nil
		}
		return h, context.Cause(ctx)
	})
	return cmp.Or(all...), err
}
