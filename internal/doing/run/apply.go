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

// settling is how long the server may take to notice an earlier write.
const settling = 10 * time.Second

// apply writes an object against the state that was last seen of it, and looks
// again whenever that has changed.
func (r *Runner) apply(ctx context.Context, step plan.Apply) (result *unstructured.Unstructured, err error) {
	defer r.Progress.Waiting(step.ID.String(), "")
	logged := step.ID // as the plan has it, which may not have known the kind's scope
	if step.AwaitsKind {
		if step, err = (waiter{r}).awaitKind(ctx, step); err != nil {
			return nil, err
		}
	}
	if step.ID.Name == "" {
		return r.writer().Create(ctx, step.Object)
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
	started := time.Now()
	err = cluster.Poll(ctx, func() (bool, error) {
		r.Journal.Writes.Sending(logged, step.Live, step.AfterHooks)
		result, err = r.writer().Write(ctx, step.Write)
		stale := apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || step.Live != nil && (apierr.Absent(err) || apierr.VersionOnCreate(err))
		if !stale && (!lagging(step.ID, err) && (!step.AfterRemoval || err == nil) || time.Since(started) > settling) {
			return true, err
		}
		step, err = r.lookAgain(ctx, seen)
		return false, err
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

// lookAgain returns a step as it is for the object's present state.
func (r *Runner) lookAgain(ctx context.Context, seen plan.Apply) (step plan.Apply, err error) {
	step = seen
	if step.Live, err = r.Patient(step.ID).Get(ctx, step.ID, step.Object.GroupVersionKind().Version); err != nil || step.Live == nil {
		return step, err
	}
	switch err := seen.Accepts(step.Live); {
	case err != nil:
		return step, err
	case step.Live.GetDeletionTimestamp() != nil && !model.HoldsData(step.ID):
		leaving := step.Live
		step.Live = nil
		return step, r.AwaitGone(ctx, leaving)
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
	now, err := r.lookAgain(ctx, step)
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

// lagging reports whether the server may simply not have seen a new CRD,
// namespace or ServiceAccount yet, or that an address has become free.
func lagging(id model.ObjectID, err error) bool {
	return model.Custom(id) && (apierrors.IsNotFound(err) || apierr.Untyped(err) || len(apierr.Causes(err)) > 0) ||
		apierr.Mentions(err, "error looking up service account", "No API token found", "no PriorityClass with name", "already allocated")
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
	id, version := model.IDOf(live), live.GroupVersionKind().Version
	err = cluster.Poll(ctx, func() (bool, error) {
		entries, err := rewrite(live)
		if err == nil {
			result, err = r.writer().SetManagers(ctx, live, entries)
		}
		if !apierrors.IsConflict(err) {
			return true, err
		}
		live, err = r.Patient(id).Get(ctx, id, version)
		return live == nil, err
	})
	return result, err
}
