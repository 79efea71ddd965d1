package run

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/backup"
	"github.com/refit-k8s/refit/internal/cluster"
	"github.com/refit-k8s/refit/internal/model"
	"github.com/refit-k8s/refit/internal/operators"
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
	if err := r.fill(ctx, w, step); err != nil {
		return "", err
	}
	return w.Commit()
}

// fill streams a step's objects into an archive. It keeps only a hash of each
// that it reads by name, since there can be one of those for every other.
func (r *Runner) fill(ctx context.Context, w *backup.Writer, step model.Backup) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(r.Client.Concurrency())
	asked := map[[16]byte]bool{}
	fetch := func(id model.ObjectID) {
		sum := sha256.Sum256([]byte(backup.EntryName(id)))
		listed := slices.ContainsFunc(step.Kinds, func(kind schema.GroupVersionKind) bool { return model.Is(id, kind.GroupKind()) })
		if listed || asked[[16]byte(sum[:])] {
			return
		}
		asked[[16]byte(sum[:])] = true
		group.Go(func() error {
			obj, err := r.Client.Get(ctx, id, "")
			if err == nil && obj != nil {
				err = w.Add(obj)
			}
			return about(id, err)
		})
	}
	for _, id := range step.Objects {
		fetch(id)
	}
	for _, kind := range step.Kinds {
		err := r.Client.Each(ctx, cluster.Query{Kind: kind.GroupKind(), Version: kind.Version}, func(obj *unstructured.Unstructured) error {
			if step.Home != "" {
				for _, secret := range operators.Secrets(obj, step.Home) {
					fetch(secret)
				}
			}
			group.Go(func() error { return w.Add(obj) })
			return nil
		})
		if err != nil {
			return cmp.Or(group.Wait(), fmt.Errorf("%s: %w", model.Plural(kind.Kind), err))
		}
	}
	return group.Wait()
}
