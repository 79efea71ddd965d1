package differential_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
)

// turn is a step that all tools have taken.
type turn struct {
	step
	// earlier are the steps before it.
	earlier []step
	refit   outcome
	// helms are those that have not failed so far.
	helms []outcome
}

// play compares refit's own verbs with each Helm up to its first failure. newest are Helm 4's outcomes.
func (l *lab) play(t *testing.T, s sequence, newest []outcome, sum *tally) {
	sum.begin()
	helms := make([][]outcome, len(s.steps))
	for _, outcomes := range [][]outcome{l.reference(t, helm3, s), newest[:min(len(newest), len(s.steps))]} {
		for i, o := range outcomes {
			if o.Failed {
				sum.add(string(o.Tool) + " failed")
				t.Logf("%s failed at step %d: %s", o.Tool, i+1, o.Stderr[strings.LastIndex(o.Stderr, "\n")+1:])
				break
			}
			helms[i] = append(helms[i], o)
		}
	}
	p := l.newPlayer(t, refit, s.seed)
	for i, step := range s.steps {
		if len(helms[i]) == 0 {
			return
		}
		if !s.settle(t, turn{step: step, earlier: s.steps[:i], refit: p.take(t, step), helms: helms[i]}, allowances, sum) {
			return
		}
	}
}

// settle judges a turn, and reports whether the sequence can go on.
func (s sequence) settle(t *testing.T, now turn, allowed []allowance, sum *tally) bool {
	t.Helper()
	sum.add(compared)
	problems, parted := judge(now, allowed, sum)
	if n := len(now.earlier) + 1; len(problems) > 0 {
		t.Fatalf("refit differs from Helm after step %d; repeat it with REFIT_SEED=%d REFIT_SEQUENCES=1\n%s\n%s\nrefit said:\n%s\n%s said:\n%s",
			n, s.seed, s.describe(n), strings.Join(problems[:min(len(problems), 8)], "\n"), now.refit.Stderr, now.helms[0].Tool, now.helms[0].Stderr)
	}
	if parted {
		sum.add("sequences ended by an allowed difference")
	}
	return !parted
}

// difference is a path at which refit has what no Helm has. Where refit's
// exit code is another, its object is empty.
type difference struct {
	object, path string
}

// judge returns the differences that nothing allows. parted says that an
// allowed one has left refit where the rest of the sequence would not compare.
func judge(t turn, allowances []allowance, sum *tally) (problems []string, parted bool) {
	used := map[string]bool{}
	for _, d := range t.differences() {
		i := slices.IndexFunc(allowances, func(a allowance) bool { return a.covers(t, d) })
		if i < 0 {
			problems = append(problems, t.show(d))
			continue
		}
		used[allowances[i].row], parted = true, parted || !allowances[i].harmless
	}
	for row := range used {
		sum.add("allowed: " + row)
	}
	return problems, parted
}

func (t turn) differences() []difference {
	if t.refit.Code != t.helms[0].Code {
		return []difference{{}}
	}
	found := map[difference]bool{}
	for _, p := range append([]outcome{t.refit}, t.helms...) {
		for name, obj := range p.After.Objects {
			ours := t.refit.After.Objects[name]
			// Fields are compared only with those Helms that agree on the object's existence.
			peers := slices.DeleteFunc(slices.Clone(t.helms), func(h outcome) bool { return h.After.Objects[name][""] != ours[""] })
			if len(peers) == 0 {
				found[difference{name, ""}] = true
				continue
			}
			for path := range obj {
				if !slices.ContainsFunc(peers, func(h outcome) bool { return h.After.Objects[name][path] == ours[path] }) {
					found[difference{name, path}] = true
				}
			}
		}
	}
	return slices.SortedFunc(maps.Keys(found), func(a, b difference) int {
		return cmp.Or(cmp.Compare(a.object, b.object), cmp.Compare(a.path, b.path))
	})
}

func (t turn) show(d difference) string {
	if d.object == "" {
		return fmt.Sprintf("refit exits with %d, and %s with %d:\n%s", t.refit.Code, t.helms[0].Tool, t.helms[0].Code, t.refit.Stdout)
	}
	text := "at " + d.object + " " + d.path
	for _, p := range append([]outcome{t.refit}, t.helms...) {
		text += fmt.Sprintf("\n  %s: %s", p.Tool, cmp.Or(p.After.Objects[d.object][d.path], "absent"))
	}
	return text
}

const compared = "commands compared"

// tally counts what the sequences came to.
type tally struct {
	mutex  sync.Mutex
	begun  int
	counts map[string]int
}

func (t *tally) begin() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.begun++
}

func (t *tally) add(what string) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.counts == nil {
		t.counts = map[string]int{}
	}
	t.counts[what]++
}

func (t *tally) String() string {
	text := fmt.Sprintf("%d sequences", t.begun)
	for _, what := range slices.Sorted(maps.Keys(t.counts)) {
		text += fmt.Sprintf("\n%6d %s", t.counts[what], what)
	}
	return text
}
