package observe

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-k8s/refit/internal/cluster"
	"github.com/refit-k8s/refit/internal/model"
	"github.com/refit-k8s/refit/internal/plan"
	"github.com/refit-k8s/refit/internal/release"
)

func (o Observer) estate(ctx context.Context, e *plan.Estate) error {
	e.Stock = map[schema.GroupKind]plan.Stock{}
	var errs []error
	// A cluster is searched for what the objects own only once there is one.
	family := sync.OnceValue(func() family {
		f, err := o.readFamily(ctx, e.CRDs)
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

func (o Observer) takeStock(ctx context.Context, e *plan.Estate, kind schema.GroupVersionKind, family func() family) error {
	stock := plan.Stock{Others: map[model.ReleaseID][]model.ObjectID{}}
	err := o.Client.EachHead(ctx, cluster.Query{Kind: kind.GroupKind(), Version: kind.Version}, func(head *metav1.PartialObjectMetadata) error {
		id := model.NewID(kind.GroupKind(), head.Namespace, head.Name)
		stock.Count++
		if e.UIDs != nil {
			e.UIDs[head.UID] = id
		}
		stock.Finalizers = slices.Compact(slices.Sorted(slices.Values(append(stock.Finalizers, head.Finalizers...))))
		if owner := release.Marked(head); owner.Name != "" && owner != e.Release {
			stock.Others[owner] = append(stock.Others[owner], id)
		}
		e.Owned = family().descend(e.Owned, head.UID, id)
		return nil
	})
	maps.DeleteFunc(stock.Others, func(owner model.ReleaseID, _ []model.ObjectID) bool {
		_, history, err := o.Store.Find(ctx, owner)
		return err == nil && !history.Living()
	})
	e.Stock[kind.GroupKind()] = stock
	return err
}

// family is who owns what.
type family struct {
	children map[types.UID][]child
	found    map[types.UID]bool
}

type child struct {
	model.Dependent
	uid types.UID
}

// descend appends all that would be garbage-collected with an owner, and was not found before.
func (f family) descend(owned []model.Dependent, owner types.UID, root model.ObjectID) []model.Dependent {
	for _, c := range f.children[owner] {
		if !f.found[c.uid] {
			f.found[c.uid], c.Root = true, root
			if owned = append(owned, c.Dependent); !model.HoldsData(c.ID) {
				owned = f.descend(owned, c.uid, root)
			}
		}
	}
	return owned
}

// readFamily reads the metadata of every kind but those of the CRDs, since an
// operator may give its objects anything to own.
func (o Observer) readFamily(ctx context.Context, crds []*unstructured.Unstructured) (family, error) {
	kinds := maps.Clone(o.Client.Catalog.Kinds)
	for _, crd := range crds {
		delete(kinds, model.KindOf(crd).GroupKind)
	}
	maps.DeleteFunc(kinds, func(_ schema.GroupKind, kind model.Kind) bool { return !kind.Deletable || kind.Kind == "Event" })
	f := family{map[types.UID][]child{}, map[types.UID]bool{}}
	var mu sync.Mutex
	errs := gather(slices.Collect(maps.Keys(kinds)), func(kind schema.GroupKind) error {
		err := o.Client.EachHead(ctx, cluster.Query{Kind: kind}, func(head *metav1.PartialObjectMetadata) error {
			mu.Lock()
			defer mu.Unlock()
			for _, ref := range head.OwnerReferences {
				f.children[ref.UID] = append(f.children[ref.UID], child{model.Dependent{ID: model.NewID(kind, head.Namespace, head.Name), Owner: ref}, head.UID})
			}
			return nil
		})
		if err != nil {
			return fmt.Errorf("%s: %w", model.Plural(kind.Kind), err)
		}
		return nil
	})
	return f, errors.Join(slices.AppendSeq(slices.Collect(maps.Values(o.Client.Catalog.Silent)), maps.Values(errs))...)
}
