package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"helm.sh/helm/v4/pkg/release/common"
	helm "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage/driver"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/release"
	"github.com/refit-k8s/refit/internal/doing/storage"
)

func (r *Runner) store() storage.Store {
	return r.Store.With(r.Client.Retrying(func(err error) { r.Progress.Retrying("the release record", err) }))
}

// saveRecord writes a copy of the plan's record, with its status and what became of its hooks.
func (r *Runner) saveRecord(ctx context.Context, step plan.SaveRecord) error {
	record := step.Record.Copy()
	record.Info = new(*record.Info)
	record.Hooks = nil
	record.SetStatus(step.Status, step.Description)
	for _, spec := range step.Record.Hooks {
		hook := *spec
		if execution, ran := r.Journal.executions.Load(spec); ran {
			hook.LastRun = execution.(helm.HookExecution)
			if len(hook.DeletePolicies) == 0 { // Helm records its default
				hook.DeletePolicies = []helm.HookDeletePolicy{helm.HookBeforeHookCreation}
			}
		}
		record.Hooks = append(record.Hooks, &hook)
	}
	save := r.store().Update
	if step.New {
		save = r.store().Create
	}
	if err := save(ctx, record); err != nil {
		return fmt.Errorf("writing revision %d of release %s: %w", step.Record.Version, step.Record.ID(), err)
	}
	r.Journal.Opened = true
	r.Journal.Saved = record.Release
	if step.New {
		r.Journal.newest.Store(record.Stored(), record.Version)
	}
	return nil
}

func (r *Runner) closeRecord(ctx context.Context, step plan.CloseRecord) error {
	return r.editRecord(ctx, step.Release, step.Number, func(record *model.Record) {
		if step.IfPending && !record.Info.Status.IsPending() {
			return
		}
		record.SetStatus(step.Status, cmp.Or(step.Description, record.Info.Description))
		if step.Status == common.StatusUninstalling {
			record.Info.Deleted = time.Now()
		}
	})
}

// editRecord changes a stored revision, in whichever storage holds its release.
func (r *Runner) editRecord(ctx context.Context, id model.ReleaseID, revision int, change func(*model.Record)) error {
	store := r.store()
	record, err := store.Get(ctx, id, revision)
	if errors.Is(err, driver.ErrReleaseNotFound) {
		store, _, err = store.Find(ctx, id)
		if err == nil {
			record, err = store.Get(ctx, id, revision)
		}
	}
	if err != nil {
		return err
	}
	change(record)
	return store.Update(ctx, record)
}

// disown edits every revision, since a rollback could bring any of them back.
func (r *Runner) disown(ctx context.Context, step plan.Disown) error {
	store, history, err := r.store().Find(ctx, step.Release)
	if err != nil {
		return err
	}
	taken := sets.New(step.IDs...).Has
	for _, head := range history.Heads {
		record, err := store.Get(ctx, history.Stored(), head.Revision)
		if err == nil {
			err = release.ReadObjects([]*model.Record{record}, r.Catalog, nil)
		}
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(step.IDs, record.Lists) {
			continue
		}
		record.Manifest = manifest.Join(slices.DeleteFunc(record.Objects, func(o model.Object) bool { return taken(o.ID) }))
		record.Extra.OutsideManifest = slices.DeleteFunc(record.Extra.OutsideManifest, taken)
		if err := store.Update(ctx, record); err != nil {
			return fmt.Errorf("updating revision %d of release %s: %w", head.Revision, step.Release, err)
		}
	}
	return nil
}

// saveSnapshot goes on where Secrets are refused, since Helm would not need them.
func (r *Runner) saveSnapshot(ctx context.Context, step plan.SaveSnapshot) error {
	err := r.store().SaveSnapshot(ctx, step.Release, step.Name, step.Snapshot)
	if err != nil && ctx.Err() == nil && !apierr.Denied(err) { // the plan has told of that
		r.Progress.Say("After a kill, an undo would go by the previous revision: " + err.Error())
	}
	return context.Cause(ctx)
}

func (r *Runner) dropSnapshots(ctx context.Context, step plan.DropSnapshots) error {
	err := r.store().DropSnapshots(ctx, step.Release)
	if err != nil && ctx.Err() == nil && !apierr.Denied(err) {
		r.Progress.Say("The Secrets refit.undo." + step.Release.Name + ".* stay until the next run: " + err.Error())
	}
	return context.Cause(ctx)
}
