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

// rivalry compares the claims on one object.
type rivalry struct{ *state }

// check finds the objects that a changing unit and another would both write.
func (r rivalry) check() {
	had := map[*unit]map[model.ObjectID]bool{}
	isNew := func(c claim) bool {
		if had[c.unit] == nil {
			had[c.unit] = map[model.ObjectID]bool{}
			for _, o := range c.before().Objects {
				had[c.unit][o.ID] = true
			}
		}
		live := r.live[c.ID].Value
		return !had[c.unit][c.ID] && (r.offline || live == nil || !c.holds(live))
	}
	for _, u := range r.changing() {
		for i, w := range u.Writes {
			own := claim{u, w}
			claims := r.claims[w.ID]
			at := slices.IndexFunc(claims, func(other claim) bool { return other.unit != u && r.clash(own, other) })
			if w.Hook || at < 0 || !named(w.ID) {
				continue
			}
			switch other := claims[at]; {
			case isNew(other) && (!isNew(own) || slices.Index(r.units, u) < slices.Index(r.units, other.unit)): // it is the other's finding
			case isNew(own) || w.Shared && u.objects[i].Change.Differs && r.agreed(other):
				u.Add(check.ClaimedTwice.Block(w.ID, claimedTwice(own, other), "leave it to one of the two, or {option}.", check.ClaimedTwice.Allow()))
			case u.objects[i].Writes() && !r.alike(own, other):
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

func (r rivalry) clash(a, b claim) bool {
	if a.When != deployer.Always || b.When != deployer.Always {
		return false
	}
	return !a.Shared && !b.Shared || !r.alike(a, b)
}

// alike compares the specs of CRDs, and all of any other object.
func (r rivalry) alike(a, b claim) bool {
	if !model.Is(a.ID, model.CRD) {
		return reflect.DeepEqual(a.Body.Object, b.Body.Object)
	}
	_, one, _ := crdchange.Fit(a.Object, r.Catalog.Minor())
	_, other, _ := crdchange.Fit(b.Object, r.Catalog.Minor())
	return one != nil && other != nil && crd.SameSpec(one, other)
}

// agreed reports whether a copy of a CRD is the one that the cluster has, so that a different one is news.
func (r rivalry) agreed(c claim) bool {
	live := c
	live.Body = r.live[c.ID].Value
	return !c.Same || r.alike(c, live)
}
