// Package run carries out the steps of a plan.
package run

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/doing/gate"
	"github.com/refit-k8s/refit/internal/doing/storage"
	"github.com/refit-k8s/refit/internal/doing/timeout"
)

// Runner carries out the stages of one plan.
type Runner struct {
	// Gate makes the writes. Its timeout bounds each step, each hook, and each object of a migration.
	*gate.Gate
	Store storage.Store

	// Opened says that the pending record was written.
	Opened bool

	written sync.Map // model.ObjectID to the object as this run last left it
}

// errSibling ends the steps of a stage in which another has failed.
var errSibling = errors.New("another step failed")

// Run carries out the stages in order, and stops at the first that fails.
func (r *Runner) Run(ctx context.Context, stages []model.Stage) error {
	for _, stage := range stages {
		if err := r.stage(ctx, stage, true); err != nil {
			return err
		}
	}
	r.Settle(ctx)
	return nil
}

// Salvage carries out as much of the stages as it can. It does not go on to
// delete what workloads that are not ready were meant to replace.
func (r *Runner) Salvage(ctx context.Context, stages []model.Stage) error {
	var errs []error
	for _, stage := range stages {
		err := r.stage(ctx, stage, false)
		if _, backup := stage.Steps[0].(model.Backup); backup {
			continue // the gate tries again, and leaves only what needs it
		}
		errs = append(errs, err)
		if _, waits := stage.Steps[0].(model.AwaitReady); waits && err != nil {
			return errors.Join(errs...)
		}
	}
	r.Settle(ctx)
	return errors.Join(errs...)
}

func (r *Runner) stage(outer context.Context, stage model.Stage, failFast bool) error {
	if outer.Err() != nil {
		return context.Cause(outer)
	}
	if stage.Title != "" {
		r.Progress.Say(stage.Title)
	}
	ctx, cancel := context.WithCancelCause(outer)
	defer cancel(nil)
	errs := make([]error, len(stage.Steps))
	var group sync.WaitGroup
	for i, step := range stage.Steps {
		group.Go(func() {
			err := r.step(ctx, step)
			if err != nil && ctx.Err() == nil {
				errs[i] = err
				// Steps that time out do so together, and each has something to tell.
				if failFast && !errors.Is(err, timeout.Err) {
					cancel(errSibling)
				}
			}
		})
	}
	group.Wait()
	if outer.Err() != nil {
		return context.Cause(outer)
	}
	return errors.Join(errs...)
}

func (r *Runner) step(ctx context.Context, step model.Step) error {
	switch step := step.(type) { // these take as long as their work does
	case model.Backup:
		return r.Backup(ctx, step)
	case model.RunHooks:
		return r.runHooks(ctx, step)
	case model.Migrate:
		crd, err := r.Migrate(ctx, step)
		if crd != nil {
			r.written.Store(model.IDOf(crd), crd)
		}
		return err
	case model.PurgeObjects:
		return r.purge(ctx, step.Purge).DeleteObjects(ctx, step.Names)
	case model.PurgeCRDs:
		return r.purge(ctx, step.Purge).DeleteCRDs(ctx)
	case model.Restore:
		return r.restore(ctx, step)
	}
	return r.timed(ctx, func(ctx context.Context) error { return r.boundedStep(ctx, step) })
}

func (r *Runner) boundedStep(ctx context.Context, step model.Step) error {
	switch step := step.(type) {
	case model.Write:
		_, err := r.apply(ctx, step)
		return model.About(step.ID, err)
	case model.Succeed:
		return model.About(step.ID, r.succeed(ctx, step))
	case model.TakeOver:
		return model.About(step.ID, r.takeOver(ctx, step.Write))
	case model.Retire:
		return model.About(model.IDOf(step.Workload), r.retire(ctx, step))
	case model.AwaitServed:
		return model.About(model.IDOf(step.CRD), r.awaitServed(ctx, step))
	case model.AwaitConversion:
		return r.awaitConversion(ctx, step)
	case model.AwaitReady:
		return r.awaitReady(ctx, step)
	case model.Delete:
		return r.prune(ctx, step)
	case model.Patch:
		return model.About(step.ID, r.writer().Patch(ctx, step.ID, step.Patch))
	case model.SaveRecord:
		return r.saveRecord(ctx, step)
	case model.CloseRecord:
		return r.closeRecord(ctx, step)
	case model.DropRecord:
		return r.store().Delete(ctx, step.Release, step.Revision)
	case model.AwaitStopped:
		return model.About(model.IDOf(step.Workload), r.awaitStopped(ctx, step))
	case model.Reword:
		return r.editRecord(ctx, step.Release, step.Revision, func(record *model.Record) { record.Manifest = step.Manifest })
	case model.Disown:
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

func (r *Runner) store() storage.Store {
	return r.Store.With(r.Client.Patient(func(err error) { r.Progress.Retrying("the release record", err) }))
}

// known returns an object as this run last saw or left it.
func (r *Runner) known(step model.Write) *unstructured.Unstructured {
	if obj, written := r.written.Load(step.ID); written {
		return obj.(*unstructured.Unstructured)
	}
	return step.Live
}
