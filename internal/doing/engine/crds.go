package engine

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/planner"
	"github.com/refit-k8s/refit/internal/doing/repository"
	"github.com/refit-k8s/refit/internal/doing/source"
)

// Migrate rewrites the objects of CRDs in their storage versions.
func Migrate(ctx context.Context, req Request, names []string) (*model.Result, error) {
	return command(ctx, req, func(ctx context.Context, s *session) (*planned, error) { return s.planMigration(ctx, names) })
}

func (s *session) planMigration(ctx context.Context, names []string) (*planned, error) {
	live := &model.Rendered{}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		id := model.NewID(model.CRD, "", name)
		obj, err := s.client.Get(ctx, id, "")
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", id, err)
		}
		if obj == nil {
			return nil, fmt.Errorf("%s not found; give the full name, such as widgets.example.com", id)
		}
		live.Objects = append(live.Objects, model.Object{ID: id, Body: obj})
	}
	return s.plan(ctx, noRelease, live, planner.Migrate)
}

// Comparison is what Check needs beyond a Request.
type Comparison struct {
	New source.Spec
	// Old stands in for the cluster, unless its Ref is empty.
	Old source.Spec
	// Objects are checked beside the cluster's, unless its Ref is empty.
	Objects     source.Spec
	KubeVersion string
	// Destination and Helmfile are for a repository.
	Destination string
	Helmfile    repository.Helmfile
}

// Check finds what merging a change to a repository would do, or else what applying a source's CRDs would do to objects.
func Check(ctx context.Context, req Request, c Comparison) (*model.Result, error) {
	switch {
	case c.Old.Ref == "" && c.KubeVersion != "":
		return nil, errors.New("--kube-version goes with --old; otherwise the cluster's version counts")
	case c.ofRepository():
		return checkRepository(ctx, req, c)
	case c.Destination != "" || !reflect.ValueOf(c.Helmfile).IsZero():
		return nil, fmt.Errorf("%s is read as one source, and the flags for Argo CD and helmfile are for a repository", c.New.Ref)
	case c.Old.Ref != "":
		return checkOffline(ctx, req, c)
	}
	s, src, err := open(ctx, req, c.New)
	if err != nil {
		return nil, err
	}
	target := s.target(ctx, req.Release)
	next, err := src.RenderWithCRDs(ctx, target)
	if err != nil {
		return nil, err
	}
	objects, err := load(ctx, c.Objects, target)
	if err != nil {
		return nil, err
	}
	return s.finish(s.plan(ctx, noRelease, next, func(in pass.Input) *plan.Plan { return planner.Check(in, objects.Objects) }))
}

func checkOffline(ctx context.Context, req Request, c Comparison) (*model.Result, error) {
	catalog, err := source.OfflineCatalog(c.KubeVersion)
	if err != nil {
		return nil, err
	}
	target := source.Target{Release: req.Release, Revision: 1, Install: true, Catalog: catalog}
	next, err := load(ctx, c.New, target)
	if err != nil {
		return nil, err
	}
	old, err := load(ctx, c.Old, target)
	if err != nil {
		return nil, fmt.Errorf("--old: %w", err)
	}
	target.Catalog = catalog.With(old.Objects)
	objects, err := load(ctx, c.Objects, target)
	if err != nil {
		return nil, fmt.Errorf("--objects: %w", err)
	}
	for _, o := range objects.Objects {
		if model.Custom(o.ID) && !target.Catalog.Serves(o.Body.GroupVersionKind()) {
			next.Findings = append(next.Findings, check.Unchecked.Warn(o.ID, "No CRD of the old source serves its kind and version, so it may not have been checked.", ""))
		}
	}
	s := &session{Request: req}
	s.secrets.Learn(slices.Concat(next.Bodies(), old.Bodies())...)
	if c.Objects.Ref == "" {
		objects = nil
	}
	in := pass.Input{Cluster: facts.Cluster{Catalog: target.Catalog, Now: time.Now()}, Options: req.Options, State: noRelease, Source: next}
	p, err := planner.CheckOffline(in, old, objects)
	if err != nil {
		return nil, err
	}
	return s.finish(s.show(p, in), nil)
}

// load renders a source that may not have been given.
func load(ctx context.Context, spec source.Spec, target source.Target) (*model.Rendered, error) {
	if spec.Ref == "" {
		return &model.Rendered{}, nil
	}
	src, err := source.Load(spec)
	if err != nil {
		return nil, err
	}
	return src.RenderWithCRDs(ctx, target)
}
