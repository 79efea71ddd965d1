// Package run carries out the steps of a plan.
package run

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/backup"
	"github.com/refit-k8s/refit/internal/cluster"
	"github.com/refit-k8s/refit/internal/model"
	"github.com/refit-k8s/refit/internal/release"
)

// Runner carries out the stages of one plan.
type Runner struct {
	// Client knows the kinds that the cluster served when it was observed.
	Client *cluster.Client
	Store  release.Store
	// Catalog has the kinds as they are once the plan's CRDs are served.
	Catalog *model.Catalog
	// Timeout bounds each step, each hook, and each object of a migration.
	Timeout time.Duration
	// BackupFile is where a backup goes. If it is empty, the user's state folder is used.
	BackupFile string
	Header     backup.Header
	Progress   func(model.Event)

	// Backups are the archives that were written.
	Backups []string
	// Opened says that the pending record was written.
	Opened bool

	board   board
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
	return nil
}

// Salvage carries out as much of the stages as it can. It does not go on to
// delete anything that a failed step was meant to protect or replace.
func (r *Runner) Salvage(ctx context.Context, stages []model.Stage) error {
	var errs []error
	for _, stage := range stages {
		err := r.stage(ctx, stage, false)
		errs = append(errs, err)
		switch stage.Steps[0].(type) {
		case model.Backup, model.Spare, model.AwaitReady:
			if err != nil {
				return errors.Join(errs...)
			}
		}
	}
	return errors.Join(errs...)
}

func (r *Runner) stage(outer context.Context, stage model.Stage, failFast bool) error {
	if outer.Err() != nil {
		return context.Cause(outer)
	}
	if stage.Title != "" {
		r.say(stage.Title)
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
				if failFast && !errors.Is(err, errTimeout) {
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
		return r.backUp(ctx, step)
	case model.RunHooks:
		return r.runHooks(ctx, step)
	case model.Migrate:
		return r.migrate(ctx, step)
	}
	return r.timed(ctx, func(ctx context.Context) error { return r.boundedStep(ctx, step) })
}

func (r *Runner) boundedStep(ctx context.Context, step model.Step) error {
	switch step := step.(type) {
	case model.Apply:
		_, err := r.apply(ctx, step)
		return about(step.ID, err)
	case model.Succeed:
		return about(step.ID, r.succeed(ctx, step))
	case model.TakeOver:
		return about(step.ID, r.takeOver(ctx, step.Apply))
	case model.Retire:
		return about(model.IDOf(step.Workload), r.retire(ctx, step))
	case model.AwaitServed:
		return about(model.IDOf(step.CRD), r.awaitServed(ctx, step))
	case model.AwaitConversion:
		return r.awaitConversion(ctx, step)
	case model.AwaitReady:
		return r.awaitReady(ctx, step)
	case model.Delete:
		return about(step.ID, r.delete(ctx, step))
	case model.Spare:
		return r.spare(ctx, step.Doomed)
	case model.Patch:
		_, err := r.client(step.ID).Write().Patch(ctx, step.ID, "", step.Patch)
		return about(step.ID, err)
	case model.SaveRecord:
		return r.saveRecord(ctx, step)
	case model.CloseRecord:
		return r.closeRecord(ctx, step)
	case model.DropRecord:
		return r.store().Delete(ctx, step.Release, step.Revision)
	case model.Disown:
		return r.disown(ctx, step)
	}
	return fmt.Errorf("unknown step %T", step)
}

var errTimeout = errors.New("timed out")

// timed gives work the timeout, and says so if that is what ended it.
func (r *Runner) timed(ctx context.Context, work func(context.Context) error) error {
	timeout := fmt.Errorf("%w after %s", errTimeout, r.Timeout)
	ctx, cancel := context.WithTimeoutCause(ctx, r.Timeout, timeout)
	defer cancel()
	err := work(ctx)
	if err != nil && !errors.Is(err, errTimeout) && errors.Is(context.Cause(ctx), errTimeout) {
		return fmt.Errorf("%w: %w", timeout, err)
	}
	return err
}

// about starts an error with the object that it concerns.
func about(id model.ObjectID, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", id, err)
}

// client returns a patient client that says on whose behalf it waits.
func (r *Runner) client(id model.ObjectID) *cluster.Client {
	return r.Client.With(r.Catalog).Patient(func(err error) { r.retrying(id.String(), err) })
}

func (r *Runner) store() release.Store {
	return r.Store.With(r.Client.Patient(func(err error) { r.retrying("the release record", err) }))
}

// known returns an object as this run last saw or left it.
func (r *Runner) known(step model.Apply) *unstructured.Unstructured {
	if obj, written := r.written.Load(step.ID); written {
		return obj.(*unstructured.Unstructured)
	}
	return step.Live
}
