package merge

import (
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/refit-k8s/refit/internal/deciding/deployer"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/history"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/pass"
)

// state is the units and the cluster that they meet. Each job of a Check is a type that has it, and the results of the jobs that it builds on.
type state struct {
	Input
	offline bool
	units   []*unit
	staying map[model.ObjectID]*unit
	// present has the units of Present, in order.
	present []*deployer.Unit
	live    facts.Objects
	// claims has, for each object, the known units that write it.
	claims map[model.ObjectID][]claim
}

func newState(in Input) *state {
	s := &state{Input: in, offline: in.Ask == nil, staying: map[model.ObjectID]*unit{}, live: facts.Objects{}, claims: map[model.ObjectID][]claim{}}
	s.present = slices.SortedFunc(maps.Values(in.Present), func(a, b *deployer.Unit) int { return model.CompareIDs(a.ID, b.ID) })
	for _, pair := range in.Pairs {
		u := &unit{Pair: pair}
		s.units = append(s.units, u)
		s.staying[pair.After.ID] = u
	}
	return s
}

func (s *state) where(keep func(*unit) bool) []*unit {
	return slices.DeleteFunc(slices.Clone(s.units), func(u *unit) bool { return !keep(u) })
}

// changing are the units that may differ from the present state.
func (s *state) changing() []*unit {
	return s.where(func(u *unit) bool { return u.deploys() && !u.Same })
}

func (s *state) anyUnread() bool {
	return slices.ContainsFunc(s.changing(), func(u *unit) bool { return !u.known })
}

// atOnce is how many units are fetched, rendered or checked at a time.
const atOnce = 8

func each(units []*unit, work func(*unit)) {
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
func load(units []*unit) {
	each(units, func(u *unit) {
		u.tried = true
		u.known = u.After.Have().Err == nil
		u.before()
	})
}

// begin gives a unit a report of its own.
func (s *state) begin(u *unit) {
	source := &model.Rendered{}
	if u.known && !u.Same {
		source = new(u.After.Have().Rendered)
		source.Findings = nil // they count only if the unit turns out to change
	}
	u.stuck = sets.New[model.ObjectID]()
	u.Env = pass.Begin(pass.Input{Cluster: s.Cluster, State: history.Read(&model.History{}, nil), Source: source})
}

// deploy asks each known unit's deployer.
func (s *state) deploy() {
	for _, u := range s.where(func(u *unit) bool { return u.known }) {
		before := u.Before
		if u.Same {
			before = u.After
		}
		u.Deployment = deployer.Of(u.After).Deploy(before, u.After, s.live)
		for _, write := range u.Writes {
			if !write.Hook {
				s.claims[write.ID] = append(s.claims[write.ID], claim{u, write})
			}
		}
	}
	for _, u := range s.changing() {
		u.objects = model.Map(u.Writes, func(w deployer.Write) outline.Object { return s.see(u, w) })
	}
}

// read adds to the live objects those that some contents have, and the namespaces of those.
func (s *state) read(contents ...*deployer.Content) {
	versions := map[model.ObjectID]string{}
	for _, content := range contents {
		for _, o := range content.All() {
			if o.Body != nil && s.Catalog.Serves(o.Body.GroupVersionKind()) {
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
		_, asked := s.live[id]
		return asked || !named(id)
	})
	maps.Copy(s.live, s.Ask.Read(versions))
}
