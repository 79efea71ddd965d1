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

// delete notes a deletion, unless another unit is sure to take the object in time.
func (m *merge) delete(by *unit, d deployer.Deletion) {
	found := &deletion{Deletion: d, by: by}
	for _, c := range m.claims[d.ID] {
		if c.When != deployer.Never && (found.taker == nil || c.unit != by) {
			found.taker = c.unit
		}
	}
	earlier := m.deleted[d.ID]
	switch {
	case earlier != nil && (d.IfAsked || !earlier.IfAsked):
	case d.Yields && found.taker != nil && m.needs(by, found.taker):
	case by.known && slices.ContainsFunc(by.Writes, func(w deployer.Write) bool { return mayBe(w.ID, d.ID) }):
	default:
		m.deleted[d.ID] = found
		m.deletions = append(slices.DeleteFunc(m.deletions, func(other *deletion) bool { return other == earlier }), found)
	}
}

// mayBe reports whether an identity that depends on hidden values can be another.
func mayBe(pattern, id model.ObjectID) bool {
	return pattern.GroupKind() == id.GroupKind() && hidden.In(model.Path(pattern)) && hidden.Matches(model.Path(pattern), model.Path(id))
}

// gone reports whether an object is deleted for good.
func (m *merge) gone(id model.ObjectID) bool {
	d := m.deleted[id]
	return d != nil && d.taker == nil && !d.IfAsked
}

// followDeletions adds what a deployer deletes when a unit's own object goes, however deep that leads.
func (m *merge) followDeletions() {
	for _, u := range m.changing() {
		for _, d := range u.forced {
			m.delete(u, d)
		}
		u.forced = nil
	}
	for {
		var removed []*unit
		for _, d := range slices.Clone(m.deletions) {
			if !d.followed {
				d.followed = true
				removed = append(removed, m.removedBy(d)...)
			}
		}
		if len(removed) == 0 {
			return
		}
		m.each(removed, func(u *unit) { u.before() })
		m.read(model.Map(removed, (*unit).before)...)
		for _, u := range removed {
			for _, d := range deployer.Of(u.Before).Remove(u.Before, m.live) {
				d.IfAsked = d.IfAsked || u.cause.IfAsked
				m.delete(u, d)
			}
		}
	}
}

// removedBy adds the units that go with an object: the one that it is, or those that it is the namespace of.
func (m *merge) removedBy(d *deletion) (removed []*unit) {
	present := []*deployer.Unit{m.Present[d.ID]}
	if model.Is(d.ID, model.Namespace) {
		present = slices.DeleteFunc(sortedUnits(m.Present), func(u *deployer.Unit) bool { return u.ID.Namespace != d.ID.Name || m.deleted[u.ID] != nil })
	}
	for _, before := range present {
		if before == nil || before.Skipped != "" || slices.ContainsFunc(m.units, func(u *unit) bool { return u.After == nil && u.Before == before }) {
			continue
		}
		u := &unit{Pair: deployer.Pair{Before: before}, cause: d}
		u.Action = deployer.Removes
		m.begin(u)
		m.units = append(m.units, u)
		removed = append(removed, u)
	}
	return removed
}
