// Package merge answers what is lost, what gets stuck and what changes if a pull request is merged. It takes what each
// unit's deployer would write and delete, and puts all of that together through the checks that refit's own plans have.
package merge

import (
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/crdchange"
	"github.com/refit-k8s/refit/internal/deciding/deployer"
	"github.com/refit-k8s/refit/internal/deciding/dryrun"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/history"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/pass"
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
	forced    []deployer.Deletion
	validator *crdchange.Validator
	// stuck are the objects that the server would refuse.
	stuck sets.Set[model.ObjectID]
}

type merge struct {
	Input
	offline bool
	units   []*unit
	staying map[model.ObjectID]*unit
	live    facts.Objects
	// claims has, for each object, the known units that write it.
	claims map[model.ObjectID][]claim
	// next is the catalog after the merge, and crds are the definitions that change on the way there.
	next *model.Catalog
	crds map[schema.GroupKind]definition
	// deletions are in the order in which they were found, and deleted has the first for each object.
	deletions []*deletion
	deleted   map[model.ObjectID]*deletion
}

// Check returns a plan that never runs.
func Check(in Input) *plan.Plan {
	m := &merge{Input: in, offline: in.Ask == nil, staying: map[model.ObjectID]*unit{}, live: facts.Objects{},
		claims: map[model.ObjectID][]claim{}, deleted: map[model.ObjectID]*deletion{}}
	for _, pair := range in.Pairs {
		u := &unit{Pair: pair}
		m.units = append(m.units, u)
		m.staying[pair.After.ID] = u
	}
	m.load(m.changing())
	m.gather()
	m.Ask = dryrun.Locally(m.Ask, m.Catalog)
	for _, u := range m.units {
		m.begin(u)
	}
	m.deploy()
	m.compareCRDs()
	m.each(m.changing(), m.tryWrites)
	m.followDeletions()
	m.assessCRDs()
	m.checkClaims()
	m.checkLosses()
	m.checkOrder()
	m.checkNeeded()
	return m.conclude()
}

func (m *merge) where(keep func(*unit) bool) []*unit {
	return slices.DeleteFunc(slices.Clone(m.units), func(u *unit) bool { return !keep(u) })
}

// deploys is false for a unit that goes, and for one that is not for the cluster in hand.
func (u *unit) deploys() bool { return u.After != nil && u.After.Skipped == "" }

// changing are the units that may differ from the present state.
func (m *merge) changing() []*unit {
	return m.where(func(u *unit) bool { return u.deploys() && !u.Same })
}

// atOnce is how many units are fetched, rendered or checked at a time.
const atOnce = 8

func (m *merge) each(units []*unit, work func(*unit)) {
	var group errgroup.Group
	group.SetLimit(atOnce)
	for _, u := range units {
		group.Go(func() error {
			work(u)
			return nil
		})
	}
	_ = group.Wait() // none fails
}

// load gets the contents of some units.
func (m *merge) load(units []*unit) {
	m.each(units, func(u *unit) {
		u.tried = true
		u.known = u.After.Have().Err == nil
		u.before()
	})
}

// before is what a unit has now.
func (u *unit) before() *deployer.Content {
	if u.Same {
		return u.After.Have()
	}
	return u.Before.Have()
}

// begin gives a unit a report of its own.
func (m *merge) begin(u *unit) {
	source := &model.Rendered{}
	if u.known && !u.Same {
		source = new(u.After.Have().Rendered)
		source.Findings = nil // they count only if the unit turns out to change
	}
	u.stuck = sets.New[model.ObjectID]()
	u.Env = pass.Begin(pass.Input{Cluster: m.Cluster, State: history.Read(&model.History{}, nil), Source: source})
}

// deploy asks each known unit's deployer.
func (m *merge) deploy() {
	for _, u := range m.where(func(u *unit) bool { return u.known }) {
		before := u.Before
		if u.Same {
			before = u.After
		}
		u.Deployment = deployer.Of(u.After).Deploy(before, u.After, m.live)
		for _, write := range u.Writes {
			if !write.Hook {
				m.claims[write.ID] = append(m.claims[write.ID], claim{u, write})
			}
		}
	}
	for _, u := range m.changing() {
		u.objects = model.Map(u.Writes, m.see)
		for _, d := range u.Deletions {
			m.delete(u, d)
		}
	}
	m.followDeletions()
}

// read adds to the live objects those that some contents have, and the namespaces of those.
func (m *merge) read(contents ...*deployer.Content) {
	versions := map[model.ObjectID]string{}
	for _, content := range contents {
		for _, o := range objectsOf(content) {
			if o.Body != nil && m.Catalog.Serves(o.Body.GroupVersionKind()) {
				versions[o.ID] = o.Body.GroupVersionKind().Version
			} else if _, asked := versions[o.ID]; !asked {
				versions[o.ID] = ""
			}
			if o.ID.Namespace != "" {
				versions[model.NamespaceID(o.ID.Namespace)] = ""
			}
		}
	}
	maps.DeleteFunc(versions, func(id model.ObjectID, _ string) bool {
		_, asked := m.live[id]
		return asked || !named(id)
	})
	maps.Copy(m.live, m.Ask.Read(versions))
}

// objectsOf includes the hooks.
func objectsOf(content *deployer.Content) []model.Object {
	return slices.Concat(content.Objects, model.Map(content.Hooks, func(h model.Hook) model.Object { return h.Object }))
}
