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

func (l *lab) play(t *testing.T, s sequence, sum *tally) {
	helms := make([][]outcome, len(s.steps))
	for _, name := range []tool{helm3, helm4} {
		for i, o := range l.reference(t, name, s) {
			if o.Failed {
				sum.add(string(name) + " failed")
				t.Logf("%s failed at step %d: %s", name, i+1, o.Output[strings.LastIndex(o.Output, "\n")+1:])
			} else {
				helms[i] = append(helms[i], o)
			}
		}
	}
	p := l.newPlayer(t, refit, s.seed)
	for i, step := range s.steps {
		if len(helms[i]) == 0 {
			return
		}
		sum.add(compared)
		problems, parted := judge(turn{step: step, earlier: s.steps[:i], refit: p.take(t, step), helms: helms[i]}, sum)
		if len(problems) > 0 {
			t.Fatalf("refit differs from Helm after step %d; repeat it with REFIT_SEED=%d REFIT_SEQUENCES=1\n%s\n%s",
				i+1, s.seed, s.describe(i+1), strings.Join(problems[:min(len(problems), 8)], "\n"))
		}
		if parted {
			sum.add("sequences ended by an allowed difference")
			return
		}
	}
}

// difference is a path at which refit has what no Helm has. Where refit's
// command failed, its object is empty.
type difference struct {
	object, path string
}

// judge returns the differences that nothing allows. parted says that an
// allowed one has left refit where the rest of the sequence would not compare.
func judge(t turn, sum *tally) (problems []string, parted bool) {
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
	if t.refit.Failed {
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
		return fmt.Sprintf("refit failed where %s did not:\n%s", t.helms[0].Tool, t.refit.Output)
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
