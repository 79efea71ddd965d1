package storage

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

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
	namespaces := map[string]bool{}
	for _, head := range heads {
		namespaces[head.Namespace] = true
	}
	delete(namespaces, id.Namespace)
	all := make([]*model.History, len(namespaces))
	var group errgroup.Group
	group.SetLimit(s.client.Concurrency())
	for i, namespace := range slices.Sorted(maps.Keys(namespaces)) {
		group.Go(func() error {
			h, err := s.stored(ctx, model.ReleaseID{Namespace: namespace, Name: id.Name})
			if apierr.Transient(err) {
				return err
			}
			if h.Living() && h.Release == id {
				all[i] = h
			}
			return context.Cause(ctx)
		})
	}
	err = group.Wait()
	return cmp.Or(all...), err
}
