package engine

import (
	"context"
	"fmt"

	"github.com/refit-k8s/refit/internal/deciding/doctor"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/doing/source"
)

// Doctor finds trouble across the cluster. With fix it first makes the repairs
// that can lose nothing, and then reports what is left.
func Doctor(ctx context.Context, req Request, fix bool, kubeVersion string) (*model.Result, error) {
	upgrade, err := upgradeTo(kubeVersion)
	if err != nil {
		return nil, err
	}
	s, err := connect(ctx, req)
	if err != nil {
		return nil, err
	}
	repaired := &model.Result{Changes: []model.Change{}}
	if fix {
		repaired, err = s.execute(ctx, s.planRepairs)
		if err != nil || repaired.Status == model.Planned {
			return repaired, err
		}
	}
	s.progress(model.Event{Message: "reading the cluster", Waiting: true})
	in := pass.Input{Cluster: s.facts(ctx), Options: s.Options}
	p := s.show(doctor.Diagnose(in.Cluster, s.Release.Namespace, s.Allow, upgrade), in)
	p.Changes = repaired.Changes
	p.Backups = repaired.Backups
	p.Archives = repaired.Archives
	if p.Status != model.Blocked && len(p.Changes) > 0 {
		p.Status = model.Done
	}
	return s.finish(p, context.Cause(ctx))
}

func upgradeTo(kubeVersion string) (doctor.Upgrade, error) {
	if kubeVersion == "" {
		return doctor.Upgrade{}, nil
	}
	target, err := source.OfflineCatalog(kubeVersion)
	if err != nil {
		return doctor.Upgrade{}, err
	}
	if target.Server.Major != "1" || target.Minor() == 0 {
		return doctor.Upgrade{}, fmt.Errorf("--kube-version %q is not a version such as 1.29", kubeVersion)
	}
	newest, err := source.OfflineCatalog("")
	if err != nil {
		return doctor.Upgrade{}, err
	}
	return doctor.Upgrade{Minor: target.Minor(), Known: newest.Minor()}, nil
}

func (s *session) planRepairs(ctx context.Context) (*planned, error) {
	in := pass.Input{Cluster: s.facts(ctx), Options: s.Options}
	return s.show(doctor.Repair(in, s.Release.Namespace), in), context.Cause(ctx)
}
