package flux

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// TestChanges runs REFIT_CHANGES seeds from REFIT_SEED on.
func TestChanges(t *testing.T) {
	number := func(variable, standard string) uint64 {
		n, err := strconv.ParseUint(cmp.Or(os.Getenv(variable), standard), 10, 64)
		check(t, err)
		return n
	}
	for i := range number("REFIT_CHANGES", "8") {
		seed := number("REFIT_SEED", "1") + i
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			play(t, seed)
		})
	}
}

func play(t *testing.T, seed uint64) {
	s := draw(seed)
	t.Logf("REFIT_SEED=%d REFIT_CHANGES=1\n%s", seed, s)
	w := newWorld(t, fmt.Sprint("c", seed))
	defer w.clear()
	w.edit(s.traits)
	w.bootstrap()
	data := w.use()
	vanishing := func() bool { return w.vanishing(data) }
	if len(s.lateTraits) > 0 {
		w.edit(s.lateTraits)
		w.commit()
		w.merge(vanishing)
	}

	w.change(s)
	w.commit()
	o := outcome{harmed: map[id]string{}}
	o.blockers, o.warnings = findings(t, w.dir, s.user)
	running := w.workloads()
	o.units = w.merge(vanishing)
	o.left = leftRunning(running, w.workloads())
	for _, d := range data {
		if harm := w.harm(d); harm != "" {
			o.harmed[idOf(d.Unstructured)] = harm
			o.data = append(o.data, d)
		}
	}
	t.Log(o)
	for _, disagreement := range o.disagreements(s.racy()) {
		t.Error(disagreement)
	}
	figures.add(o, t.Failed())
}

// outcome is what refit foresaw, and what Flux did.
type outcome struct {
	blockers, warnings []finding
	units              units
	data               []datum // those that were harmed
	harmed             map[id]string
	left               []id // workloads that run on beside their successors
}

// stuck returns the units that the change has left so.
func (o outcome) stuck() (names []string) {
	for name, u := range o.units {
		if o.units.stuck(name) && u.GetName() != oldTrouble {
			names = append(names, name)
		}
	}
	return names
}

func (f finding) covers(d datum) bool {
	return slices.ContainsFunc(d.holders(), func(holder id) bool { return f.Object == holder || slices.Contains(f.Affected, holder) })
}

// explains reports whether a blocker foresees that a unit sticks. It names the unit, or the object on which
// that fails, or the deleted CRD or Namespace that it then misses.
func (o outcome) explains(f finding, name string) bool {
	message := o.units[name].ready().Message
	failsOn := func(object id) bool {
		return strings.HasPrefix(message, object.Kind+"/"+object.Namespace+"/"+object.Name+" ")
	}
	if f.Unit == name || slices.ContainsFunc(f.Affected, failsOn) {
		return true
	}
	_, group, _ := strings.Cut(f.Object.Name, ".")
	missed, holds := map[string]string{"CustomResourceDefinition": group, "Namespace": f.Object.Name}[f.Object.Kind]
	return holds && slices.ContainsFunc(o.data, f.covers) && strings.Contains(message, missed)
}

func (o outcome) disagreements(racy bool) (all []string) {
	for _, d := range o.data {
		if !slices.ContainsFunc(o.blockers, func(f finding) bool { return f.covers(d) }) {
			all = append(all, fmt.Sprintf("not foreseen: %s was %s", idOf(d.Unstructured), o.harmed[idOf(d.Unstructured)]))
		}
	}
	for _, name := range o.stuck() {
		if !slices.ContainsFunc(o.blockers, func(f finding) bool { return o.explains(f, name) }) {
			all = append(all, "not foreseen: "+name+" is stuck")
		}
	}
	for _, f := range o.blockers {
		if !o.cameTrue(f) && !racy && !o.units.heldUp(f.Unit) {
			all = append(all, "a false blocker: "+f.String())
		}
		if f.File == "" {
			all = append(all, "a blocker without a file: "+f.String())
		}
	}
	return append(all, o.workloadDisagreements()...)
}

func (o outcome) cameTrue(f finding) bool {
	return slices.ContainsFunc(o.stuck(), func(name string) bool { return o.explains(f, name) }) || slices.ContainsFunc(o.data, f.covers)
}

func (o outcome) String() string {
	var lines []string
	for _, f := range o.blockers {
		lines = append(lines, "blocker: "+f.String())
	}
	for object, harm := range o.harmed {
		lines = append(lines, harm+": "+object.String())
	}
	for _, workload := range o.left {
		lines = append(lines, "left running: "+workload.String())
	}
	for _, name := range o.stuck() {
		lines = append(lines, fmt.Sprintf("stuck: %s: %.400s", name, o.units[name].ready().Message))
	}
	slices.Sort(lines)
	return cmp.Or(strings.Join(lines, "\n"), "no blocker, no harm, and nothing is stuck")
}

// tally counts changes.
type tally struct {
	sync.Mutex
	all, harmful, stuck, left, blocked, unproven, failed int
}

var figures tally

func (n *tally) add(o outcome, failed bool) {
	n.Lock()
	defer n.Unlock()
	for count, holds := range map[*int]bool{
		&n.all: true, &n.harmful: len(o.data) > 0, &n.stuck: len(o.stuck()) > 0, &n.left: len(o.left) > 0,
		&n.blocked: len(o.blockers) > 0, &n.failed: failed, &n.unproven: !failed && slices.ContainsFunc(o.blockers, func(f finding) bool { return !o.cameTrue(f) }),
	} {
		if holds {
			*count++
		}
	}
}

func (n *tally) String() string {
	return fmt.Sprintf("Of %d changes, %d harmed data, %d left a unit stuck and %d left a workload running. refit blocked %d, and disagreed with Flux on %d. In %d a race or another stuck unit left a blocker unproven.",
		n.all, n.harmful, n.stuck, n.left, n.blocked, n.failed, n.unproven)
}
