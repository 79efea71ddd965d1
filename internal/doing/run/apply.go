package run

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/doing/cluster"
	"github.com/refit-k8s/refit/internal/doing/gate"
)

const (
	// neverCurrent is a resourceVersion that no object has. An apply that
	// names it creates the object, and conflicts if one has appeared.
	neverCurrent = "1"
	// settling is how long the server may take to notice an earlier write.
	settling = 10 * time.Second
)

// apply writes an object against the state that was last seen of it, and looks
// again whenever that has changed.
func (r *Runner) apply(ctx context.Context, step plan.Apply) (result *unstructured.Unstructured, err error) {
	c := r.Patient(step.ID)
	defer r.Progress.Waiting(step.ID.String(), "")
	if step.ID.Name == "" {
		return r.writer().Create(ctx, step.Object)
	}
	step.Live = r.known(step)
	seen := step
	if step.Replace {
		if err := r.clear(ctx, step); err != nil {
			return nil, err
		}
		step.Live = nil
	}
	started := time.Now()
	err = cluster.Poll(ctx, func() (bool, error) {
		result, err = write(ctx, r.writer(), step.Write)
		stale := apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || step.Live != nil && (apierr.Absent(err) || apierr.VersionOnCreate(err))
		if !stale && (!lagging(step.ID, err) || time.Since(started) > settling) {
			return true, err
		}
		if step.Live, err = c.Get(ctx, step.ID, step.Object.GroupVersionKind().Version); err != nil {
			return false, err
		}
		return false, seen.Precondition(step.ID, step.Live)
	})
	if err == nil {
		r.written.Store(step.ID, result)
	}
	return result, err
}

// lagging reports whether the server may simply not have seen a new CRD,
// namespace or ServiceAccount yet.
func lagging(id model.ObjectID, err error) bool {
	return model.Custom(id) && (apierrors.IsNotFound(err) || apierr.Untyped(err) || len(apierr.Causes(err)) > 0) ||
		apierr.Mentions(err, "error looking up service account", "No API token found", "no PriorityClass with name")
}

func write(ctx context.Context, w gate.Writer, step model.Write) (*unstructured.Unstructured, error) {
	switch {
	case step.Merge && step.Live == nil:
		return w.Create(ctx, step.Object)
	case step.Merge:
		return w.Change(ctx, step.Live, fields.TakeOver(step).Overlay(step))
	}
	obj := manifest.CopyMetadata(step.Object)
	obj.SetResourceVersion(neverCurrent)
	if step.Live == nil {
		result, err := w.Apply(ctx, step.Live, obj)
		if apierr.VersionOnCreate(err) { // which shows that the object is still absent
			return w.Apply(ctx, step.Live, step.Object)
		}
		return result, err
	}
	if takeover := fields.TakeOver(step); takeover.Needed {
		var err error
		if step.Live, err = w.SetManagers(ctx, step.Live, takeover.Entries); err != nil {
			return nil, err
		}
	}
	obj.SetResourceVersion(step.Live.GetResourceVersion())
	result, err := w.Apply(ctx, step.Live, obj)
	if err == nil && len(step.Live.GetManagedFields()) == 0 && len(result.GetManagedFields()) > 0 {
		// Only now has the server said which fields were there before.
		step.Live = result
		return write(ctx, w, step)
	}
	return result, err
}

func (r *Runner) takeOver(ctx context.Context, step plan.Apply) error {
	c, seen := r.Patient(step.ID), step
	return cluster.Poll(ctx, func() (done bool, err error) {
		if _, err = r.writer().SetManagers(ctx, step.Live, fields.TakeOver(step.Write).Entries); !apierrors.IsConflict(err) {
			return true, err
		}
		if step.Live, err = c.Get(ctx, step.ID, seen.Live.GroupVersionKind().Version); err != nil || step.Live == nil {
			return true, err
		}
		return false, seen.Precondition(step.ID, step.Live)
	})
}
