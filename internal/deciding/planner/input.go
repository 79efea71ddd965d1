package planner

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/history"
	"github.com/refit-k8s/refit/internal/deciding/loss"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/owner"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/review"
)

// Scope selects a part of the source.
type Scope int

// What is left out is neither applied nor pruned.
const (
	Whole Scope = iota
	OnlyCRDs
	SkipCRDs
)

// Options are the user's choices.
type Options struct {
	Scope           Scope
	Purge           bool // in an Uninstall, delete the CRDs too
	NoHooks         bool
	Wait            bool
	WaitForJobs     bool
	CreateNamespace bool
	NoBackup        bool
	BackupToFile    bool // also in a command that would keep it in the cluster
	HistoryMax      int  // 0 keeps all
	Allow           check.Allowances
	Labels          map[string]string          // added to the record's; "null" removes one
	Description     string                     // of the revision, once it is deployed or uninstalled
	KeepHistory     bool                       // in an Uninstall
	Cascade         metav1.DeletionPropagation // in an Uninstall; empty for the background
	AssumeComing    bool                       // a missing namespace or custom kind only warns; the plan must not run

	WaitForResources bool
}

// Input is what a plan starts from.
type Input struct {
	facts.Cluster
	Options
	history.State
	Source *model.Rendered
	// AsDeployed is the source as it renders for the deployed revision's number, or nil.
	AsDeployed *model.Rendered
}

// own are the records that tell which objects are the command's.
func (in Input) own() *owner.Facts { return &owner.Facts{Own: in.Both()} }

func (in Input) outOfScope(o model.Object) bool {
	return in.Scope != Whole && o.AmongCRDs() != (in.Scope == OnlyCRDs)
}

// groups are the API groups of the CRDs that the release has or had.
func (in Input) groups() (groups []string) {
	ids := model.IDs(in.Source.Objects)
	for _, r := range in.History.Current {
		ids = append(ids, r.CRDs()...)
	}
	for _, id := range ids {
		if _, group, _ := strings.Cut(id.Name, "."); model.Is(id, model.CRD) && !slices.Contains(groups, group) {
			groups = append(groups, group)
		}
	}
	return groups
}

// env is what every pass gets: the input, which none changes, and the report, which each only adds to.
type env struct {
	*Input
	*review.Report
	known func() loss.Known
}

func begin(in Input) env {
	e := env{&in, &review.Report{Allow: in.Allow}, sync.OnceValue(func() loss.Known { return knownCopies(in) })}
	e.Add(in.Source.Findings...)
	return e
}

// command concludes the plan that some passes make. On a server that is too old, their dry runs would only add noise.
func command(in Input, action string, passes func(env) *plan.Plan) *plan.Plan {
	e, p := begin(in), &plan.Plan{}
	if !tooOld(e) {
		p = passes(e)
		p.Known = e.known()
	}
	return e.Conclude(describe(e, action, p), in.Cluster)
}

// describe fills in what a plan takes from its input.
func describe(e env, action string, p *plan.Plan) *plan.Plan {
	p.Action, p.Release, p.Namespace = action, e.Release.Name, e.Release.Namespace
	p.Revision, p.Catalog, p.Groups = cmp.Or(p.Record, e.Latest).Revision(), cmp.Or(p.Catalog, e.Catalog), e.groups()
	if chart := e.Source.Chart; chart != nil {
		p.Chart, p.ChartVersion, p.AppVersion = chart.Metadata.Name, chart.Metadata.Version, chart.Metadata.AppVersion
	}
	for _, o := range e.Source.Objects {
		if model.Is(o.ID, model.CRD) {
			p.CRDs = append(p.CRDs, o.ID.Name)
		}
	}
	return p
}

func applyAction(in Input) string {
	switch {
	case in.Moving():
		return "move"
	case in.Install && (in.Scope != OnlyCRDs || in.Deployed == nil):
		return "install"
	}
	return "upgrade"
}
