package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/history"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/purge"
	"github.com/refit-k8s/refit/internal/deciding/restore"
	"github.com/refit-k8s/refit/internal/doing/backup"
)

// Backup archives a release's CRDs, their objects, and what those own or name.
func Backup(ctx context.Context, req Request) (*model.Result, error) {
	result, err := archiving(req, func() (*model.Result, error) {
		return withRelease(ctx, req, func(ctx context.Context, s *session, state history.State) (*planned, error) {
			return s.plan(ctx, state, &model.Rendered{Chart: state.Latest.Chart}, purge.Backup)
		})
	})
	return result, suggestGroups(err, "refit backup --group GROUP FILE")
}

// archiving runs a command whose purpose is the backup.
func archiving(req Request, command func() (*model.Result, error)) (*model.Result, error) {
	if _, err := os.Lstat(req.BackupFile); !errors.Is(err, fs.ErrNotExist) && !backup.IsFolder(req.BackupFile) || req.BackupFile == "" {
		return nil, fmt.Errorf("cannot write %q: %w", req.BackupFile, cmp.Or(err, errors.New("it exists, and a backup is never overwritten")))
	}
	result, err := command()
	if err == nil && len(result.Archives) > 0 {
		result.Findings = req.Allow.Settle(append(result.Findings, checkEmpty(result.Archives[0], result.Release != "")...))
	}
	return result, err
}

func checkEmpty(archive model.Archive, ofRelease bool) []model.Finding {
	switch crds := archive.Objects[model.CRD.String()]; {
	case len(archive.Objects) == 0 && ofRelease:
		return []model.Finding{check.EmptyBackup.Warn(model.ObjectID{},
			"The backup holds nothing: the release's record lists no CRD that exists. It does not list those that an operator creates itself, or that something else installed.",
			"`refit doctor` lists the CRDs; back them up by their API group, with --group.")}
	case len(archive.Objects) <= 1:
		return []model.Finding{check.EmptyBackup.Warn(model.ObjectID{}, "The backup holds no objects, only "+model.Count(crds, "CRD")+".", "")}
	}
	return nil
}

// Restore puts the objects of some backups back: files, and those that the request's namespace keeps under some names.
func Restore(ctx context.Context, req Request, files, saved []string) (*model.Result, error) {
	if len(files)+len(saved) == 0 {
		return nil, errors.New("name a backup: a file, or --saved NAME for one that `refit backups` lists")
	}
	var sources []backup.Source
	places := map[string]model.Archive{} // by the names of the sources
	for _, file := range files {
		source, err := backup.FromFile(file)
		if err != nil {
			return nil, err
		}
		sources = append(sources, source)
		places[source.Name] = model.Archive{Path: file}
	}
	s, err := connect(ctx, req)
	if err != nil {
		return nil, err
	}
	for _, name := range saved {
		place, source, err := s.readSaved(ctx, name)
		if err != nil {
			return nil, err
		}
		sources = append(sources, source)
		places[source.Name] = place
	}
	s.restoring, err = backup.Open(sources, req.Identities...)
	if err != nil {
		return nil, err
	}
	archive := restore.Archive{Each: s.restoring.Each, Entry: backup.EntryName, Encrypted: len(req.Identities) > 0, NoBackup: req.NoBackup}
	for _, member := range s.restoring.Members {
		archive.Origins = append(archive.Origins, restore.Origin{Archive: places[member.Name], Cluster: member.Header.Cluster})
	}
	archive, err = restore.Index(archive)
	if err != nil {
		return nil, err
	}
	return s.execute(ctx, func(ctx context.Context) (*planned, error) {
		in := pass.Input{Cluster: s.facts(ctx), Options: s.Options}
		p, err := restore.Plan(in.Cluster, archive, s.Allow, s.secrets.Learn)
		if err != nil {
			return nil, err
		}
		return s.show(p, in), context.Cause(ctx)
	})
}
