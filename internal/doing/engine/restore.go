package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/planner"
	"github.com/refit-k8s/refit/internal/deciding/restore"
	"github.com/refit-k8s/refit/internal/doing/backup"
)

// Backup archives a release's CRDs, their objects, and what those own or name.
func Backup(ctx context.Context, req Request) (*model.Result, error) {
	if _, err := os.Lstat(req.BackupFile); !errors.Is(err, fs.ErrNotExist) || req.BackupFile == "" {
		return nil, fmt.Errorf("cannot write %q: %w", req.BackupFile, cmp.Or(err, errors.New("it exists, and a backup is never overwritten")))
	}
	result, err := withRelease(ctx, req, func(ctx context.Context, s *session, history *model.History) (*planned, error) {
		return s.plan(ctx, s.input(planner.Backup, history, &model.Rendered{Chart: history.Latest().Chart}))
	})
	if err == nil && len(result.Archives) > 0 {
		result.Findings = req.Allow.Settle(append(result.Findings, checkEmpty(result.Archives[0])...))
	}
	return result, err
}

func checkEmpty(archive model.Archive) []model.Finding {
	switch crds := archive.Objects[model.CRD.String()]; {
	case len(archive.Objects) == 0:
		return []model.Finding{check.EmptyBackup.Warn(model.ObjectID{},
			"The backup holds nothing: the release's record lists no CRD that exists. It does not list those that an operator creates itself, or that something else installed.",
			"`refit doctor` shows who has each CRD; save their objects with kubectl.")}
	case len(archive.Objects) == 1:
		return []model.Finding{check.EmptyBackup.Warn(model.ObjectID{}, "The backup holds no objects, only "+model.Count(crds, "CRD")+".", "")}
	}
	return nil
}

// Restore puts the objects of some backups back.
func Restore(ctx context.Context, req Request, files []string) (*model.Result, error) {
	files, err := backup.Sort(files)
	if err != nil {
		return nil, err
	}
	crds := map[schema.GroupKind]*unstructured.Unstructured{} // nil for a custom kind whose CRD was not saved
	err = backup.ReadAll(files, func(obj *unstructured.Unstructured) error {
		if id := model.IDOf(obj); model.Is(id, model.CRD) {
			crds[model.KindOf(obj).GroupKind] = obj
		} else if _, known := crds[id.GroupKind()]; !known && model.Custom(id) {
			crds[id.GroupKind()] = nil
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	s, err := connect(ctx, req)
	if err != nil {
		return nil, err
	}
	return s.execute(ctx, func(ctx context.Context) (*planned, error) { return s.planRestore(ctx, files, crds) })
}

func (s *session) planRestore(ctx context.Context, files []string, crds map[schema.GroupKind]*unstructured.Unstructured) (*planned, error) {
	draft := restore.New(files, s.client.Catalog)
	for _, kind := range slices.SortedFunc(maps.Keys(crds), func(a, b schema.GroupKind) int { return cmp.Compare(a.String(), b.String()) }) {
		saved, name := crds[kind], s.client.Catalog.Kinds[kind].Resource+"."+kind.Group
		if saved != nil {
			name = saved.GetName()
		}
		live, err := s.client.Get(ctx, model.NewID(model.CRD, "", name), "")
		if err == nil && (saved != nil || live != nil) {
			err = draft.Define(saved, live)
		}
		if err != nil {
			return nil, fmt.Errorf("reading the CRD %s: %w", name, err)
		}
	}
	if err := s.compareSaved(ctx, files, draft); err != nil {
		return nil, err
	}
	var missing []string
	for _, name := range draft.Namespaces() {
		live, err := s.client.Get(ctx, model.NewID(model.Namespace, "", name), "")
		if err != nil && !apierr.Denied(err) { // one that the user may not see is not theirs to create
			return nil, fmt.Errorf("reading namespace %s: %w", name, err)
		}
		if err == nil && live == nil {
			missing = append(missing, name)
		}
	}
	return s.conclude(ctx, draft.Finish(missing)), nil
}

func (s *session) compareSaved(ctx context.Context, files []string, draft *restore.Draft) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(s.Concurrency)
	err := backup.ReadAll(files, func(saved *unstructured.Unstructured) error {
		id, gvk := model.IDOf(saved), saved.GroupVersionKind()
		if model.Is(id, model.CRD) {
			return nil
		}
		if !s.client.Catalog.Serves(gvk) {
			gvk.Version = ""
		}
		s.secrets.Learn(saved)
		group.Go(func() error {
			live, err := s.client.Get(ctx, id, gvk.Version)
			if err != nil {
				return fmt.Errorf("reading %s: %w", id, err)
			}
			draft.Add(saved, live)
			return nil
		})
		return context.Cause(ctx)
	})
	return cmp.Or(group.Wait(), err)
}

// conclude reviews the rights for a plan that belongs to no release, and settles its status.
func (s *session) conclude(ctx context.Context, p *model.Plan) *planned {
	in := s.input(planner.Check, &model.History{}, &model.Rendered{Findings: p.Findings})
	in.Catalog = p.Catalog
	draft := planner.New(in)
	draft.Conclude(p, s.observer().Review(ctx, draft.Rights(p)))
	return &planned{Plan: p, in: in}
}
