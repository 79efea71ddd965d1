package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"helm.sh/helm/v4/pkg/release/common"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/planner"
	"github.com/refit-k8s/refit/internal/deciding/release"
)

// Rollback takes a release back to a revision or, for 0, to the one that was deployed before.
func Rollback(ctx context.Context, req Request, revision int) (*model.Result, error) {
	return withRelease(ctx, req, func(ctx context.Context, s *session, history *model.History) (*planned, error) {
		wanted := revision
		if wanted == 0 {
			wanted = previousRevision(history)
		}
		if wanted == 0 && planner.HalfMade(history) {
			return s.plan(ctx, history, nil, &model.Rendered{Chart: history.Latest().Chart}, planner.GiveUp)
		}
		if wanted == 0 {
			return nil, fmt.Errorf("release %s has no earlier revision that was deployed", s.Release)
		}
		if !slices.ContainsFunc(history.Heads, func(h model.Head) bool { return h.Revision == wanted }) {
			return nil, fmt.Errorf("release %s has no revision %d; `refit history` lists them", s.Release, wanted)
		}
		target, err := s.store.Get(ctx, history.Stored(), wanted)
		if err != nil {
			return nil, err
		}
		rendered, err := release.Rendered(target, s.client.Catalog)
		if err != nil {
			return nil, err
		}
		return s.plan(ctx, history, nil, rendered, func(in planner.Input) *plan.Plan { return planner.Rollback(in, target) })
	})
}

// previousRevision passes over failed revisions, which Helm's choice does not.
func previousRevision(h *model.History) int {
	latest := h.Latest()
	before := latest.Version
	untidy := slices.ContainsFunc(h.Heads[:len(h.Heads)-1], func(head model.Head) bool { return head.Status == common.StatusDeployed })
	switch {
	case latest.Info.Status == common.StatusUninstalled:
		return latest.Version
	case latest.ByRefit() && latest.Extra.Undo:
		before = latest.Extra.Restores // that revision is the present state
	case latest.ByRefit() && latest.Extra.Restores > 0 && (h.Interrupted() != nil || latest == h.Deployed() && untidy):
		return latest.Extra.Restores // a rollback that was stopped
	}
	for _, head := range slices.Backward(h.Heads) {
		if head.Revision < before && (head.Status == common.StatusDeployed || head.Status == common.StatusSuperseded) {
			return head.Revision
		}
	}
	return 0
}

// Uninstall removes a release, but for what holds data.
func Uninstall(ctx context.Context, req Request) (*model.Result, error) {
	result, err := withRelease(ctx, req, func(ctx context.Context, s *session, history *model.History) (*planned, error) {
		rendered, err := release.Rendered(history.Latest(), s.client.Catalog)
		if err != nil {
			return nil, err
		}
		if !history.Living() {
			rendered.Hooks = nil
		}
		return s.plan(ctx, history, nil, rendered, planner.Uninstall)
	})
	if errors.Is(err, ErrNoRelease) && !req.DryRun {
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
	s, err := connect(ctx, req)
	if err != nil {
		return err
	}
	_, err = s.execute(ctx, func(ctx context.Context) (*planned, error) {
		return s.plan(ctx, &model.History{Release: s.Release}, nil, &model.Rendered{}, planner.Tidy)
	})
	return apierr.Unless(err, func(err error) bool { return errors.Is(err, ErrBlocked) })
}

// Get returns the newest record of a living release.
func Get(ctx context.Context, req Request) (*model.Record, error) {
	s, err := connectFor(ctx, req)
	if err != nil {
		return nil, err
	}
	history, err := s.store.History(ctx, s.Release)
	if err != nil {
		return nil, err
	}
	if !history.Living() {
		return nil, notFound(s.Release)
	}
	return history.Latest(), release.ReadObjects(history.Current, s.client.Catalog, nil)
}

// withRelease executes a command that needs the release to have records.
func withRelease(ctx context.Context, req Request, makePlan func(context.Context, *session, *model.History) (*planned, error)) (*model.Result, error) {
	s, err := connectFor(ctx, req)
	if err != nil {
		return nil, err
	}
	return s.execute(ctx, func(ctx context.Context) (*planned, error) {
		history, err := s.store.History(ctx, s.Release)
		if err != nil {
			return nil, err
		}
		if history.Latest() == nil {
			return nil, notFound(s.Release)
		}
		return makePlan(ctx, s, history)
	})
}
