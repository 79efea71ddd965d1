// Package merge answers what is lost, what gets stuck and what changes if a pull request is merged. It takes what each
// unit's deployer would write and delete, and puts all of that together through the checks that refit's own plans have.
package merge

import (
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/deployer"
	"github.com/refit-k8s/refit/internal/deciding/dryrun"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// Input is a repository after a change, and the state that it meets.
type Input struct {
	// Cluster has no Ask if the present state is another checkout.
	facts.Cluster
	Allow check.Allowances
	// Pairs has each unit that the repository will have, parents first.
	Pairs []deployer.Pair
	// Present are the units that there are now.
	Present map[model.ObjectID]*deployer.Unit
	// Findings are the reader's, about no one unit.
	Findings []model.Finding
}

// Check returns a plan that never runs.
func Check(in Input) *plan.Plan {
	s := newState(in)
	gatherer{s}.gather()
	s.Ask = dryrun.Locally(s.Ask, s.Catalog)
	for _, u := range s.units {
		s.begin(u)
	}
	s.deploy()
	order := graph{s}
	deleted := newDeletions(s, order)
	crds := newDefinitions(s, order, deleted)
	each(s.changing(), trial{s, crds}.tryWrites)
	deleted.follow()
	crds.assess()
	rivalry{s}.check()
	losses{s, deleted}.check()
	order.check()
	needs{s, deleted, crds}.check()
	departures{s}.find()
	return conclusion{s, deleted, crds}.plan()
}
