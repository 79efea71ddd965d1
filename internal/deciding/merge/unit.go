package merge

import (
	"cmp"
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/crdchange"
	"github.com/refit-k8s/refit/internal/deciding/deployer"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/pass"
)

// unit is one that stays or goes, with what is known of it so far.
type unit struct {
	deployer.Pair // with no After for one that goes
	pass.Env
	// Deployment is zero until the unit is known.
	deployer.Deployment
	// tried says that its content was asked for, and known that it could be read.
	tried, known bool
	// objects go with the Writes, one for one, in a unit that may change.
	objects outline.Objects
	// cause is the deletion by which it goes, or nil.
	cause *deletion
	// forced are the objects that it deletes in order to write them, until they are among the deletions.
	forced []deployer.Deletion
	// former are the live objects that it, or the unit whose place it takes, no longer has.
	former    []*unstructured.Unstructured
	validator *crdchange.Validator
	// stuck are the objects that the server would refuse.
	stuck sets.Set[model.ObjectID]
}

// deploys is false for a unit that goes, and for one that is not for the cluster in hand.
func (u *unit) deploys() bool { return u.After != nil && u.After.Skipped == "" }

// before is what a unit has now.
func (u *unit) before() *deployer.Content {
	if u.Same {
		return u.After.Have()
	}
	return u.Before.Have()
}

// self is the unit as it will be or, if it goes, as it was.
func (u *unit) self() *deployer.Unit { return cmp.Or(u.After, u.Before) }

func (u *unit) id() model.ObjectID { return u.self().ID }

// changes reports whether a unit writes or deletes anything, its hooks aside, or gets another chart.
func (u *unit) changes() bool {
	for i, o := range u.objects {
		if o.Writes() && !u.Writes[i].Hook {
			return true
		}
	}
	return len(u.Deletions) > 0 || u.known && version(u.before()) != version(u.After.Have())
}

// version leaves out what Flux appends to a chart's.
func version(content *deployer.Content) string {
	version, _, _ := strings.Cut(content.ChartVersion, "+")
	return version
}

func (u *unit) concerned() bool {
	return u.After == nil || !u.Same && u.deploys() && (!u.known || u.changes() || check.Blocked(u.Findings()))
}

// spareRandom takes the keys that the deployer does not overwrite out of those that the chart makes at random.
func (u *unit) spareRandom() {
	all := u.Source.Random
	if all == nil {
		return
	}
	u.Source.Random = func() map[model.ObjectID]map[string]string {
		random := all()
		for _, w := range u.Writes {
			if w.Spares != nil {
				maps.DeleteFunc(random[w.ID], func(key, _ string) bool { return w.Spares(key) })
			}
		}
		return random
	}
}
