package engine

import (
	"context"
	"time"

	"github.com/refit-k8s/refit/internal/deciding/dryrun"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/lifecycle"
	"github.com/refit-k8s/refit/internal/deciding/merge"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/doing/repository"
	"github.com/refit-k8s/refit/internal/doing/source"
)

// ofRepository is false for a source that is given values, objects or anything else that only one source can take.
func (c Comparison) ofRepository() bool {
	return c.Objects.Ref == "" && !c.New.Filled() && (repository.Is(c.New.Ref) || repository.Defines(c.Old.Ref))
}

func checkRepository(ctx context.Context, req Request, c Comparison) (_ *model.Result, err error) {
	go dryrun.Prepare() // reading the repository leaves a core idle
	s := &session{Request: req}
	cluster := facts.Cluster{Now: time.Now()}
	opts := repository.Options{Path: c.New.Ref, Old: c.Old.Ref, Namespace: req.Release.Namespace, Destination: c.Destination, Helmfile: c.Helmfile, Spec: c.New}
	if c.Old.Ref != "" {
		cluster.Catalog, err = source.OfflineCatalog(c.KubeVersion)
	} else {
		s, err = connect(ctx, req)
	}
	if err != nil {
		return nil, err
	}
	if s.client != nil {
		cluster = s.facts(ctx)
		opts.Ask = cluster.Ask
		opts.Lookup = s.target(ctx, req.Release).Lookup
		opts.Server = req.Config.Host
	} else {
		cluster.Catalog = lifecycle.Serving(cluster.Catalog)
	}
	opts.Catalog = cluster.Catalog
	opts.Secrets = &s.secrets
	opts.Progress = s.progress
	repo, err := repository.Read(ctx, opts)
	if err != nil {
		return s.finish(nil, err)
	}
	defer repo.Close()
	cluster.Ask = repo.Ask
	s.progress(model.Event{Message: "checking " + model.Count(len(repo.Pairs), "unit"), Waiting: true, Passing: true})
	p := merge.Check(merge.Input{Cluster: cluster, Allow: req.Allow, Pairs: repo.Pairs, Present: repo.Present, Findings: repo.Findings})
	for _, step := range p.Steps() {
		changes := step.(plan.ByOthers)
		for i := range changes {
			changes[i].Opaque = repo.Opaque(changes[i].Before) || changes[i].Opaque
		}
	}
	return s.finish(s.show(p, pass.Input{Cluster: cluster}), context.Cause(ctx))
}
