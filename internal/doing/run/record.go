package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"helm.sh/helm/v4/pkg/release/common"
	"helm.sh/helm/v4/pkg/storage/driver"

	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/release"
)

func (r *Runner) saveRecord(ctx context.Context, step model.SaveRecord) error {
	step.Record.SetStatus(step.Status, step.Description)
	save := r.store().Update
	if step.New {
		save = r.store().Create
	}
	if err := save(ctx, step.Record); err != nil {
		return fmt.Errorf("writing revision %d of release %s: %w", step.Record.Version, step.Record.ID(), err)
	}
	r.Opened = true
	return nil
}

func (r *Runner) closeRecord(ctx context.Context, step model.CloseRecord) error {
	return r.editRecord(ctx, step.Release, step.Revision, func(record *model.Record) {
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
		if store, _, err = store.Find(ctx, id); err == nil {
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
func (r *Runner) disown(ctx context.Context, step model.Disown) error {
	store, history, err := r.store().Find(ctx, step.Release)
	if err != nil {
		return err
	}
	taken := func(id model.ObjectID) bool { return slices.Contains(step.IDs, id) }
	for _, head := range history.Heads {
		record, err := store.Get(ctx, step.Release, head.Revision)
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
