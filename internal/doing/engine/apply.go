package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	helmengine "helm.sh/helm/v4/pkg/engine"
	"helm.sh/helm/v4/pkg/release/common"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/planner"
	"github.com/refit-k8s/refit/internal/doing/cluster"
	"github.com/refit-k8s/refit/internal/doing/source"
)

// Expectation is what the user says about the release's existence.
type Expectation int

// These are Helm's upgrade --install, install and upgrade.
const (
	Either Expectation = iota
	Absent
	Present
	AbsentOrFailed // install --replace
)

// Deployment is what Apply needs beyond a Request.
type Deployment struct {
	Source source.Spec
	Reuse  source.Reuse
	From   model.ReleaseID // zero unless a release moves
	Expect Expectation
	// Reviewed, unless it is nil, is the plan whose changes the run must make.
	Reviewed *model.Result
}

// Apply installs, upgrades or moves a release.
func Apply(ctx context.Context, req Request, d Deployment) (*model.Result, error) {
	if err := validate(req.Release); err != nil {
		return nil, err
	}
	if req.Prepare && (d.From != model.ReleaseID{} || req.Scope == planner.OnlyCRDs) {
		return nil, errors.New("prepare takes neither --from nor --only-crds; use `refit apply`")
	}
	if d.From != (model.ReleaseID{}) {
		if err := validate(d.From); err != nil {
			return nil, fmt.Errorf("--from: %w", err)
		}
		if d.From == req.Release {
			return nil, errors.New("--from names the release itself")
		}
		if req.Scope == planner.OnlyCRDs {
			return nil, errors.New("--from moves a whole release, and cannot go with --only-crds; use --take-ownership to take only the CRDs")
		}
		if d.Reuse == source.ReuseIfNone {
			d.Reuse = source.ResetThenReuse
		}
	}
	s, src, err := open(ctx, req, d.Source)
	if err != nil {
		return nil, err
	}
	s.digests = s.DryRun || d.Reviewed != nil
	return s.execute(ctx, func(ctx context.Context) (*planned, error) {
		p, target, err := s.planApply(ctx, src, d)
		if err != nil || !s.digests || p.Status == model.Blocked { // a blocked plan's changes are not all known
			return p, err
		}
		p.Hidden, err = s.digestHidden(ctx, p, d.Reviewed, func() (*model.Rendered, error) {
			if !src.IsChart() {
				return p.in.Source, nil
			}
			return src.Render(ctx, target)
		})
		if err == nil && d.Reviewed != nil {
			s.holdTo(p, d.Reviewed)
		}
		return p, err
	})
}

// open loads the source while it connects.
func open(ctx context.Context, req Request, spec source.Spec) (*session, *source.Source, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var s *session
	var connectErr error
	var group sync.WaitGroup
	group.Go(func() { s, connectErr = connect(ctx, req) })
	src, err := source.Load(spec)
	if err != nil {
		cancel()
	}
	group.Wait()
	return s, src, cmp.Or(err, connectErr)
}

// planApply also returns what the plan's source was rendered for.
func (s *session) planApply(ctx context.Context, src *source.Source, d Deployment) (*planned, source.Target, error) {
	history, from, err := s.histories(ctx, d)
	if err != nil {
		return nil, source.Target{}, err
	}
	target := s.target(ctx, history.Release)
	target.Previous, target.Reuse = cmp.Or(history.Deployed(), from.Base(), history.Base()), d.Reuse
	var asDeployed *model.Rendered
	command := func(in planner.Input) *plan.Plan {
		if in.AsDeployed = asDeployed; s.Prepare {
			return planner.Prepare(in)
		}
		return planner.Apply(in)
	}

	// A template can tell one revision from the next, so whether anything
	// changes is asked of the source as it renders for the deployed revision.
	var first *planned
	if deployed := history.Deployed(); deployed != nil && deployed == history.Latest() && !s.Prepare && mayEqual(deployed, src) && (s.Scope == planner.OnlyCRDs || !history.Fresh()) {
		target.Revision, target.Install = deployed.Version, deployed.WasInstall()
		// A chart may refuse to render as an install twice; the next render tells.
		if rendered, err := src.Render(ctx, target); err == nil {
			asDeployed = rendered
			if first, err = s.plan(ctx, history, from, rendered, command); err != nil || first.Record == nil || !src.IsChart() {
				return first, target, err
			}
		}
	}
	target.Revision, target.Install = history.Next(), history.Fresh()
	rendered, err := src.Render(ctx, target)
	if err != nil {
		s.learnStored(history, from) // the error may quote a value that was reused
		return nil, target, err
	}
	if first != nil && sameRender(first.in.Source, rendered) {
		return first, target, nil
	}
	p, err := s.plan(ctx, history, from, rendered, command)
	return p, target, err
}

func (s *session) target(ctx context.Context, id model.ReleaseID) source.Target {
	return source.Target{
		Release: id, Revision: 1, Install: true, Catalog: s.client.Catalog, SkipCRDs: s.Scope == planner.SkipCRDs,
		Lookup: func(catalog *model.Catalog) helmengine.ClientProvider {
			return cluster.Lookup{Context: ctx, Client: s.client, Catalog: catalog, Seen: s.secrets.Learn}
		},
	}
}

// histories reads the release and the one that moves into it, or nil for that.
func (s *session) histories(ctx context.Context, d Deployment) (history, from *model.History, err error) {
	if history, err = s.store.History(ctx, s.Release); err != nil {
		return nil, nil, err
	}
	if !history.Living() {
		history.Release = s.Release // wherever an uninstalled one had its objects
	}
	if d.From.Name != "" {
		if from, err = s.store.History(ctx, d.From); err != nil {
			return nil, nil, err
		}
		if !from.Living() && !history.Living() {
			return nil, nil, fmt.Errorf("--from: %w", notFound(d.From))
		}
		if !from.Living() {
			from = nil // the move is over
		} else if from.Release == history.Release {
			return nil, nil, fmt.Errorf("--from names the release itself, whose records are in namespace %s", from.StorageNamespace)
		}
	}
	failed := history.Living() && history.Latest().Info.Status == common.StatusFailed
	switch {
	case (d.Expect == Absent || d.Expect == AbsentOrFailed && !failed) && !history.Fresh() && from == nil:
		return nil, nil, fmt.Errorf("cannot reuse a name that is still in use: release %s exists; use `refit apply` or `refit upgrade`", s.Release)
	case d.Expect == Present && !history.Living() && from == nil:
		return nil, nil, fmt.Errorf("%w; use `refit apply` or pass --install", notFound(s.Release))
	}
	return history, from, nil
}

// mayEqual reports whether the source can still be the deployed one.
func mayEqual(deployed *model.Record, src *source.Source) bool {
	a, b := deployed.Chart.Metadata, src.Metadata()
	return a.Name == b.Name && a.Version == b.Version
}

func sameRender(a, b *model.Rendered) bool {
	x, _ := json.Marshal(a.Values) // values that do not encode fail when they are stored
	y, _ := json.Marshal(b.Values)
	return a.Notes == b.Notes && string(x) == string(y) &&
		slices.EqualFunc(a.Objects, b.Objects, func(a, b model.Object) bool { return a.Text == b.Text }) &&
		slices.EqualFunc(a.Hooks, b.Hooks, func(a, b model.Hook) bool { return a.Text == b.Text })
}
