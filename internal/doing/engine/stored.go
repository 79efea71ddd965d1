package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/backups"
	"github.com/refit-k8s/refit/internal/deciding/history"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/planner"
	"github.com/refit-k8s/refit/internal/deciding/release"
)

// Rollback takes a release back to a revision or, for 0, to the one that was deployed before.
func Rollback(ctx context.Context, req Request, revision int) (*model.Result, error) {
	return withRelease(ctx, req, func(ctx context.Context, s *session, state history.State) (*planned, error) {
		choose := state.RollbackTarget
		if s.AsHelm {
			choose = state.HelmRollbackTarget
		}
		wanted, err := choose(revision)
		if err != nil {
			return nil, err
		}
		if wanted == 0 {
			return s.plan(ctx, state, &model.Rendered{Chart: state.Latest.Chart}, planner.GiveUp)
		}
		target, err := s.store.Get(ctx, state.History.Stored(), wanted)
		if err != nil {
			return nil, err
		}
		rendered, err := release.Rendered(target, s.client.Catalog)
		if err != nil {
			return nil, err
		}
		return s.plan(ctx, state, rendered, func(in pass.Input) *plan.Plan { return planner.Rollback(in, target) })
	})
}

// Uninstall removes a release, but for what holds data.
func Uninstall(ctx context.Context, req Request) (*model.Result, error) {
	result, err := withRelease(ctx, req, func(ctx context.Context, s *session, state history.State) (*planned, error) {
		rendered, err := release.Rendered(state.Latest, s.client.Catalog)
		if err != nil {
			return nil, err
		}
		if !state.History.Living() {
			if s.AsHelm && s.KeepHistory && !s.DryRun {
				return nil, fmt.Errorf("the release named %q is already deleted", s.Release.Name)
			}
			rendered.Hooks = nil
		}
		p, err := s.plan(ctx, state, rendered, planner.Uninstall)
		if err == nil && s.AsHelm && (state.History.Living() || s.DryRun) {
			p.HelmRelease = state.Latest.Release
		}
		return p, err
	})
	if errors.Is(err, history.ErrNoRelease) && !req.DryRun {
		err = errors.Join(err, tidy(ctx, req))
	}
	if req.Purge {
		err = suggestGroups(err, "refit purge GROUP")
	}
	return result, err
}

// tidy clears away what refit has left of a release that Helm uninstalled.
func tidy(ctx context.Context, req Request) error {
	req.Confirm = nil
	_, err := command(ctx, req, func(ctx context.Context, s *session) (*planned, error) {
		return s.plan(ctx, history.Read(&model.History{Release: s.Release}, nil), &model.Rendered{}, backups.Tidy)
	})
	return apierr.Unless(err, func(err error) bool { return errors.Is(err, ErrBlocked) })
}

// Get returns the newest record of a living release.
func Get(ctx context.Context, req Request) (*model.Record, error) {
	if err := validate(req.Release); err != nil {
		return nil, err
	}
	s, err := connect(ctx, req)
	if err != nil {
		return nil, err
	}
	state, err := s.readState(ctx, Deployment{})
	if err != nil || !state.History.Living() {
		return nil, cmp.Or(err, history.NotFound(s.Release))
	}
	return state.Latest, release.ReadObjects(state.History.Current, s.client.Catalog, nil)
}

// withRelease executes a command that needs the release to have records.
func withRelease(ctx context.Context, req Request, makePlan func(context.Context, *session, history.State) (*planned, error)) (*model.Result, error) {
	if err := validate(req.Release); err != nil {
		return nil, err
	}
	return command(ctx, req, func(ctx context.Context, s *session) (*planned, error) {
		h, err := s.store.History(ctx, s.Release)
		if err != nil || h.Latest() == nil {
			return nil, cmp.Or(err, history.NotFound(s.Release))
		}
		return makePlan(ctx, s, history.Read(h, nil))
	})
}
