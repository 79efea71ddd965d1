package merge

import (
	"slices"

	"github.com/refit-k8s/refit/internal/deciding/deployer"
	"github.com/refit-k8s/refit/internal/deciding/hidden"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// deletion is an object that a unit deletes.
type deletion struct {
	deployer.Deletion
	by *unit
	// taker, unless it is nil, writes the object again. It may be by.
	taker *unit
	// followed says that what it takes along is among the deletions.
	followed bool
}

// deletions are those of all the units.
type deletions struct {
	*state
	order graph
	// all are in the order in which they were found, and byID has the first for each object.
	all  []*deletion
	byID map[model.ObjectID]*deletion
}

// newDeletions starts with what the deployers prune.
func newDeletions(s *state, order graph) *deletions {
	ds := &deletions{state: s, order: order, byID: map[model.ObjectID]*deletion{}}
	for _, u := range s.changing() {
		for _, d := range u.Deletions {
			ds.delete(u, d)
		}
	}
	ds.follow()
	return ds
}

// delete notes a deletion, unless another unit is sure to take the object in time.
func (ds *deletions) delete(by *unit, d deployer.Deletion) {
	found := &deletion{Deletion: d, by: by}
	for _, c := range ds.claims[d.ID] {
		if c.When != deployer.Never && (found.taker == nil || c.unit != by) {
			found.taker = c.unit
		}
	}
	earlier := ds.byID[d.ID]
	switch {
	case earlier != nil && (d.IfAsked || !earlier.IfAsked):
	case d.Yields && found.taker != nil && ds.order.needs(by, found.taker):
	case by.known && slices.ContainsFunc(by.Writes, func(w deployer.Write) bool { return mayBe(w.ID, d.ID) }):
	default:
		ds.byID[d.ID] = found
		ds.all = append(slices.DeleteFunc(ds.all, func(other *deletion) bool { return other == earlier }), found)
	}
}

// mayBe reports whether an identity that depends on hidden values can be another.
func mayBe(pattern, id model.ObjectID) bool {
	return pattern.GroupKind() == id.GroupKind() && hidden.In(model.Path(pattern)) && hidden.Matches(model.Path(pattern), model.Path(id))
}

// gone reports whether an object is deleted for good.
func (ds *deletions) gone(id model.ObjectID) bool {
	d := ds.byID[id]
	return d != nil && d.taker == nil && !d.IfAsked
}

// follow adds what a deployer deletes when a unit's own object goes, however deep that leads.
func (ds *deletions) follow() {
	for _, u := range ds.changing() {
		for _, d := range u.forced {
			ds.delete(u, d)
		}
		u.forced = nil
	}
	for {
		var removed []*unit
		for _, d := range slices.Clone(ds.all) {
			if !d.followed {
				d.followed = true
				removed = append(removed, ds.removedBy(d)...)
			}
		}
		if len(removed) == 0 {
			return
		}
		each(removed, func(u *unit) { u.before() })
		ds.read(model.Map(removed, (*unit).before)...)
		for _, u := range removed {
			for _, d := range deployer.Of(u.Before).Remove(u.Before, ds.live) {
				d.IfAsked = d.IfAsked || u.cause.IfAsked
				ds.delete(u, d)
			}
		}
	}
}

// removedBy adds the units that go with an object: the one that it is, or those that it is the namespace of.
func (ds *deletions) removedBy(d *deletion) (removed []*unit) {
	present := []*deployer.Unit{ds.Present[d.ID]}
	if model.Is(d.ID, model.Namespace) {
		present = slices.DeleteFunc(slices.Clone(ds.present), func(u *deployer.Unit) bool { return u.ID.Namespace != d.ID.Name || ds.byID[u.ID] != nil })
	}
	for _, before := range present {
		if before == nil || before.Skipped != "" || slices.ContainsFunc(ds.units, func(u *unit) bool { return u.After == nil && u.Before == before }) {
			continue
		}
		u := &unit{Pair: deployer.Pair{Before: before}, cause: d}
		u.Action = deployer.Removes
		ds.begin(u)
		ds.units = append(ds.units, u)
		removed = append(removed, u)
	}
	return removed
}
