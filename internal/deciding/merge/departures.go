package merge

import (
	"slices"

	"github.com/refit-k8s/refit/internal/deciding/deployer"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// departures are the objects that leave a unit, whether or not anything deletes them.
type departures struct{ *state }

// find gives each changing unit its former objects.
func (ds departures) find() {
	for _, u := range ds.changing() {
		if !u.known {
			continue
		}
		had := u.before()
		if len(had.Objects) == 0 {
			if old := ds.predecessor(u); old != nil {
				had = old.Have()
				ds.read(had)
			}
		}
		for _, o := range had.Objects {
			if live := ds.live[o.ID].Value; live != nil && len(ds.claims[o.ID]) == 0 {
				u.former = append(u.former, live)
			}
		}
	}
}

// predecessor returns the unit of the same kind and name that the change takes out of another namespace, or nil.
func (ds departures) predecessor(u *unit) *deployer.Unit {
	for _, old := range ds.present {
		namesake := old.ID.GroupKind() == u.id().GroupKind() && old.ID.Name == u.id().Name
		if namesake && ds.staying[old.ID] == nil && old.Skipped == "" && (ds.offline || ds.dropped(old.ID)) {
			return old
		}
	}
	return nil
}

// dropped reports whether a changing unit has had an object. A cluster also has the units of other repositories.
func (ds departures) dropped(id model.ObjectID) bool {
	return slices.ContainsFunc(ds.changing(), func(u *unit) bool { return slices.Contains(model.IDs(u.before().Objects), id) })
}
