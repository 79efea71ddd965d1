package observe

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/planner"
	"github.com/refit-k8s/refit/internal/deciding/release"
	"github.com/refit-k8s/refit/internal/doing/cluster"
)

func (o Observer) estate(ctx context.Context, e *planner.Estate) error {
	e.Stock = map[schema.GroupKind]planner.Stock{}
	var errs []error
	// A cluster is searched for what the objects own only once there is one. An
	// operator may give its objects anything to own.
	family := sync.OnceValue(func() cluster.Family {
		f, err := o.Client.Family(ctx, o.Client.Catalog.StoredKinds(e.CRDs...))
		errs = append(errs, err)
		return f
	})
	for _, crd := range e.CRDs {
		err := o.takeStock(ctx, e, model.Readable(crd), family)
		errs = append(errs, err)
	}
	slices.SortFunc(e.Owned, func(a, b model.Dependent) int { return model.CompareIDs(a.ID, b.ID) })
	return errors.Join(errs...)
}

func (o Observer) takeStock(ctx context.Context, e *planner.Estate, kind schema.GroupVersionKind, family func() cluster.Family) error {
	stock := planner.Stock{Others: map[model.ReleaseID][]model.ObjectID{}}
	err := o.Client.EachHead(ctx, cluster.Query{Kind: kind.GroupKind(), Version: kind.Version}, func(head *metav1.PartialObjectMetadata) error {
		id := model.NewID(kind.GroupKind(), head.Namespace, head.Name)
		stock.Count++
		stock.Finalizers = slices.Compact(slices.Sorted(slices.Values(append(stock.Finalizers, head.Finalizers...))))
		if owner := release.Marked(head); owner.Name != "" && owner != e.Release {
			stock.Others[owner] = append(stock.Others[owner], id)
		}
		e.Owned = family().Descend(e.Owned, head.UID, id)
		return nil
	})
	maps.DeleteFunc(stock.Others, func(owner model.ReleaseID, _ []model.ObjectID) bool {
		_, history, err := o.Store.Find(ctx, owner)
		return err == nil && !history.Living()
	})
	e.Stock[kind.GroupKind()] = stock
	return err
}
