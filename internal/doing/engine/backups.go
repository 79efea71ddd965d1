package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/backups"
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/release"
	"github.com/refit-k8s/refit/internal/doing/backup"
)

// series returns that of a plan's backups. They are in the cluster if the plan says so, and otherwise in files.
func (s *session) series(ctx context.Context, p *plan.Plan) *backup.Series {
	created := s.client.Now().UTC().Truncate(time.Second)
	header := sync.OnceValue(func() backup.Header {
		return backup.Header{
			Created: created, Action: p.Action, Release: p.Release, Namespace: p.Namespace, Groups: p.APIGroups,
			Cluster: s.client.ID(context.WithoutCancel(ctx)), // an undo outlasts an interrupt
		}
	})
	return &backup.Series{Off: s.NoBackup, Recipients: s.Recipients, Start: func() (backup.Place, backup.Header, error) {
		if p.BackupHome != nil {
			return backup.Secrets{Store: s.store, Home: *p.BackupHome}, header(), nil
		}
		file, err := backup.FileAt(s.BackupFile, header(), len(s.Recipients) > 0)
		return file, header(), err
	}}
}

// announceBackup has a plan say what it saves first, and where.
func announceBackup(p *planned) error {
	step := p.Backup()
	if len(step.Objects) == 0 || step.Always || p.Status == model.Blocked {
		return nil
	}
	place, _, err := p.backups.Start()
	where := fmt.Sprint("the file ", place)
	if p.BackupHome != nil {
		where = "Secrets in namespace " + p.BackupHome.Release.Namespace
	}
	names := model.Map(step.Kinds, func(kind schema.GroupVersionKind) string { return "all " + model.Plural(kind.Kind) })
	names = append(names, model.Map(step.Objects, model.ObjectID.String)...)
	p.Findings = append(p.Findings, check.Backup.Note(model.ObjectID{}, "Backed up first, to "+where+": "+model.Few(names)+"."))
	return err
}

// Backups lists those that the cluster keeps of a release, where an empty name or namespace stands for any.
// With a backup's name it deletes that.
func Backups(ctx context.Context, req Request, name string) (*model.Result, error) {
	if req.Release.Name != "" {
		if err := validate(model.ReleaseID{Namespace: cmp.Or(req.Release.Namespace, "all"), Name: req.Release.Name}); err != nil {
			return nil, err
		}
	}
	return command(ctx, req, func(ctx context.Context, s *session) (*planned, error) {
		in := pass.Input{Cluster: s.facts(ctx), Options: s.Options}
		p, err := backups.List(in, s.Release, name)
		if err != nil {
			return nil, err
		}
		return s.show(p, in), nil
	})
}

// readSaved reads a backup from the request's namespace.
func (s *session) readSaved(ctx context.Context, name string) (model.Archive, backup.Source, error) {
	all, err := s.store.Backups(ctx, model.ReleaseID{Namespace: s.Release.Namespace})
	if err != nil {
		return model.Archive{}, backup.Source{}, fmt.Errorf("listing the backups: %w", err)
	}
	i := slices.IndexFunc(all, func(b release.StoredBackup) bool { return b.Name == name })
	if i < 0 {
		return model.Archive{}, backup.Source{}, release.NoBackup(name, s.Release.Namespace)
	}
	data, err := s.store.ReadParts(ctx, release.BackupOf(all[i].Archive))
	return all[i].Archive, backup.FromBytes(all[i].String(), data), err
}
