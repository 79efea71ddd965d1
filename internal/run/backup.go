package run

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/backup"
	"github.com/refit-k8s/refit/internal/cluster"
	"github.com/refit-k8s/refit/internal/model"
)

func (r *Runner) backUp(ctx context.Context, step model.Backup) error {
	file, err := r.archive(ctx, step)
	if err != nil {
		return fmt.Errorf("the backup could not be written (pass --backup FILE for another place, or --no-backup): %w", err)
	}
	r.Backups = append(r.Backups, file)
	r.say("Backed up to " + file)
	return nil
}

func (r *Runner) archive(ctx context.Context, step model.Backup) (file string, err error) {
	if file = r.BackupFile; file == "" {
		if file, err = backup.DefaultPath(r.Header); err != nil {
			return "", err
		}
	}
	w, err := backup.Create(file, r.Header)
	if err != nil {
		return "", err
	}
	defer w.Discard()
	whole := map[schema.GroupKind]bool{}
	for _, kind := range step.Kinds {
		whole[kind.GroupKind()] = true
	}
	for _, id := range step.Objects {
		obj, err := r.Client.Get(ctx, id, "")
		if err == nil && obj != nil && !whole[id.GroupKind()] {
			err = w.Add(obj)
		}
		if err != nil {
			return "", about(id, err)
		}
	}
	for _, kind := range step.Kinds {
		if err := r.Client.Each(ctx, cluster.Query{Kind: kind.GroupKind(), Version: kind.Version}, w.Add); err != nil {
			return "", fmt.Errorf("%s: %w", model.Plural(kind.Kind), err)
		}
	}
	return w.Commit()
}
