package pass

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	helm "helm.sh/helm/v4/pkg/release/v1"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/crdchange"
	"github.com/refit-k8s/refit/internal/deciding/loss"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/review"
)

// Env is what every pass gets: the input, which none changes, and the report, which each only adds to.
type Env struct {
	*Input
	*review.Report
	Known func() loss.Known
}

// Begin starts the report with what rendering has found.
func Begin(in Input) Env {
	e := Env{&in, &review.Report{Allow: in.Allow}, sync.OnceValue(func() loss.Known { return knownCopies(in) })}
	e.Add(in.Source.Findings...)
	return e
}

// Command concludes the plan that some passes make. On a server that is too old, their dry runs would only add noise.
func Command(in Input, action string, passes func(Env) *plan.Plan) *plan.Plan {
	e := Begin(in)
	p := &plan.Plan{}
	if !TooOld(e) {
		p = passes(e)
		p.Known = e.Known()
	}
	return e.Conclude(Describe(e, action, p), in.Cluster)
}

// Describe fills in what a plan takes from its input.
func Describe(e Env, action string, p *plan.Plan) *plan.Plan {
	p.Action = action
	p.Release = e.Release.Name
	p.Namespace = e.Release.Namespace
	p.Revision = cmp.Or(p.Record, e.Latest).Revision()
	p.Catalog = cmp.Or(p.Catalog, e.Catalog)
	p.Groups = e.Groups()
	if chart := e.Source.Chart; chart != nil {
		p.Chart = chart.Metadata.Name
		p.ChartVersion = chart.Metadata.Version
		p.AppVersion = chart.Metadata.AppVersion
		if old := e.Previous; old != nil && old.Chart.Name() == p.Chart && old.Chart.Metadata.Version != p.ChartVersion {
			p.InstalledVersion = old.Chart.Metadata.Version
		}
	}
	for _, o := range e.Source.Objects {
		if model.Is(o.ID, model.CRD) {
			p.CRDs = append(p.CRDs, o.ID.Name)
		}
	}
	return p
}

const oldestMinor = 22

var Whole model.ObjectID // the subject of a finding about the release itself

// TooOld reports the blocker for a server that refit does not support.
func TooOld(e Env) bool {
	minor := e.Catalog.Minor()
	return minor > 0 && minor < oldestMinor && e.Stands(check.ServerVersion.Block(Whole,
		fmt.Sprintf("The cluster runs %s, and refit needs Kubernetes 1.%d or later.", e.Catalog.Server.GitVersion, oldestMinor),
		"`refit export crds --kube-version` writes CRDs that kubectl can apply to it."))
}

// knownCopies collects the objects and hooks of the source, and of the revisions whose objects may exist.
func knownCopies(in Input) loss.Known {
	known := loss.Known{}
	add := func(objects []model.Object, hooks []model.Hook, namespace string, fleeting bool) {
		for _, o := range objects {
			known[o.ID] = append(known[o.ID], loss.Copy{Body: o.Body, Fleeting: fleeting})
		}
		for _, h := range hooks {
			id := in.Catalog.Place(h.ID, namespace)
			known[id] = append(known[id], loss.Copy{Body: h.Body, Fleeting: fleeting})
		}
	}
	add(in.Source.Objects, in.Source.Hooks, in.History.Release.Namespace, false)
	for _, h := range in.Both() {
		for _, r := range h.Current {
			specs := slices.DeleteFunc(slices.Clone(r.Hooks), func(hook *helm.Hook) bool { return hook.Kind == model.CRD.Kind })
			hooks, _ := manifest.StoredHooks(specs) // what is damaged gives nothing back
			add(r.Objects, hooks, r.Namespace, h == in.From || in.HistoryMax == 1)
		}
	}
	return known
}

// Assessor returns the one for the command's CRDs.
func (e Env) Assessor() crdchange.Assessor {
	return crdchange.Assessor{Cluster: e.Cluster, Report: e.Report, Release: e.Release}
}

// Locks come in one order, so that two moves cannot wait for each other.
func Locks(e Env) (all []plan.Lock) {
	for _, h := range e.Both() {
		if h.Release.Name != "" {
			all = append(all, plan.Lock{Release: h.Stored(), Heads: h.Heads})
		}
	}
	slices.SortFunc(all, func(a, b plan.Lock) int { return model.CompareReleases(a.Release, b.Release) })
	return all
}
