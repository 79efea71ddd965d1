package engine

import (
	"context"

	"github.com/refit-k8s/refit/internal/deciding/doctor"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/planner"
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
	in := planner.Input{Cluster: s.facts(ctx), Options: s.Options}
	p := s.show(doctor.Diagnose(in.Cluster, s.Release.Namespace, s.Allow), in)
	if p.Changes, p.Backups, p.Archives = repaired.Changes, repaired.Backups, repaired.Archives; p.Status != model.Blocked && len(p.Changes) > 0 {
		p.Status = model.Done
	}
	return s.finish(p, context.Cause(ctx))
}

func (s *session) planRepairs(ctx context.Context) (*planned, error) {
	in := planner.Input{Cluster: s.facts(ctx), Options: s.Options}
	return s.show(doctor.Repair(in, s.Release.Namespace), in), context.Cause(ctx)
}
