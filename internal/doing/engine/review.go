package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/refit-k8s/refit/internal/deciding/diff"
	"github.com/refit-k8s/refit/internal/deciding/history"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/planner"
	"github.com/refit-k8s/refit/internal/deciding/release"
	"github.com/refit-k8s/refit/internal/deciding/review"
)

// Drift compares the cluster with a release's deployed revision or, if none is, with its newest.
func Drift(ctx context.Context, req Request) (*model.Result, error) {
	req.DryRun = true
	return withRelease(ctx, req, func(ctx context.Context, s *session, state history.State) (*planned, error) {
		if !state.History.Living() {
			return nil, history.NotFound(s.Release)
		}
		if err := release.ReadObjects(state.History.Current, s.client.Catalog, nil); err != nil {
			return nil, err
		}
		revision := cmp.Or(state.Deployed, state.Latest)
		stored := &model.Rendered{Chart: revision.Chart, Objects: revision.Objects, Stored: true}
		return s.plan(ctx, state, stored, func(in pass.Input) *plan.Plan { return planner.Drift(in, revision) })
	})
}

// holdTo blocks a plan that is not the reviewed one, and gives the objects that depart from it their diffs.
func (s *session) holdTo(p *planned, reviewed *model.Result) {
	blockers := review.Departures(reviewed, &p.Result, p.in.Resumed != nil)
	if len(blockers) == 0 {
		return
	}
	p.Status = model.Blocked
	p.Findings = append(blockers, p.Findings...)
	for i, change := range p.Listed() {
		if change.After != nil && slices.ContainsFunc(blockers, func(f model.Finding) bool { return f.Object == change.Object }) {
			p.Changes[i].Diff = diff.Objects(change.Before, change.After, s.DiffContext, &s.secrets)
		}
	}
}
