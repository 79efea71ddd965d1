package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/history"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/planner"
	"github.com/refit-k8s/refit/internal/deciding/stops"
	"github.com/refit-k8s/refit/internal/doing/artifact"
	"github.com/refit-k8s/refit/internal/doing/source"
)

// journey tries the upgrades of one release, and writes nothing.
type journey struct {
	*session
	ctx context.Context
	origin
	// deployment has the values.
	deployment Deployment
	// state is noRelease for one that Argo CD deploys.
	state history.State
	// deployer names the tool that makes the upgrades, if that is not refit.
	deployer string
	charts   map[string]*source.Source
	// tried goes by the last stop and the version.
	tried map[[2]string]stops.Leg
}

// origin is where a chart's versions come from.
type origin struct {
	artifacts *artifact.Store
	chart     artifact.Published
}

func (s *session) journey(ctx context.Context, id model.ReleaseID, state history.State, d Deployment, from origin) *journey {
	req := Request{Release: id, DryRun: true, ReadOnly: true, Options: s.Options}
	req.AsHelm = false
	return &journey{
		session: &session{Request: req, client: s.client, store: s.store}, ctx: ctx, origin: from, deployment: Deployment{Source: d.Source, Reuse: d.Reuse}, state: state,
		charts: map[string]*source.Source{}, tried: map[[2]string]stops.Leg{},
	}
}

func (j *journey) try(via []string, to string) stops.Leg {
	key := [2]string{"", to}
	if len(via) > 0 {
		key[0] = via[len(via)-1]
	}
	if leg, tried := j.tried[key]; tried {
		return leg
	}
	p, err := j.upgrade(via, to)
	result, err := j.finish(p, err)
	leg := stops.Leg{Blockers: []model.Finding{check.Unread.Block(model.ObjectID{}, fmt.Sprintf("%v.", err), "")}}
	if result != nil && (err == nil || errors.Is(err, ErrBlocked)) {
		p.Result = *result // which hides the values of Secrets
		leg = stops.LegOf(p.Plan, j.deployer)
	}
	j.tried[key] = leg
	return leg
}

func (j *journey) upgrade(via []string, to string) (*planned, error) {
	if len(via) == 0 && j.state.Previous != nil {
		src, err := j.load(to)
		if err != nil {
			return nil, err
		}
		p, _, err := j.planApply(j.ctx, src, j.deployment)
		return p, err
	}
	next, err := j.render(to)
	if err != nil {
		return nil, err
	}
	in := pass.Input{Cluster: j.facts(j.ctx), Options: j.Options, State: noRelease, Source: next}
	if len(via) == 0 {
		return &planned{Plan: planner.Check(in, nil)}, nil
	}
	earlier := make([]*model.Rendered, len(via))
	for i, stop := range via {
		earlier[i], err = j.render(stop)
		if err != nil {
			return nil, err
		}
	}
	p, err := planner.FromStops(in, earlier...)
	if err != nil {
		return nil, err
	}
	return &planned{Plan: p}, nil
}

func (j *journey) load(version string) (_ *source.Source, err error) {
	if j.charts[version] == nil {
		j.charts[version], err = j.artifacts.Load(j.ctx, j.deployment.Source, j.chart, version)
	}
	if err != nil {
		delete(j.charts, version)
	}
	return j.charts[version], err
}

func (j *journey) render(version string) (*model.Rendered, error) {
	src, err := j.load(version)
	if err != nil {
		return nil, err
	}
	target := j.target(j.ctx, j.Release)
	if j.state.Previous != nil {
		target.Release = j.state.Release
		target.Previous = j.state.Previous
		target.Reuse = j.deployment.Reuse
		target.Revision = j.state.Next
		target.Install = false
	}
	rendered, err := src.Render(j.ctx, target)
	if err == nil {
		j.secrets.Learn(rendered.Bodies()...)
	}
	return rendered, err
}

// adviseStops leads a plan that is blocked or one-way with the versions by way of which it would not be. It says nothing if it finds none.
func (s *session) adviseStops(ctx context.Context, p *planned, src *source.Source, d Deployment) {
	direct := stops.LegOf(p.Plan, "")
	direct.Blockers = slices.DeleteFunc(direct.Blockers, func(f model.Finding) bool { return !stops.MayHelp(f) }) // the others have fixes of their own
	wanted := len(direct.Blockers) > 0 || direct.OneWay && s.DryRun && p.Status != model.Blocked
	installed := p.in.Previous
	_, notLocal := os.Stat(d.Source.Ref)
	if !wanted || installed == nil || p.in.Moving() || notLocal == nil || installed.Chart.Name() != src.Metadata().Name {
		return
	}
	store, err := artifact.Open(d.Source)
	if err != nil {
		return
	}
	defer store.Close()
	from := origin{store, artifact.Published{Chart: d.Source.Ref, Repo: d.Source.Fetch.RepoURL, Trusted: true}}
	published, _ := store.Versions(ctx, from.chart)
	target := src.Metadata().Version
	versions := stops.Candidates(published, installed.Chart.Metadata.Version, target)
	if len(versions) < 2 {
		return
	}
	s.progress(model.Event{Message: "looking for versions to stop at", Waiting: true})
	d.Source = d.Source.With(src.Values)
	j := s.journey(ctx, s.Release, p.in.State, d, from)
	j.charts[target] = src
	j.tried[[2]string{"", target}] = direct
	p.Findings = stops.Advise(p.Findings, versions, j.try)
}
