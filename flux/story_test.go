package flux

import (
	"math/rand/v2"
	"slices"
	"strings"
)

// story is what a seed draws.
type story struct {
	traits, lateTraits, changes []edit
	user                        string
	// ranged says that a new chart is asked for by a range of versions.
	ranged bool
}

// draw goes through the risky changes in turn with three seeds of four, and gives the fourth only harmless ones.
func draw(seed uint64) story {
	random := rand.New(rand.NewPCG(seed, 0))
	some := func(all []edit) []edit {
		return slices.DeleteFunc(slices.Clone(all), func(e edit) bool { return random.Float64() >= e.chance })
	}
	s := story{traits: some(traits), lateTraits: some(lateTraits), user: reader, ranged: random.IntN(4) == 0}
	if random.IntN(4) == 0 {
		s.user = noSecrets
	}
	extras := random.IntN(3)
	switch {
	case seed%20 == 0:
		s.changes = []edit{alone[seed/20%uint64(len(alone))]}
		return s
	case seed%4 == 0:
		extras++
	default:
		s.changes = []edit{risky[(seed-seed/4-1)%uint64(len(risky))]}
	}
	for _, i := range random.Perm(len(harmless))[:extras] {
		s.changes = slices.Insert(s.changes, 0, harmless[i])
	}
	return s
}

func (s story) racy() bool {
	return slices.ContainsFunc(s.changes, func(e edit) bool { return e.racy })
}

func (s story) String() string {
	names := func(edits []edit) (all []string) {
		for _, e := range edits {
			all = append(all, e.name)
		}
		return all
	}
	return "given: " + strings.Join(names(slices.Concat(s.traits, s.lateTraits)), "; ") + "\nchange: " + strings.Join(names(s.changes), "; ") + "\nchecked by: " + s.user
}
