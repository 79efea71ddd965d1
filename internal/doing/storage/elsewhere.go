package storage

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/release"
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
	namespaces, err := s.mayHold(ctx, id)
	if err != nil {
		return nil, apierr.Unless(err, apierr.Denied)
	}
	all, err := cluster.Map(ctx, s.client, namespaces, func(namespace string) (*model.History, error) {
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

// mayHold returns the other namespaces with records of a release's name, less those whose newest is of another
// namespace's release. Only a record's contents tell, and every tenant may have a release of that name, so they are listed.
func (s Store) mayHold(ctx context.Context, id model.ReleaseID) ([]string, error) {
	selector, valid := selectorOf(id)
	if !valid {
		return nil, nil
	}
	newest := map[string]int{}
	err := s.client.EachHead(ctx, cluster.Query{Kind: s.Kind, Labels: selector}, func(holder *metav1.PartialObjectMetadata) error {
		if head, labelled := headOf(holder); labelled && holder.Namespace != id.Namespace {
			newest[holder.Namespace] = max(newest[holder.Namespace], head.Revision)
		}
		return nil
	})
	if err != nil || len(newest) == 0 {
		return nil, err
	}
	revisions := sets.List(sets.New(model.Map(slices.Collect(maps.Values(newest)), strconv.Itoa)...))
	selector += ",version in (" + strings.Join(revisions, ",") + ")"
	err = s.client.Each(ctx, cluster.Query{Kind: s.Kind, Labels: selector}, func(holder *unstructured.Unstructured) error {
		record, err := release.DecodeManifest(holder)
		if err == nil && record.Version == newest[record.StorageNamespace] && record.Namespace != id.Namespace {
			delete(newest, record.StorageNamespace)
		}
		return nil
	})
	return slices.Sorted(maps.Keys(newest)), err
}
