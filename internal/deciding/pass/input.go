// Package pass has what every pass of a plan gets: the command's input, the way to ask for facts, and the report.
package pass

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/history"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/owner"
	"github.com/refit-k8s/refit/internal/deciding/ready"
)

// Scope selects a part of the source.
type Scope int

// What is left out is neither applied nor pruned.
const (
	Everything Scope = iota
	OnlyCRDs
	SkipCRDs
	SkipCRDsFolder // as Helm's --skip-crds: templated ones are in scope
)

// SkipsFolder reports whether the CRDs of crds/ are left out.
func (s Scope) SkipsFolder() bool { return s == SkipCRDs || s == SkipCRDsFolder }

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

	// AsHelm keeps the contract of Helm's verbs: its revisions, its history and its rollback after a failure.
	AsHelm bool
	// Strategy is what Wait asks of the release's objects.
	Strategy ready.Strategy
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

// Own are the records that tell which objects are the command's.
func (in Input) Own() *owner.Facts { return &owner.Facts{Own: in.Both()} }

func (in Input) OutOfScope(o model.Object) bool {
	if in.Scope == SkipCRDsFolder {
		return o.OutsideManifest
	}
	return in.Scope != Everything && o.AmongCRDs() != (in.Scope == OnlyCRDs)
}

// Groups are the API groups of the CRDs that the release has or had.
func (in Input) Groups() (groups []string) {
	ids := model.IDs(in.Source.Objects)
	for _, r := range in.History.Current {
		ids = append(ids, r.CRDs()...)
	}
	for _, id := range ids {
		if group := model.GroupOf(id.Name); model.Is(id, model.CRD) && !slices.Contains(groups, group) {
			groups = append(groups, group)
		}
	}
	return groups
}
