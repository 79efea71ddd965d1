package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/refit-k8s/refit/internal/deciding/guard"
	"github.com/refit-k8s/refit/internal/deciding/history"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/purge"
)

// Guard has the API server refuse to delete the CRDs of some API groups. Without any it lists the guards.
func Guard(ctx context.Context, req Request, groups []string) (*model.Result, error) {
	if len(groups) == 0 {
		return withoutRelease(ctx, req, guard.List)
	}
	return withGroups(ctx, req, groups, guard.Raise)
}

// Unguard lifts the guards of some API groups.
func Unguard(ctx context.Context, req Request, groups []string) (*model.Result, error) {
	return withGroups(ctx, req, groups, guard.Lift)
}

// BackupGroups is Backup for the CRDs of some API groups.
func BackupGroups(ctx context.Context, req Request, groups []string) (*model.Result, error) {
	return archiving(req, func() (*model.Result, error) {
		return withGroups(ctx, req, groups, func(in pass.Input, groups []string) *plan.Plan {
			return purge.BackupGroups(in, groups, req.Release.Namespace)
		})
	})
}

// Purge deletes the CRDs of some API groups with all their objects, after a backup.
func Purge(ctx context.Context, req Request, groups []string) (*model.Result, error) {
	return withGroups(ctx, req, groups, func(in pass.Input, groups []string) *plan.Plan {
		return purge.Groups(in, groups, req.Release.Namespace)
	})
}

// suggestGroups adds to the error of a release that was not found the command that needs none.
func suggestGroups(err error, command string) error {
	if errors.Is(err, history.ErrNoRelease) {
		return fmt.Errorf("%w; for CRDs that no release lists, use `%s`", err, command)
	}
	return err
}

func withGroups(ctx context.Context, req Request, names []string, passes func(pass.Input, []string) *plan.Plan) (*model.Result, error) {
	groups, err := model.Groups(names)
	if err != nil {
		return nil, err
	}
	return withoutRelease(ctx, req, func(in pass.Input) *plan.Plan { return passes(in, groups) })
}

func withoutRelease(ctx context.Context, req Request, passes func(pass.Input) *plan.Plan) (*model.Result, error) {
	return command(ctx, req, func(ctx context.Context, s *session) (*planned, error) {
		return s.plan(ctx, noRelease, &model.Rendered{}, passes)
	})
}
