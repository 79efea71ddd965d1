package merge

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/deployer"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// graph is the order in which the units are deployed.
type graph struct{ *state }

func orderOf(u *deployer.Unit) deployer.Order { return deployer.Of(u).Order(u) }

// awaited returns the units that one is not deployed before: those that it needs, however indirectly.
func (g graph) awaited(u *deployer.Unit) sets.Set[model.ObjectID] {
	all := sets.New[model.ObjectID]()
	for queue := orderOf(u).Needs; len(queue) > 0; queue = queue[1:] {
		if next := g.staying[queue[0]]; next != nil && !all.Has(queue[0]) {
			queue = append(queue, orderOf(next.After).Needs...)
		}
		all.Insert(queue[0])
	}
	return all
}

func (g graph) needs(u, other *unit) bool {
	return u.After != nil && g.awaited(u.After).Has(other.id())
}

// follows reports whether a unit is deployed after another, by its own settings or by those of the units above it.
func (g graph) follows(u, other *deployer.Unit) bool {
	for late := u; late != nil; late = late.Parent {
		awaited := g.awaited(late)
		for early := other; early != nil; early = early.Parent {
			siblings := late.Parent != nil && early.Parent != nil && late.Parent.ID == early.Parent.ID
			if awaited.Has(early.ID) || siblings && orderOf(early).Wave < orderOf(late).Wave {
				return true
			}
		}
	}
	return u.Parent.Within(other)
}

// checkAwaits is for an object that only the CRD from another unit makes acceptable.
func (g graph) checkAwaits(u *unit, w deployer.Write, d definition) {
	need := fmt.Sprintf("It needs the CRD that %s brings", d.id())
	holdsBack := u.AllOrNothing || !w.AwaitsKind && !g.Catalog.Serves(w.Body.GroupVersionKind())
	switch below := d.After.Within(u.After); {
	case g.follows(u.After, d.After):
	case below && holdsBack || g.awaited(d.After).Has(u.id()):
		u.stick(check.DependsOn.Block(w.ID, fmt.Sprintf("%s, which is deployed only once %s has succeeded.", need, u.id()),
			"move the object to a unit that comes after that one, or merge it later. If it works all the same, {option}.", check.DependsOn.Allow()))
	case !below:
		u.Add(check.DependsOn.Warn(w.ID, need+", and nothing orders the two, so the first attempt may fail.", orderingFix(u.After, d.After)))
	}
}

// orderingFix looks for the nearest two units of one kind, since no deployer orders others.
func orderingFix(u, other *deployer.Unit) string {
	for late := u; late != nil && !other.Within(late); late = late.Parent {
		for early := other; early != nil && !u.Within(early); early = early.Parent {
			if after := orderOf(late).After; after != nil && late.ID.Group == early.ID.Group {
				return after(early) + "."
			}
		}
	}
	return "put the two into Kustomizations of their own, and order those with dependsOn."
}

// check finds the dependencies that the change adds and that can never be met.
func (g graph) check() {
	for _, u := range g.changing() {
		var old []model.ObjectID
		if u.Before != nil {
			old = orderOf(u.Before).Needs
		}
		for _, id := range orderOf(u.After).Needs {
			other := g.staying[id]
			switch {
			case slices.Contains(old, id) && !model.Is(id, model.Release):
			case other != nil && (other == u || g.needs(other, u)):
				u.Add(check.Final(check.DependsOn.Block(u.id(), fmt.Sprintf("It and %s depend on each other, so neither is ever deployed.", id), "take one of the dependencies out.")))
			case other == nil && g.Present[id] == nil && !g.anyUnread() && !model.Is(id, model.Release):
				u.Add(check.DependsOn.Block(u.id(), fmt.Sprintf("It depends on %s, which does not exist, so it is never deployed.", id),
					"correct the name or the namespace. If that comes from elsewhere, {option}.", check.DependsOn.Allow()))
			}
		}
	}
}
