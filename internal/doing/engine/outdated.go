package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/Masterminds/semver/v3"
	"golang.org/x/sync/errgroup"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/history"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/stops"
	"github.com/refit-k8s/refit/internal/doing/artifact"
	"github.com/refit-k8s/refit/internal/doing/repository"
	"github.com/refit-k8s/refit/internal/doing/source"
)

// survey is what Outdated's releases share.
type survey struct {
	*session
	// spec has the user's settings and, for one release, perhaps its chart.
	spec   source.Spec
	charts *artifact.Store
	// deployed are the charts that Flux's and Argo CD's objects name.
	deployed map[model.ReleaseID]repository.Deployed
	mu       sync.Mutex
	result   model.Result
}

// releasesAtOnce bounds the memory, since each holds a few charts.
const releasesAtOnce = 4

// Outdated says how far each release can be upgraded. It only reads.
func Outdated(ctx context.Context, req Request, spec source.Spec, allNamespaces bool) (*model.Result, error) {
	if req.Release.Name == "" && spec.Ref+spec.Fetch.RepoURL != "" {
		return nil, errors.New("--chart and --repo are for one release; name it")
	}
	s, err := connect(ctx, req)
	if err != nil {
		return nil, err
	}
	v := &survey{session: s, spec: spec, result: model.Result{Action: "outdated", Status: model.Unchanged, Findings: []model.Finding{}, Changes: []model.Change{}}}
	v.charts, err = artifact.Open(spec)
	if err != nil {
		return nil, err
	}
	defer v.charts.Close()
	s.progress(model.Event{Message: "reading the releases", Waiting: true})
	ids, err := v.releases(ctx, allNamespaces)
	if err != nil {
		return nil, err
	}
	var group errgroup.Group
	group.SetLimit(releasesAtOnce)
	for _, id := range ids {
		group.Go(func() error { return v.add(ctx, id) })
	}
	if err := group.Wait(); err != nil {
		return s.finish(nil, err)
	}
	if req.Release.Name != "" && len(v.result.Releases) == 0 {
		return nil, history.NotFound(req.Release)
	}
	slices.SortFunc(v.result.Releases, func(a, b model.Outlook) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Release, b.Release))
	})
	v.result.Findings = check.Allowances{}.Settle(v.result.Findings)
	return s.finish(&planned{Plan: &plan.Plan{Result: v.result}}, context.Cause(ctx))
}

func (v *survey) releases(ctx context.Context, allNamespaces bool) ([]model.ReleaseID, error) {
	cluster := v.facts(ctx)
	list := &facts.ReleaseList{}
	if !allNamespaces {
		list.Namespace = v.Release.Namespace
	}
	if v.Release.Name != "" && !allNamespaces {
		list.Value = []model.ReleaseID{v.Release}
	} else if err := cluster.Ask.One(list); err != nil {
		return nil, fmt.Errorf("listing the releases: %w", err)
	}
	var err error
	v.deployed, err = repository.DeployedCharts(cluster)
	if err != nil {
		v.result.Findings = append(v.result.Findings, check.Unchecked.Note(model.ObjectID{}, fmt.Sprintf("Not all of Flux's and Argo CD's objects could be read: %v.", err)))
	}
	ids := list.Value
	for id, d := range v.deployed {
		if allNamespaces || v.Release.Name == "" && id.Namespace == v.Release.Namespace {
			ids = append(ids, model.ReleaseID{Namespace: cmp.Or(d.StorageNamespace, id.Namespace), Name: id.Name})
		}
	}
	slices.SortFunc(ids, model.CompareReleases)
	return slices.DeleteFunc(slices.Compact(ids), func(id model.ReleaseID) bool { return v.Release.Name != "" && id.Name != v.Release.Name }), nil
}

// add passes over a release that is uninstalled.
func (v *survey) add(ctx context.Context, id model.ReleaseID) error {
	h, err := v.store.History(ctx, id)
	if err != nil {
		return err
	}
	state := history.Read(h, nil)
	outlook := model.Outlook{Release: id.Name, Namespace: h.Release.Namespace}
	spec := v.spec
	switch argo := v.deployed[h.Release]; {
	case argo.Version != "": // any record is from before Argo CD took the release over
		state = noRelease
		outlook.Chart = argo.Name
		outlook.Installed = argo.Version
		spec = spec.With(argo.Values)
	case state.Previous != nil:
		outlook.Chart = state.Previous.Chart.Name()
		outlook.Installed, _, _ = strings.Cut(state.Previous.Chart.Metadata.Version, "+") // which Flux appends to
	default:
		return nil
	}
	v.progress(model.Event{Message: "checking " + id.String(), Waiting: true})
	if err := v.look(ctx, id, state, spec, &outlook); err != nil {
		outlook.Unknown = err.Error()
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.result.Releases = append(v.result.Releases, outlook)
	if v.deployed[h.Release].ValueFiles && len(outlook.Stops)+len(outlook.Blockers) > 0 {
		v.result.Findings = append(v.result.Findings, check.Unchecked.Note(model.ObjectID{}, fmt.Sprintf("%s was tried without its Application's values files.", h.Release)))
	}
	if outlook.Newest != "" && outlook.Newest != outlook.Installed {
		v.result.Status = model.Planned
	}
	return nil
}

func (v *survey) look(ctx context.Context, id model.ReleaseID, state history.State, spec source.Spec, outlook *model.Outlook) error {
	deployed := v.deployed[model.ReleaseID{Namespace: outlook.Namespace, Name: outlook.Release}]
	chart, err := v.locate(deployed.Published, state.Previous, outlook.Chart)
	if err != nil {
		return err
	}
	if _, err := semver.NewVersion(outlook.Installed); err != nil {
		return fmt.Errorf("%q does not say which version is installed", outlook.Installed)
	}
	outlook.Source = chart.String()
	published, err := v.charts.Versions(ctx, chart)
	if err != nil {
		return err
	}
	versions := stops.Candidates(published, outlook.Installed, "")
	outlook.Newest = outlook.Installed
	if len(versions) == 0 {
		return nil
	}
	outlook.Newest = versions[len(versions)-1]
	j := v.journey(ctx, id, state, Deployment{Source: spec}, origin{v.charts, chart})
	j.deployer = deployed.Tool
	way := stops.Find(versions, j.try)
	outlook.Stops = way.Stops
	outlook.OneWay = way.OneWay
	outlook.Migrate = way.Migrate
	outlook.Blocked = way.Next
	outlook.Blockers = way.Blockers
	return nil
}

// locate asks the user's flags, then the deployer, and then the user's repositories.
func (v *survey) locate(deployed artifact.Published, record *model.Record, name string) (artifact.Published, error) {
	if v.spec.Ref+v.spec.Fetch.RepoURL != "" {
		return artifact.Published{Chart: cmp.Or(v.spec.Ref, name), Repo: v.spec.Fetch.RepoURL, Trusted: true}, nil
	}
	if deployed.Chart != "" {
		return deployed, nil
	}
	if record.Chart.Metadata.Version == model.NoVersion {
		return artifact.Published{}, errors.New("it was made from manifests, which have no versions")
	}
	if chart, found := v.charts.Configured(name, record.Chart.Metadata.Version, record.Chart.Metadata.AppVersion); found {
		return chart, nil
	}
	return artifact.Published{}, errors.New("none of your repositories has this version; run `refit repo update`, add the repository, or pass --chart")
}
