package merge

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/crdchange"
	"github.com/refit-k8s/refit/internal/deciding/deployer"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// claim is a unit's wish to write an object.
type claim struct {
	*unit
	deployer.Write
}

// checkClaims finds the objects that a changing unit and another would both write.
func (m *merge) checkClaims() {
	had := map[*unit]map[model.ObjectID]bool{}
	isNew := func(c claim) bool {
		if had[c.unit] == nil {
			had[c.unit] = map[model.ObjectID]bool{}
			for _, o := range c.before().Objects {
				had[c.unit][o.ID] = true
			}
		}
		live := m.live[c.ID].Value
		return !had[c.unit][c.ID] && (m.offline || live == nil || !c.holds(live))
	}
	for _, u := range m.changing() {
		for i, w := range u.Writes {
			own := claim{u, w}
			claims := m.claims[w.ID]
			at := slices.IndexFunc(claims, func(other claim) bool { return other.unit != u && m.clash(own, other) })
			if w.Hook || at < 0 || !named(w.ID) {
				continue
			}
			switch other := claims[at]; {
			case isNew(other) && (!isNew(own) || slices.Index(m.units, u) < slices.Index(m.units, other.unit)): // it is the other's finding
			case isNew(own) || w.Shared && u.objects[i].Change.Differs && m.agreed(other):
				u.Add(check.ClaimedTwice.Block(w.ID, claimedTwice(own, other), "leave it to one of the two, or {option}.", check.ClaimedTwice.Allow()))
			case u.objects[i].Writes() && !m.alike(own, other):
				u.Add(check.ClaimedTwice.Warn(w.ID, claimedTwice(own, other), "leave it to one of the two."))
			}
		}
	}
}

func claimedTwice(own, other claim) string {
	if own.Shared || other.Shared {
		return fmt.Sprintf("%s and %s would both write it, and their copies differ.", own.id(), other.id())
	}
	return fmt.Sprintf("%s and %s both have it. Each overwrites the other's copy, and removing either deletes it.", own.id(), other.id())
}

func (m *merge) clash(a, b claim) bool {
	if a.When != deployer.Always || b.When != deployer.Always {
		return false
	}
	return !a.Shared && !b.Shared || !m.alike(a, b)
}

// alike compares the specs of CRDs, and all of any other object.
func (m *merge) alike(a, b claim) bool {
	if !model.Is(a.ID, model.CRD) {
		return reflect.DeepEqual(a.Body.Object, b.Body.Object)
	}
	_, one, _ := crdchange.Fit(a.Object, m.Catalog.Minor())
	_, other, _ := crdchange.Fit(b.Object, m.Catalog.Minor())
	return one != nil && other != nil && crd.SameSpec(one, other)
}

// agreed reports whether a copy of a CRD is the one that the cluster has, so that a different one is news.
func (m *merge) agreed(c claim) bool {
	live := c
	live.Body = m.live[c.ID].Value
	return !c.Same || m.alike(c, live)
}
