package run

import (
	"cmp"
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/doing/cluster"
)

// longestSettling is how long the server may take to notice an earlier write.
const longestSettling = 10 * time.Second

// apply writes an object against the state that was last seen of it, and looks
// again whenever that has changed.
func (r *Runner) apply(ctx context.Context, step plan.Apply) (result *unstructured.Unstructured, err error) {
	defer r.Progress.Waiting(step.ID.String(), "")
	logged := step.ID // as the plan has it, which may not have known the kind's scope
	if step.AwaitsKind {
		step, err = r.awaitKind(ctx, step)
		if err != nil {
			return nil, err
		}
	}
	if step.ID.Name == "" {
		return r.createNamed(ctx, step.Object)
	}
	step.Live = r.known(step)
	if step.Replace {
		old, err := r.clear(ctx, step)
		if err != nil {
			return nil, err
		}
		if succeeds(step) {
			step.Predecessor = cmp.Or(old, step.Predecessor)
		}
	}
	seen := step
	if step.Replace {
		step.Live = nil
	}
	early := settling(step.ID, step.AfterRemoval)
	retried := false
	err = r.Retrying(step.ID).RetryOnConflict(ctx, step.ID, step.Object.GroupVersionKind().Version, step.Live, func(live *unstructured.Unstructured) (err error) {
		if retried {
			step, err = r.against(ctx, seen, live)
			if err != nil {
				return err
			}
		}
		retried = true
		r.Journal.Writes.Sending(logged, step.Live, step.AfterHooks)
		result, err = r.writer().Write(ctx, step.Write)
		if step.Live != nil && apierr.VersionOnCreate(err) {
			return cluster.ErrLagging
		}
		return early(err)
	})
	if err == nil && step.Restores != nil {
		result, err = r.setManagers(ctx, result, func(live *unstructured.Unstructured) ([]metav1.ManagedFieldsEntry, error) {
			return fields.Returned(step.Restores, live), nil
		})
	}
	if err == nil {
		r.written.Store(step.ID, result)
		r.Journal.Writes.Wrote(logged, result)
	}
	return result, err
}

// against returns a step as it is for the object's present state, which may be nil.
func (r *Runner) against(ctx context.Context, seen plan.Apply, live *unstructured.Unstructured) (plan.Apply, error) {
	step := seen
	step.Live = live
	if live == nil {
		return step, nil
	}
	switch err := seen.Accepts(live); {
	case err != nil:
		return step, err
	case step.Live.GetDeletionTimestamp() != nil && !model.HoldsData(step.ID):
		step.Live = nil
		return step, r.AwaitGone(ctx, live)
	case step.Restores != nil && !step.Replace:
		step.Object = fields.Restoring(step.Restores, step.Live)
	case !manifest.IsHook(step.Object):
		step.Object = fields.Yield(step.Object, step.Live)
	}
	return step, nil
}

// reconcile applies an object only if it is no longer as it was last seen.
func (r *Runner) reconcile(ctx context.Context, step plan.Apply) error {
	step.Live = r.known(step)
	takenByHook := step.Live != nil && manifest.IsHook(step.Live) && !manifest.IsHook(step.Object) // which has the same name
	live, err := r.Retrying(step.ID).Get(ctx, step.ID, step.Object.GroupVersionKind().Version)
	if err != nil {
		return err
	}
	now, err := r.against(ctx, step, live)
	if err != nil || now.Live != nil && step.Live != nil && fields.Same(step.Live, now.Live) && !takenByHook {
		return err
	}
	r.written.Store(step.ID, now.Live)
	result, err := r.apply(ctx, now)
	if err == nil && (now.Live == nil || !fields.Same(now.Live, result)) {
		r.Progress.Say("Applying " + step.ID.String() + ", which has changed during the hooks")
	}
	return err
}

// settling returns a function that turns an error into a conflict, for as long as the write may only have come too early.
// After a removal that makes room for the object, any error may mean that.
func settling(id model.ObjectID, afterRemoval bool) func(error) error {
	started := time.Now()
	return func(err error) error {
		if err != nil && (afterRemoval || lagging(id, err)) && time.Since(started) <= longestSettling {
			return cluster.ErrLagging
		}
		return err
	}
}

// lagging reports whether the server may simply not have seen a new CRD,
// namespace or ServiceAccount yet, or that an address has become free.
func lagging(id model.ObjectID, err error) bool {
	return model.Custom(id) && (apierrors.IsNotFound(err) || apierr.Untyped(err) || len(apierr.Causes(err)) > 0) || apierr.NotSeenYet(err)
}

func (r *Runner) takeOver(ctx context.Context, step plan.Apply) error {
	_, err := r.setManagers(ctx, step.Live, func(live *unstructured.Unstructured) ([]metav1.ManagedFieldsEntry, error) {
		write := step.Write
		write.Live = live
		return fields.TakeOver(write).Entries, step.Accepts(live)
	})
	return err
}

// setManagers rewrites an object's managedFields, and returns it, or nil if it is gone.
func (r *Runner) setManagers(ctx context.Context, live *unstructured.Unstructured,
	rewrite func(*unstructured.Unstructured) ([]metav1.ManagedFieldsEntry, error),
) (result *unstructured.Unstructured, err error) {
	id := model.IDOf(live)
	err = r.Retrying(id).RetryOnConflict(ctx, id, live.GroupVersionKind().Version, live, func(live *unstructured.Unstructured) error {
		if live == nil {
			return nil
		}
		entries, err := rewrite(live)
		if err == nil {
			result, err = r.writer().SetManagers(ctx, live, entries)
		}
		return err
	})
	return result, err
}
