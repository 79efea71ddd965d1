package run

import (
	"cmp"
	"context"
	"reflect"
	"slices"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/owner"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/restore"
)

// restoreManager is the field manager of restored objects, which are not Helm's.
const restoreManager = "refit-restore"

func (r *Runner) restore(ctx context.Context, step plan.Restore) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(r.Client.Concurrency())
	err := r.Archives.Each(func(saved *unstructured.Unstructured) error {
		id := model.IDOf(saved)
		if i, wanted := slices.BinarySearchFunc(step.Objects, id, func(o plan.Restored, id model.ObjectID) int { return model.CompareIDs(o.ID, id) }); wanted {
			group.Go(func() error {
				return model.About(id, r.timed(ctx, func(ctx context.Context) error { return r.putBack(ctx, saved, step.Objects[i]) }))
			})
		}
		return context.Cause(ctx)
	})
	return cmp.Or(group.Wait(), err)
}

// putBack creates an object or completes one that is there: its owner
// references, its status if it has none and, if the plan says so, its content.
func (r *Runner) putBack(ctx context.Context, saved *unstructured.Unstructured, planned plan.Restored) error {
	id := planned.ID
	version := saved.GroupVersionKind().Version
	overwrite := planned.Way == plan.Overwritten
	c := r.Retrying(id)
	w := r.As(restoreManager)
	owners, err := r.findOwners(ctx, restore.Owners(saved), id.Namespace)
	if err != nil {
		return err
	}
	obj := restore.Fresh(saved)
	owners.giveTo(obj)
	if model.Custom(id) && saved.Object["status"] != nil {
		obj.Object["status"] = saved.Object["status"] // which counts where status is an ordinary field
	}
	var live *unstructured.Unstructured
	if planned.Way != plan.Anew {
		live, err = c.Get(ctx, id, version)
		if err != nil {
			return err
		}
	}
	early := settling(id, false)
	return c.RetryOnConflict(ctx, id, version, live, func(live *unstructured.Unstructured) (err error) {
		if live == nil {
			live, err = w.Create(ctx, obj)
			overwrite = overwrite || live != nil // so that the status is the saved one
		} else {
			live, err = w.Change(ctx, live, completed(live, obj, owners, overwrite))
		}
		if status := obj.Object["status"]; err == nil && status != nil && (overwrite || live.Object["status"] == nil) && !reflect.DeepEqual(status, live.Object["status"]) {
			err = w.SetStatus(ctx, live, status)
		}
		return early(err)
	})
}

// completed returns live with its owners, and with saved's content if overwrite says so.
func completed(live, saved *unstructured.Unstructured, owners ownership, overwrite bool) *unstructured.Unstructured {
	next := live.DeepCopy()
	if overwrite {
		next = saved.DeepCopy()
		next.SetFinalizers(live.GetFinalizers())
		next.SetOwnerReferences(live.GetOwnerReferences())
		for _, ref := range restore.Detached(live) {
			restore.Detach(next, ref)
		}
		if holder := owner.Of(live, nil).Release; holder.Name != "" {
			next = owner.Mark(next, holder)
		}
	}
	owners.giveTo(next)
	return next
}

// ownership is some owner references, pointed at the objects that now have those names.
type ownership struct{ present, absent []metav1.OwnerReference }

// giveTo leaves an object detached from an absent owner, or it would be collected.
func (o ownership) giveTo(obj metav1.Object) {
	for _, ref := range o.present {
		restore.Attach(obj, ref)
	}
	for _, ref := range o.absent {
		restore.Detach(obj, ref)
	}
}

// findOwners looks for the owners of an object in a namespace.
func (r *Runner) findOwners(ctx context.Context, refs []metav1.OwnerReference, namespace string) (found ownership, err error) {
	for _, ref := range refs {
		id := restore.OwnerID(r.Catalog, ref, namespace)
		kind := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind)
		if !r.Catalog.Serves(kind) {
			kind.Version = ""
		}
		owner, err := r.Retrying(id).Get(ctx, id, kind.Version)
		if err != nil {
			return found, model.About(id, err)
		}
		if owner == nil || owner.GetDeletionTimestamp() != nil {
			found.absent = append(found.absent, ref)
			continue
		}
		ref.UID = owner.GetUID()
		ref.APIVersion = owner.GetAPIVersion()
		found.present = append(found.present, ref)
	}
	return found, nil
}

func (r *Runner) reattach(ctx context.Context, step plan.Reattach) error {
	_, err := r.As(restoreManager).Edit(ctx, step.ID, func(obj *unstructured.Unstructured) error {
		refs := slices.DeleteFunc(restore.Detached(obj), func(ref metav1.OwnerReference) bool {
			return !slices.Contains(step.Owners, restore.OwnerID(r.Catalog, ref, step.ID.Namespace))
		})
		owners, err := r.findOwners(ctx, refs, step.ID.Namespace)
		owners.giveTo(obj)
		return err
	})
	return err
}
