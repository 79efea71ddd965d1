package dryrunoracle_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// tally counts trials by the server's answer.
type tally struct{ accepted, refused, missed int }

func (n *tally) add(tr trial) {
	switch {
	case tr.missed():
		n.missed++
	case tr.real.Err() != nil:
		n.refused++
	default:
		n.accepted++
	}
}

// TestVersionEdits tries each edit as a create, as an update, and taken back. Here nothing may be missed.
func TestVersionEdits(t *testing.T) {
	var count tally
	for _, s := range samples(t) {
		t.Run(s.kind(), func(t *testing.T) {
			agree := func(what string, e edit, old, next *unstructured.Unstructured) {
				if old != nil && old.GetName() != next.GetName() {
					return
				}
				tr := try(t, serverSide, old, next)
				count.add(tr)
				switch why := tr.disagreement(); {
				case why != "":
					t.Errorf("%s %.200v: %s%v", what, fmt.Sprint(e), why, tr)
				case tr.missed() || (tr.real.Value.CreateErr == nil) != (tr.local.Value.CreateErr == nil):
					t.Errorf("%s %.200v: a missed refusal; to create it, %v%v", what, fmt.Sprint(e), tr.real.Value.CreateErr, tr)
				case old != nil && tr.real.Err() == nil && tr.offline(old) != nil:
					t.Errorf("%s %.200v: a false refusal without the cluster: %v", what, fmt.Sprint(e), tr.offline(old))
				}
			}
			name := newName()
			if !serverSide.install(t, s.with(name)) {
				t.Fatal("the server refuses the sample")
			}
			for _, e := range append(s.Edits, nil) {
				other := newName()
				agree("creating", e, nil, s.with(other, e))
				agree("making", e, s.with(name), s.with(name, e))
				if edited := s.with(other, e); serverSide.install(t, edited) {
					agree("repeating", e, edited, edited)
					agree("taking back", e, edited, s.with(other))
				}
			}
		})
	}
	t.Logf("%+v", count)
}

// TestGenerated draws the installer, several edits, and slips that no rule was written for, which alone may be missed.
func TestGenerated(t *testing.T) {
	all := samples(t)
	var count tally
	for i := range setting(t, "REFIT_CHANGES", 300) {
		seed := setting(t, "REFIT_SEED", 1) + i
		random := rand.New(rand.NewPCG(seed, 0))
		s := drawSample(random, all)
		draw := func(most int) (edits []edit) {
			for range random.IntN(most + 1) {
				edits = append(edits, s.Edits[random.IntN(len(s.Edits))])
			}
			return edits
		}
		name, how, before := newName(), installer(random.IntN(int(installers))), draw(2)
		if !how.install(t, s.with(name, before...)) {
			if before = nil; !how.install(t, s.with(name)) {
				t.Fatalf("seed %d: the server refuses the sample", seed)
			}
		}
		after := append(draw(1), before[:random.IntN(len(before)+1)]...)
		slipped := random.IntN(2) == 0
		if slipped {
			after = append(after, slip(random, s.with(name, after...).Object))
		}
		old, next := s.with(name, before...), s.with(name, after...)
		if model.IDOf(old) != model.IDOf(next) {
			continue
		}
		tr := try(t, how, old, next)
		count.add(tr)
		story := fmt.Sprintf("REFIT_SEED=%d: %s of installer %d from %.300v to %.300v", seed, s.kind(), how, fmt.Sprint(before), fmt.Sprint(after))
		switch why := tr.disagreement(); {
		case why != "":
			t.Errorf("%s: %s%v", story, why, tr)
		case tr.missed() && !slipped:
			t.Errorf("%s: a missed refusal%v", story, tr)
		case tr.missed():
			t.Logf("%s: missed%v", story, tr)
		}
	}
	if t.Logf("%+v", count); count.missed*10 > count.refused+10 {
		t.Error("more than a tenth of the refusals were missed")
	}
}

// drawSample favours the kinds with more edits.
func drawSample(random *rand.Rand, all []sample) sample {
	var weighted []sample
	for _, s := range all {
		for range s.Edits {
			weighted = append(weighted, s)
		}
	}
	return weighted[random.IntN(len(weighted))]
}

func setting(t *testing.T, variable string, standard int) uint64 {
	n, err := strconv.ParseUint(cmp.Or(os.Getenv(variable), strconv.Itoa(standard)), 10, 64)
	check(t, err)
	return n
}
