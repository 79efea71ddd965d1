package observe

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-k8s/refit/internal/cluster"
	"github.com/refit-k8s/refit/internal/model"
	"github.com/refit-k8s/refit/internal/operators"
	"github.com/refit-k8s/refit/internal/plan"
	"github.com/refit-k8s/refit/internal/release"
)

func (o Observer) estate(ctx context.Context, e *plan.Estate) error {
	e.Stock, e.UIDs = map[schema.GroupKind]plan.Stock{}, map[types.UID]model.ObjectID{}
	var errs []error
	for _, crd := range e.CRDs {
		errs = append(errs, o.takeStock(ctx, e, model.Readable(crd)))
	}
	if len(e.UIDs) > 0 {
		errs = append(errs, o.findOwned(ctx, e))
	}
	return errors.Join(errs...)
}

func (o Observer) takeStock(ctx context.Context, e *plan.Estate, kind schema.GroupVersionKind) error {
	stock := plan.Stock{Others: map[model.ReleaseID][]model.ObjectID{}}
	err := o.Client.Each(ctx, cluster.Query{Kind: kind.GroupKind(), Version: kind.Version}, func(obj *unstructured.Unstructured) error {
		id := model.IDOf(obj)
		stock.Count++
		e.UIDs[obj.GetUID()] = id
		stock.Finalizers = slices.Compact(slices.Sorted(slices.Values(append(stock.Finalizers, obj.GetFinalizers()...))))
		if owner := release.Marked(obj); owner.Name != "" && owner != e.Release {
			stock.Others[owner] = append(stock.Others[owner], id)
		}
		e.Named = append(e.Named, operators.Secrets(obj, e.Home)...)
		return nil
	})
	maps.DeleteFunc(stock.Others, func(owner model.ReleaseID, _ []model.ObjectID) bool {
		_, history, err := o.Store.Find(ctx, owner)
		return err == nil && !history.Living()
	})
	e.Stock[kind.GroupKind()] = stock
	return err
}

// findOwned reads the metadata of every other kind in the cluster, since an
// operator may give its objects anything to own.
func (o Observer) findOwned(ctx context.Context, e *plan.Estate) error {
	type child struct {
		model.Dependent
		uid types.UID
	}
	type found struct {
		children []child
		err      error
	}
	kinds := slices.DeleteFunc(slices.Collect(maps.Keys(o.Client.Catalog.Kinds)), func(kind schema.GroupKind) bool {
		_, purged := e.Stock[kind]
		return purged || !o.Client.Catalog.Kinds[kind].Deletable || kind.Kind == "Event"
	})
	children := map[types.UID][]child{}
	errs := slices.Collect(maps.Values(o.Client.Catalog.Silent))
	for _, f := range gather(kinds, func(kind schema.GroupKind) (f found) {
		err := o.Client.EachHead(ctx, cluster.Query{Kind: kind}, func(head *metav1.PartialObjectMetadata) error {
			for _, ref := range head.OwnerReferences {
				f.children = append(f.children, child{model.Dependent{ID: model.NewID(kind, head.Namespace, head.Name), Owner: ref}, head.UID})
			}
			return nil
		})
		if err != nil {
			f.err = fmt.Errorf("%s: %w", model.Plural(kind.Kind), err)
		}
		return f
	}) {
		errs = append(errs, f.err)
		for _, c := range f.children {
			children[c.Owner.UID] = append(children[c.Owner.UID], c)
		}
	}
	seen := map[types.UID]bool{}
	var descend func(uid types.UID, root model.ObjectID)
	descend = func(uid types.UID, root model.ObjectID) {
		for _, c := range children[uid] {
			if !seen[c.uid] {
				seen[c.uid], c.Root = true, root
				if e.Owned = append(e.Owned, c.Dependent); !model.HoldsData(c.ID) {
					descend(c.uid, root)
				}
			}
		}
	}
	for uid, id := range e.UIDs {
		descend(uid, id)
	}
	slices.SortFunc(e.Owned, func(a, b model.Dependent) int { return model.CompareIDs(a.ID, b.ID) })
	return errors.Join(errs...)
}
