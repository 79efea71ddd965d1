// Package run carries out the steps of a plan.
package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/doing/gate"
	"github.com/refit-k8s/refit/internal/doing/storage"
	"github.com/refit-k8s/refit/internal/doing/timeout"
)

// Runner carries out the stages of one plan.
type Runner struct {
	// Gate makes the writes. Its timeout bounds each step, each hook, and each object of a migration.
	*gate.Gate
	Store storage.Store

	Journal *Journal

	written sync.Map // model.ObjectID to the object as this run last left it
}

// Journal is what a run and its undo have done that their plans do not say.
type Journal struct {
	// Opened says that the pending record was written.
	Opened     bool
	executions sync.Map // *helm.Hook to helm.HookExecution
}

// errSibling ends the steps of a stage in which another has failed.
var errSibling = errors.New("another step failed")

// Run carries out the stages in order, and stops at the first that fails.
func (r *Runner) Run(ctx context.Context, stages plan.Stages) error {
	for _, stage := range stages {
		if err := r.stage(ctx, stage, true); err != nil {
			return err
		}
	}
	r.Settle(ctx)
	return nil
}

// Salvage carries out as much of the stages as it can.
func (r *Runner) Salvage(ctx context.Context, stages plan.Stages) error {
	var errs []error
	for _, stage := range stages {
		err := r.stage(ctx, stage, false)
		if !stage.Optional {
			errs = append(errs, err)
		}
		if stage.Barrier && err != nil {
			return errors.Join(errs...)
		}
	}
	r.Settle(ctx)
	return errors.Join(errs...)
}

func (r *Runner) stage(outer context.Context, stage plan.Stage, failFast bool) error {
	if outer.Err() != nil {
		return context.Cause(outer)
	}
	if stage.Title != "" {
		r.Progress.Say(stage.Title)
	}
	ctx, cancel := context.WithCancelCause(outer)
	defer cancel(nil)
	err := gate.Each(stage.Steps, func(step plan.Step) error {
		err := r.step(ctx, step)
		if ctx.Err() != nil {
			return nil
		}
		// Steps that time out do so together, and each has something to tell.
		if err != nil && failFast && !errors.Is(err, timeout.Err) {
			cancel(errSibling)
		}
		return err
	})
	return cmp.Or(context.Cause(outer), err)
}

func (r *Runner) step(ctx context.Context, step plan.Step) error {
	switch step := step.(type) { // these take as long as their work does
	case plan.Backup:
		return r.Backup(ctx, step)
	case plan.RunHooks:
		return hooks{r}.run(ctx, step)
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
		return restorer{r}.restore(ctx, step)
	}
	return r.timed(ctx, func(ctx context.Context) error { return r.boundedStep(ctx, step) })
}

func (r *Runner) boundedStep(ctx context.Context, step plan.Step) error {
	switch step := step.(type) {
	case plan.Apply:
		_, err := r.apply(ctx, step)
		return model.About(step.ID, err)
	case plan.TakeOver:
		return model.About(step.ID, r.takeOver(ctx, step.Apply))
	case plan.Patch:
		return model.About(step.ID, r.writer().Patch(ctx, step.ID, step.Patch))
	case plan.Delete:
		return r.prune(ctx, step)
	case plan.ReplaceWorkload:
		return model.About(step.ID, replacer{r}.replace(ctx, step))
	case plan.DeleteOrphans:
		return model.About(step.Workload, replacer{r}.deleteOrphans(ctx, step))
	case plan.AwaitServed:
		return model.About(model.IDOf(step.CRD), waiter{r}.awaitServed(ctx, step))
	case plan.AwaitConversion:
		return waiter{r}.awaitConversion(ctx, step)
	case plan.AwaitReady:
		return waiter{r}.awaitReady(ctx, step)
	case plan.AwaitStopped:
		return model.About(model.IDOf(step.Workload), waiter{r}.awaitStopped(ctx, step))
	case plan.AwaitGone:
		return waiter{r}.awaitGone(ctx, step)
	case plan.SaveRecord:
		return recorder{r}.saveRecord(ctx, step)
	case plan.CloseRecord:
		return recorder{r}.closeRecord(ctx, step)
	case plan.DropRecord:
		return recorder{r}.store().Delete(ctx, step.Release, step.Number)
	case plan.SetManifest:
		return recorder{r}.editRecord(ctx, step.Release, step.Number, func(record *model.Record) { record.Manifest = step.Manifest })
	case plan.Disown:
		return recorder{r}.disown(ctx, step)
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
