package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/planner"
	"github.com/refit-k8s/refit/internal/deciding/restore"
	"github.com/refit-k8s/refit/internal/doing/backup"
)

// Backup archives a release's CRDs, their objects, and what those own or name.
func Backup(ctx context.Context, req Request) (*model.Result, error) {
	result, err := archiving(req, func() (*model.Result, error) {
		return withRelease(ctx, req, func(ctx context.Context, s *session, history *model.History) (*planned, error) {
			return s.plan(ctx, history, nil, &model.Rendered{Chart: history.Latest().Chart}, planner.Backup)
		})
	})
	return result, suggestGroups(err, "refit backup --group GROUP FILE")
}

// archiving runs a command whose purpose is the backup.
func archiving(req Request, command func() (*model.Result, error)) (*model.Result, error) {
	if _, err := os.Lstat(req.BackupFile); !errors.Is(err, fs.ErrNotExist) || req.BackupFile == "" {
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

// Restore puts the objects of some backups back.
func Restore(ctx context.Context, req Request, files []string) (*model.Result, error) {
	files, err := backup.Sort(files, req.Identities...)
	if err != nil {
		return nil, err
	}
	archive, err := restore.Index(restore.Archive{
		Files: files, Entry: backup.EntryName, Encrypted: len(req.Identities) > 0,
		Each: func(visit func(*unstructured.Unstructured) error) error {
			return backup.ReadAll(files, visit, req.Identities...)
		},
	})
	if err != nil {
		return nil, err
	}
	s, err := connect(ctx, req)
	if err != nil {
		return nil, err
	}
	return s.execute(ctx, func(ctx context.Context) (*planned, error) {
		in := planner.Input{Cluster: s.facts(ctx), Options: s.Options}
		p, err := restore.Plan(in.Cluster, archive, s.Allow, s.secrets.Learn)
		if err != nil {
			return nil, err
		}
		return s.show(p, in), context.Cause(ctx)
	})
}
