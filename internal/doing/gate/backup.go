package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/operators"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/doing/backup"
	"github.com/refit-k8s/refit/internal/doing/cluster"
	"github.com/refit-k8s/refit/internal/doing/timeout"
)

// ErrNoBackup is wrapped by the error of whatever could not be archived.
var ErrNoBackup = errors.New("the backup could not be written")

// Backup archives what a plan lists, so that a backup that cannot be written stops a run at its start.
func (g *Gate) Backup(ctx context.Context, step plan.Backup) error {
	_, err := g.archive(ctx, g.Client, step.Home, func(a *archive) error {
		if step.Always {
			if err := a.file.Open(); err != nil {
				return err
			}
		}
		a.listed = step.Kinds
		for _, id := range step.Objects {
			a.fetch(id, "")
		}
		for _, kind := range step.Kinds {
			if err := a.addAll(kind); err != nil {
				return err
			}
		}
		return nil
	})
	return err
}

// wanted is one state of an object that must be in a backup.
type wanted struct {
	id      model.ObjectID
	version string
	state   model.State
}

// save archives those of the objects that are new, and reports whether any was.
func (g *Gate) save(ctx context.Context, c *cluster.Client, home string, objects []wanted) (bool, error) {
	return g.archive(ctx, c, home, func(a *archive) error {
		for _, o := range objects {
			if !g.Backups.Has(o.state) {
				a.fetch(o.id, o.version)
			}
		}
		return nil
	})
}

// archive writes the objects that fill adds, and reports whether it added any.
// home, unless it is empty, adds the Secrets that they name, as in plan.Backup.
func (g *Gate) archive(ctx context.Context, c *cluster.Client, home string, fill func(*archive) error) (wrote bool, err error) {
	defer timeout.Suspend(ctx)()
	a := &archive{c: c, home: home, file: g.Backups.Next()}
	defer a.file.Discard()
	a.group, a.ctx = errgroup.WithContext(ctx)
	a.group.SetLimit(c.Concurrency())
	err = fill(a)
	err = cmp.Or(a.group.Wait(), err)
	var written []model.Archive
	if err == nil {
		written, err = a.file.Commit(ctx)
	}
	if err != nil {
		return false, fmt.Errorf("%w (pass --backup FILE for another place, or --no-backup): %w", ErrNoBackup, err)
	}
	for _, archive := range written {
		g.Progress.Say("Backed up to " + archive.String())
	}
	return len(written) > 0, nil
}

// archive streams objects into one file.
type archive struct {
	ctx   context.Context
	c     *cluster.Client
	home  string
	file  *backup.Round
	group *errgroup.Group
	// listed are the kinds of which all objects are added, so that none is fetched.
	listed []schema.GroupVersionKind
}

func (a *archive) addAll(kind schema.GroupVersionKind) error {
	err := a.c.Each(a.ctx, cluster.Query{Kind: kind.GroupKind(), Version: kind.Version}, func(obj *unstructured.Unstructured) error {
		for _, secret := range a.named(obj) {
			a.fetch(secret, "")
		}
		a.group.Go(func() error { return a.file.Add(obj) })
		return nil
	})
	if err != nil {
		return fmt.Errorf("%s: %w", model.Plural(kind.Kind), err)
	}
	return nil
}

// fetch adds an object, if it still exists.
func (a *archive) fetch(id model.ObjectID, version string) {
	if a.claim(id) {
		a.group.Go(func() error { return a.read(id, version) })
	}
}

func (a *archive) read(id model.ObjectID, version string) error {
	obj, err := a.c.Get(a.ctx, id, version)
	if err != nil || obj == nil {
		return model.About(id, err)
	}
	for _, secret := range a.named(obj) {
		if a.claim(secret) {
			err = cmp.Or(err, a.read(secret, ""))
		}
	}
	return cmp.Or(err, a.file.Add(obj))
}

// claim reports whether nothing else adds the object.
func (a *archive) claim(id model.ObjectID) bool {
	return !slices.ContainsFunc(a.listed, func(kind schema.GroupVersionKind) bool { return model.Is(id, kind.GroupKind()) }) && a.file.Claim(id)
}

func (a *archive) named(obj *unstructured.Unstructured) []model.ObjectID {
	if a.home == "" {
		return nil
	}
	return operators.Secrets(obj, a.home)
}
