package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/history"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/planner"
	"github.com/refit-k8s/refit/internal/deciding/values"
	"github.com/refit-k8s/refit/internal/doing/source"
)

// Deployment is what Apply needs beyond a Request.
type Deployment struct {
	Source source.Spec
	Reuse  source.Reuse
	From   model.ReleaseID // zero unless a release moves
	Expect history.Expectation
	// Reviewed, unless it is nil, is the plan whose changes the run must make.
	Reviewed *model.Result
	// ClientOnly makes a dry run Helm's --dry-run=client.
	ClientOnly bool
	// Installing, unless it is nil, is called with each plan that finds no living release.
	Installing func()
}

// Apply installs, upgrades or moves a release.
func Apply(ctx context.Context, req Request, d Deployment) (*model.Result, error) {
	if err := validate(req.Release); err != nil {
		return nil, err
	}
	if req.Prepare && (d.From != model.ReleaseID{} || req.Scope == pass.OnlyCRDs) {
		return nil, errors.New("prepare takes neither --from nor --only-crds; use `refit apply`")
	}
	if d.From != (model.ReleaseID{}) {
		if err := validate(d.From); err != nil {
			return nil, fmt.Errorf("--from: %w", err)
		}
		if d.From == req.Release {
			return nil, errors.New("--from names the release itself")
		}
		if req.Scope == pass.OnlyCRDs {
			return nil, errors.New("--from moves a whole release, and cannot go with --only-crds; use --take-ownership to take only the CRDs")
		}
	}
	if d.ClientOnly && d.From.Name == "" && (d.Expect == history.New || d.Expect == history.NewOrFailed) {
		return installOffline(ctx, req, d.Source)
	}
	s, src, err := open(ctx, req, d.Source)
	if err != nil {
		return nil, err
	}
	s.digests = s.DryRun || d.Reviewed != nil
	return s.execute(ctx, func(ctx context.Context) (*planned, error) {
		p, target, err := s.planApply(ctx, src, d)
		if err == nil {
			s.adviseStops(ctx, p, src, d)
		}
		if err != nil || !s.digests || p.Status == model.Blocked { // a blocked plan's changes are not all known
			return p, err
		}
		p.Hidden, err = s.digestHidden(ctx, p, d.Reviewed, func() (*model.Rendered, error) {
			if !src.IsChart() {
				return p.in.Source, nil
			}
			return src.Render(ctx, target)
		})
		if err == nil && d.Reviewed != nil {
			s.holdTo(p, d.Reviewed)
		}
		return p, err
	})
}

// open loads the source while it connects.
func open(ctx context.Context, req Request, spec source.Spec) (*session, *source.Source, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var s *session
	var connectErr error
	var group sync.WaitGroup
	group.Go(func() { s, connectErr = connect(ctx, req) })
	src, err := source.Load(spec)
	if err != nil {
		cancel()
	}
	group.Wait()
	return s, src, cmp.Or(err, connectErr)
}

// planApply also returns what the plan's source was rendered for.
func (s *session) planApply(ctx context.Context, src *source.Source, d Deployment) (*planned, source.Target, error) {
	state, err := s.readState(ctx, d)
	if err != nil {
		return nil, source.Target{}, err
	}
	if d.Installing != nil && !state.History.Living() {
		d.Installing()
	}
	target := s.target(ctx, state.Release)
	target.Previous = state.Previous
	target.Reuse = d.reuse(state)
	if s.AsHelm {
		p, err := s.planAsHelm(ctx, src, state, &target, d.ClientOnly)
		return p, target, err
	}
	asDeployed := s.renderAsDeployed(ctx, src, state, &target)
	command := func(in pass.Input) *plan.Plan {
		in.AsDeployed = asDeployed
		if s.Prepare {
			return planner.Prepare(in)
		}
		return planner.Apply(in)
	}

	// A template can tell one revision from the next, so whether anything
	// changes is asked of the source as it renders for the deployed revision.
	var first *planned
	if asDeployed != nil {
		target = target.For(state.Deployed)
		first, err = s.plan(ctx, state, asDeployed, command)
		if err != nil || first.Record == nil || !src.IsChart() {
			return first, target, err
		}
	}
	target.Revision = state.Next
	target.Install = state.Install
	rendered, err := src.Render(ctx, target)
	if err != nil {
		s.learnStored(state) // the error may quote a value that was reused
		return nil, target, err
	}
	if first != nil && sameRender(first.in.Source, rendered) {
		return first, target, nil
	}
	p, err := s.plan(ctx, state, rendered, command)
	return p, target, err
}

// renderAsDeployed renders the source for the deployed revision's number, if it may be that revision's. Otherwise it returns nil.
// It leaves a Memo in the target, for the render that follows.
func (s *session) renderAsDeployed(ctx context.Context, src *source.Source, state history.State, target *source.Target) *model.Rendered {
	if state.Phase != history.Deployed || s.Prepare || !mayEqual(state.Deployed, src) || s.Scope != pass.OnlyCRDs && state.Install {
		return nil
	}
	target.Memo = &manifest.Memo{}
	rendered, err := src.Render(ctx, target.For(state.Deployed))
	if err != nil { // a chart may refuse to render as an install twice; the next render tells
		return nil
	}
	return rendered
}

// reuse lets a move keep the old release's values, unless the user says otherwise. Once it is over, only those that it brought stay.
func (d Deployment) reuse(state history.State) source.Reuse {
	switch {
	case d.Reuse != source.ReuseIfNone || d.From.Name == "":
		return d.Reuse
	case state.Moving():
		return source.ResetThenReuse
	}
	return source.ReuseInherited
}

func (s *session) target(ctx context.Context, id model.ReleaseID) source.Target {
	return source.Target{
		Release: id, Revision: 1, Install: true, Catalog: s.client.Catalog, SkipCRDs: s.Scope.SkipsFolder(),
		Lookup: func(catalog *model.Catalog, kind schema.GroupVersionKind, namespace, name string) (*unstructured.UnstructuredList, error) {
			list, err := s.client.Lookup(ctx, catalog, kind, namespace, name)
			for i := 0; err == nil && i < len(list.Items); i++ {
				s.secrets.Learn(&list.Items[i])
			}
			return list, err
		},
	}
}

// readState reads the release, and the one that moves into it.
func (s *session) readState(ctx context.Context, d Deployment) (history.State, error) {
	own, err := s.store.History(ctx, s.Release)
	if s.ReadOnly && apierr.Denied(err) {
		err = fmt.Errorf("%w\nA plan needs them to know the release's values and what it prunes. Get the RBAC permissions to get and list them, or use `refit check`", err)
	}
	if err != nil {
		return history.State{}, err
	}
	if !own.Living() {
		own.Release = s.Release // wherever an uninstalled one had its objects
	}
	var from *model.History
	if d.From.Name != "" {
		from, err = s.store.History(ctx, d.From)
	}
	state := history.Read(own, from)
	if err == nil && s.AsHelm {
		state, err = state.ForHelm(d.Expect)
	}
	err = cmp.Or(err, state.MayDeploy(d.Expect, d.From))
	if s.AsHelm && s.DryRun && errors.Is(err, history.ErrNameInUse) { // Helm's dry run of an install reads no records
		return history.Read(&model.History{Release: s.Release, StorageNamespace: s.Release.Namespace}, nil), nil
	}
	return state, err
}

// mayEqual reports whether the source can still be the deployed one.
func mayEqual(deployed *model.Record, src *source.Source) bool {
	return deployed.Chart.Metadata.Name == src.Metadata().Name && deployed.Chart.Metadata.Version == src.Metadata().Version
}

func sameRender(a, b *model.Rendered) bool {
	return a.Notes == b.Notes && values.Equal(a.Values, b.Values) &&
		slices.EqualFunc(a.Objects, b.Objects, func(a, b model.Object) bool { return a.Text == b.Text }) &&
		slices.EqualFunc(a.Hooks, b.Hooks, func(a, b model.Hook) bool { return a.Text == b.Text })
}
