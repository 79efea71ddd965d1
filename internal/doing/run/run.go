// Package run carries out the steps of a plan.
package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/doing/backup"
	"github.com/refit-k8s/refit/internal/doing/gate"
	"github.com/refit-k8s/refit/internal/doing/storage"
	"github.com/refit-k8s/refit/internal/doing/timeout"
)

// Runner carries out the stages of one plan.
type Runner struct {
	// Gate makes the writes. Its timeout bounds each step, each hook, and each object of a migration.
	*gate.Gate
	Store storage.Store
	// Archives are those of a restore.
	Archives backup.Set

	Journal *Journal

	// bestEffort says that as much is to be done as can be.
	bestEffort bool
	written    sync.Map // model.ObjectID to the object as this run last left it
}

// errSibling ends the steps of a stage in which another has failed.
var errSibling = errors.New("another step failed")

// Run carries out the stages in order, and stops at the first that fails.
func (r *Runner) Run(ctx context.Context, stages plan.Stages) error {
	for _, stage := range stages {
		if err := r.stage(ctx, stage); err != nil {
			return err
		}
	}
	r.Settle(ctx)
	return nil
}

// RunBestEffort carries out as much of the stages as it can. left says which objects it left for want of a backup.
func (r *Runner) RunBestEffort(ctx context.Context, stages plan.Stages) (left []error, err error) {
	r.bestEffort = true
	for _, stage := range stages {
		failure := r.stage(ctx, stage)
		if stage.Optional {
			continue
		}
		failure = apierr.Unless(failure, func(err error) bool {
			if errors.Is(err, gate.ErrNoBackup) {
				left = append(left, err)
			}
			return errors.Is(err, gate.ErrNoBackup)
		})
		err = errors.Join(err, failure)
		if failure != nil && (stage.Barrier || errors.Is(failure, ErrSuperseded) || ctx.Err() != nil) {
			return left, err
		}
	}
	r.Settle(ctx)
	return left, err
}

func (r *Runner) stage(ctx context.Context, stage plan.Stage) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if stage.Final() {
		if err := r.StillNewest(ctx); err != nil {
			return err
		}
	}
	r.Client.InvalidateCRDs() // a hook or an operator may have changed one
	if stage.Title != "" {
		r.Progress.Say(stage.Title)
	}
	err := together(ctx, stage.Steps, r.bestEffort, r.step)
	return cmp.Or(context.Cause(ctx), err)
}

// together works on all the items at once. Unless it is to keep going, the first failure ends the others.
func together[T any](ctx context.Context, items []T, keepGoing bool, work func(context.Context, T) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	return gate.Each(items, func(item T) error {
		err := work(ctx, item)
		if errors.Is(context.Cause(ctx), errSibling) {
			return nil
		}
		// Those that time out do so together, and each has something to tell.
		if err != nil && !keepGoing && !errors.Is(err, timeout.Err) {
			cancel(errSibling)
		}
		return err
	})
}

func (r *Runner) step(ctx context.Context, step plan.Step) error {
	switch step := step.(type) { // these take as long as their work does
	case plan.Backup:
		return r.Backup(ctx, step)
	case plan.RunHooks:
		return r.runHooks(ctx, step)
	case plan.Migrate:
		crd, err := r.Migrate(ctx, step)
		if crd != nil {
			r.written.Store(model.IDOf(crd), crd)
		}
		return err
	case plan.PurgeObjects:
		return r.purge(ctx, step.Purge).DeleteObjects(ctx, step.Names)
	case plan.PurgeCRDs:
		return r.purge(ctx, step.Purge).DeleteCRDs(ctx)
	case plan.Restore:
		return r.restore(ctx, step)
	}
	return r.timed(ctx, func(ctx context.Context) error { return r.boundedStep(ctx, step) })
}

func (r *Runner) boundedStep(ctx context.Context, step plan.Step) error {
	switch step := step.(type) {
	case plan.Apply:
		_, err := r.apply(ctx, step)
		return model.About(step.ID, err)
	case plan.Reconcile:
		return model.About(step.ID, r.reconcile(ctx, step.Apply))
	case plan.TakeOver:
		return model.About(step.ID, r.takeOver(ctx, step.Apply))
	case plan.Patch:
		return model.About(step.ID, r.As(cmp.Or(step.Manager, fields.Manager)).Patch(ctx, step.ID, step.Patch))
	case plan.Reattach:
		return model.About(step.ID, r.reattach(ctx, step))
	case plan.Delete:
		return r.prune(ctx, step)
	case plan.ReplaceWorkload:
		return model.About(step.ID, r.replace(ctx, step))
	case plan.DeleteOrphans:
		return model.About(step.Workload, r.deleteOrphans(ctx, step))
	case plan.AwaitServed:
		return model.About(model.IDOf(step.CRD), r.awaitServed(ctx, step))
	case plan.AwaitConversion:
		return r.awaitConversion(ctx, step)
	case plan.AwaitReady:
		return r.awaitReady(ctx, step)
	case plan.AwaitResources:
		return together(ctx, step.Resources, false, r.awaitResource)
	case plan.ReportResources:
		r.reportResources(ctx, step)
		return nil
	case plan.AwaitStopped:
		return model.About(model.IDOf(step.Workload), r.awaitStopped(ctx, step))
	case plan.AwaitGone:
		return r.awaitGone(ctx, step)
	case plan.AwaitGuard:
		return r.awaitGuard(ctx, step)
	case plan.Unguard:
		return r.unguard(ctx, step)
	case plan.SaveSnapshot:
		return r.saveSnapshot(ctx, step)
	case plan.DropSnapshots:
		return r.dropSnapshots(ctx, step)
	case plan.DropBackup:
		return r.store().DropParts(ctx, step.Parts)
	case plan.SaveRecord:
		return r.saveRecord(ctx, step)
	case plan.CloseRecord:
		return r.closeRecord(ctx, step)
	case plan.DropRecord:
		return r.store().Delete(ctx, step.Release, step.Number)
	case plan.SetManifest:
		return r.editRecord(ctx, step.Release, step.Number, func(record *model.Record) { record.Manifest = step.Manifest })
	case plan.Disown:
		return r.disown(ctx, step)
	}
	return fmt.Errorf("unknown step %T", step)
}

func (r *Runner) timed(ctx context.Context, work func(context.Context) error) error {
	return timeout.Run(ctx, r.Timeout, work)
}

func (r *Runner) writer() gate.Writer { return r.As(fields.Manager) }

// edit changes a few fields of an object, if it still exists.
func (r *Runner) edit(ctx context.Context, id model.ObjectID, change func(*unstructured.Unstructured)) error {
	_, err := r.writer().Edit(ctx, id, func(obj *unstructured.Unstructured) error {
		change(obj)
		return nil
	})
	return err
}

// known returns an object as this run last saw or left it.
func (r *Runner) known(step plan.Apply) *unstructured.Unstructured {
	if obj, written := r.written.Load(step.ID); written {
		return obj.(*unstructured.Unstructured)
	}
	return step.Live
}
