package engine

import (
	"context"
	"time"

	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/history"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/planner"
	"github.com/refit-k8s/refit/internal/doing/source"
)

// planAsHelm plans Helm's install or upgrade, which always writes a revision. It completes the target.
func (s *session) planAsHelm(ctx context.Context, src *source.Source, state history.State, target *source.Target, clientOnly bool) (*planned, error) {
	if clientOnly && !state.History.Living() && !state.Moving() {
		return s.renderOnly(ctx, src)
	}
	asDeployed := s.renderAsDeployed(ctx, src, state, target)
	target.Install = state.Install
	if !state.Install { // Helm renders every install as revision 1
		target.Revision = state.Next
	}
	rendered, err := src.Render(ctx, *target)
	if err != nil {
		s.learnStored(state) // the error may quote a value that was reused
		return nil, err
	}
	p, err := s.plan(ctx, state, rendered, func(in pass.Input) *plan.Plan {
		in.AsDeployed = asDeployed
		return planner.Apply(in)
	})
	if err != nil || !s.DryRun {
		return p, err
	}
	shown := p.in
	if clientOnly { // the checks need what lookup finds, but Helm would not print it
		blind := *target
		blind.Lookup = nil
		shown.Source, err = src.Render(ctx, blind)
		if err != nil {
			return nil, err
		}
	}
	p.HelmRelease = planner.Preview(shown)
	return p, nil
}

// installOffline is Helm's install --dry-run=client.
func installOffline(ctx context.Context, req Request, spec source.Spec) (*model.Result, error) {
	src, err := source.Load(spec)
	if err != nil {
		return nil, err
	}
	s := &session{Request: req}
	return s.finish(s.renderOnly(ctx, src))
}

// renderOnly renders an install as helm template does.
func (s *session) renderOnly(ctx context.Context, src *source.Source) (*planned, error) {
	catalog, err := source.OfflineCatalog("")
	if err != nil {
		return nil, err
	}
	rendered, err := src.Render(ctx, source.Target{Release: s.Release, Revision: 1, Install: true, Catalog: catalog, SkipCRDs: true})
	if err != nil {
		return nil, err
	}
	s.secrets.Learn(rendered.Bodies()...)
	in := pass.Input{
		Cluster: facts.Cluster{Catalog: catalog, Now: time.Now()}, Options: s.Options,
		State: history.Read(&model.History{Release: s.Release}, nil), Source: rendered,
	}
	p := s.show(planner.RenderOnly(in), in)
	p.HelmRelease = planner.Preview(in)
	return p, nil
}
