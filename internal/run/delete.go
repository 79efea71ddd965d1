package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	helm "helm.sh/helm/v4/pkg/release/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/refit-k8s/refit/internal/apierr"
	"github.com/refit-k8s/refit/internal/cluster"
	"github.com/refit-k8s/refit/internal/fields"
	"github.com/refit-k8s/refit/internal/manifest"
	"github.com/refit-k8s/refit/internal/model"
	"github.com/refit-k8s/refit/internal/release"
)

var errSpared = errors.New("it is no longer the release's to delete")

// delete prunes an object, unless it has changed hands since the plan.
func (r *Runner) delete(ctx context.Context, step model.Delete) error {
	gone, err := r.remove(ctx, step.ID, metav1.DeletePropagationBackground, func(live *unstructured.Unstructured) error {
		if live.GetUID() != step.UID || !release.Holds(step.Owner, live) || manifest.Keeps(live) {
			return errSpared
		}
		return nil
	})
	if errors.Is(err, errSpared) {
		r.say(fmt.Sprintf("Leaving %s: %v", step.ID, err))
		return nil
	}
	if err != nil || !step.Wait {
		return err
	}
	return r.awaitGone(ctx, gone)
}

// clear deletes an object to make room for its successor, and waits until it is gone.
func (r *Runner) clear(ctx context.Context, step model.Apply) error {
	seen := step.Live
	policy := metav1.DeletePropagationBackground
	if _, isHook := step.Object.GetAnnotations()[helm.HookAnnotation]; model.RollsPods(step.ID) && !isHook {
		policy = metav1.DeletePropagationOrphan
	}
	gone, err := r.remove(ctx, step.ID, policy, func(live *unstructured.Unstructured) error {
		step.Live = live
		if err := stillOurs(step, seen); err != nil || policy == metav1.DeletePropagationOrphan {
			return err
		}
		return r.spare(ctx, map[types.UID]model.ObjectID{live.GetUID(): step.ID})
	})
	if err != nil {
		return err
	}
	return r.awaitGone(ctx, gone)
}

// remove is the one place where a release's object is deleted. It deletes the
// very state that approve has seen, and returns it, or nil if there was none.
func (r *Runner) remove(ctx context.Context, id model.ObjectID, policy metav1.DeletionPropagation, approve func(*unstructured.Unstructured) error) (live *unstructured.Unstructured, err error) {
	if model.HoldsData(id) {
		return nil, errors.New("refit does not delete what holds data")
	}
	c := r.client(id)
	err = cluster.Poll(ctx, func() (bool, error) {
		if live, err = c.Get(ctx, id, ""); err != nil || live == nil || live.GetDeletionTimestamp() != nil {
			return true, err
		}
		if err := approve(live); err != nil {
			return true, err
		}
		err := c.Write().Delete(ctx, id, metav1.Preconditions{UID: ptr.To(live.GetUID()), ResourceVersion: ptr.To(live.GetResourceVersion())}, policy)
		if apierrors.IsConflict(err) {
			return false, nil
		}
		return true, err
	})
	return live, err
}

func (r *Runner) awaitGone(ctx context.Context, obj *unstructured.Unstructured) error {
	if obj == nil {
		return nil
	}
	id := model.IDOf(obj)
	defer r.waiting(id.String(), "")
	state := "being deleted"
	err := r.client(id).Follow(ctx, obj, func(obj *unstructured.Unstructured, gone bool) (bool, error) {
		if finalizers := obj.GetFinalizers(); len(finalizers) > 0 {
			state = "being deleted, held by the finalizer " + strings.Join(finalizers, ", ")
		}
		r.waiting(id.String(), state)
		return gone, nil
	})
	if err != nil {
		return fmt.Errorf("it is still %s: %w", state, err)
	}
	return nil
}

// spare frees claims, volumes, namespaces and CRDs from owners that are about to go.
func (r *Runner) spare(ctx context.Context, doomed map[types.UID]model.ObjectID) error {
	c := r.Client.With(r.Catalog)
	dependents, err := c.Dependents(ctx, doomed)
	if err != nil && !apierr.Denied(err) { // the plan has weighed missing rights
		return fmt.Errorf("looking for what would be garbage-collected: %w", err)
	}
	for _, dependent := range dependents {
		if dependent.Owner.Kind == model.StatefulSet.Kind {
			if err := r.retainClaims(ctx, model.NewID(model.StatefulSet, dependent.ID.Namespace, dependent.Owner.Name)); err != nil {
				return err
			}
		}
		if err := r.detach(ctx, dependent); err != nil {
			return about(dependent.ID, err)
		}
	}
	return nil
}

// retainClaims stops a StatefulSet's controller from putting its owner references back.
func (r *Runner) retainClaims(ctx context.Context, id model.ObjectID) error {
	c := r.client(id)
	patch := map[string]any{"spec": map[string]any{"persistentVolumeClaimRetentionPolicy": map[string]any{"whenDeleted": "Retain"}}}
	set, err := c.Write().Patch(ctx, id, "", patch)
	if apierr.Absent(err) {
		return nil
	}
	if err == nil {
		err = c.Follow(ctx, set, func(now *unstructured.Unstructured, gone bool) (bool, error) {
			return gone || observedGeneration(now) >= set.GetGeneration(), nil
		})
	}
	return about(id, err)
}

func (r *Runner) detach(ctx context.Context, dependent model.Dependent) error {
	return r.edit(ctx, dependent.ID, func(obj *unstructured.Unstructured) {
		obj.SetOwnerReferences(slices.DeleteFunc(obj.GetOwnerReferences(), func(ref metav1.OwnerReference) bool {
			return ref.UID == dependent.Owner.UID
		}))
	})
}

// edit changes a few fields of an object, if it still exists.
func (r *Runner) edit(ctx context.Context, id model.ObjectID, change func(*unstructured.Unstructured)) error {
	c := r.client(id)
	return cluster.Poll(ctx, func() (bool, error) {
		live, err := c.Get(ctx, id, "")
		if err != nil || live == nil {
			return true, err
		}
		next := live.DeepCopy()
		if change(next); fields.Same(live, next) {
			return true, nil
		}
		_, err = c.Write().Change(ctx, live, next)
		if apierrors.IsConflict(err) || apierr.Absent(err) {
			return false, nil
		}
		return true, err
	})
}
