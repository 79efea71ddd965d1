package refit

import (
	"context"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/doing/engine"
)

// GuardedGroup is a part of a [Result].
type GuardedGroup = model.GuardedGroup

// Guard has the API server refuse to delete the present and future CRDs of some
// API groups and their sub-groups, and returns once it does. With no groups it
// only fills in Result.Guards. It needs Kubernetes 1.30 or later.
func Guard(ctx context.Context, groups []string, opts Options) (*Result, error) {
	return opts.run("", func(req engine.Request) (*Result, error) { return engine.Guard(ctx, req, groups) })
}

// Unguard lifts the guards of some API groups and their sub-groups.
func Unguard(ctx context.Context, groups []string, opts Options) (*Result, error) {
	return opts.run("", func(req engine.Request) (*Result, error) { return engine.Unguard(ctx, req, groups) })
}

// BackupGroups is [Backup] for the CRDs of some API groups and their sub-groups, whoever installed them.
func BackupGroups(ctx context.Context, groups []string, file string, opts Options) (*Result, error) {
	opts.BackupFile = file
	return opts.run("", func(req engine.Request) (*Result, error) { return engine.BackupGroups(ctx, req, groups) })
}

// PurgeOptions are the options of [Purge].
type PurgeOptions struct {
	Options

	// Confirm, unless it is nil, is shown the plan and may refuse it.
	Confirm func(plan *Result) bool
}

// Purge deletes the CRDs of some API groups and their sub-groups with all their
// objects, after a backup. It refuses those that a living release lists.
func Purge(ctx context.Context, groups []string, opts PurgeOptions) (*Result, error) {
	return opts.run("", func(req engine.Request) (*Result, error) {
		req.Confirm = opts.Confirm
		return engine.Purge(ctx, req, groups)
	})
}
