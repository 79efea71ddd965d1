package engine

import (
	"context"
	"slices"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/doctor"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Doctor finds trouble across the cluster. With fix it first makes the repairs
// that can lose nothing, and then reports what is left.
func Doctor(ctx context.Context, req Request, fix bool) (*model.Result, error) {
	s, err := connect(ctx, req)
	if err != nil {
		return nil, err
	}
	repaired := &model.Result{Changes: []model.Change{}}
	if fix {
		if repaired, err = s.execute(ctx, s.planRepairs); err != nil || repaired.Status == model.Planned {
			return repaired, err
		}
	}
	s.progress(model.Event{Message: "reading the cluster", Waiting: true})
	diagnosis := s.diagnose(ctx)
	p := &planned{Plan: &model.Plan{Result: model.Result{
		Action: "doctor", Status: model.Unchanged, Operators: diagnosis.Operators, Findings: s.Allow.Settle(diagnosis.Findings),
		Changes: repaired.Changes, Backups: repaired.Backups, Archives: repaired.Archives,
	}}}
	if check.Blocked(p.Findings) {
		p.Status = model.Blocked
	} else if len(p.Changes) > 0 {
		p.Status = model.Done
	}
	return s.finish(p, context.Cause(ctx))
}

func (s *session) diagnose(ctx context.Context) doctor.Diagnosis {
	return doctor.Diagnose(s.observer().Survey(ctx, s.Release.Namespace), s.Allow)
}

func (s *session) planRepairs(ctx context.Context) (*planned, error) {
	diagnosis := s.diagnose(ctx)
	p := &model.Plan{Catalog: s.client.Catalog, Commit: diagnosis.Repairs}
	p.Action, p.Changes = "repair", append([]model.Change{}, diagnosis.Changes...)
	var safe []string
	for _, name := range diagnosis.Migrate {
		migration, err := s.planMigration(ctx, []string{name})
		if err != nil {
			return nil, err
		}
		// Anything more than a note is for a person to weigh, and so is what went unchecked.
		if !slices.ContainsFunc(migration.Findings, func(f model.Finding) bool { return f.Severity != model.Note || f.Check == check.Unchecked.Name }) {
			safe = append(safe, name)
		}
	}
	if len(safe) > 0 {
		migration, err := s.planMigration(ctx, safe)
		if err != nil {
			return nil, err
		}
		p.Commit, p.Changes, p.Findings = append(migration.Commit, p.Commit...), append(p.Changes, migration.Changes...), migration.Findings
	}
	p.Writes = len(p.Commit) > 0
	return s.conclude(ctx, p), context.Cause(ctx)
}
