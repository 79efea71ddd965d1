package differential_test

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sync/errgroup"
)

// turn is a step that all players have taken.
type turn struct {
	step
	// earlier are the steps before it.
	earlier []step
	refit   *player
	// helms are those that have not failed so far.
	helms []*player
}

func (l *lab) play(t *testing.T, s sequence, sum *tally) {
	dir := t.TempDir()
	var players []*player
	for _, name := range []tool{refit, helm3, helm4} {
		p := &player{lab: l, tool: name, namespace: fmt.Sprintf("seed-%d-%s", s.seed, name), dir: dir}
		if err := p.prepare(t.Context()); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() {
			if err := p.clear(context.WithoutCancel(t.Context())); err != nil {
				t.Log("clearing up:", err)
			}
		})
		players = append(players, p)
	}
	for i, step := range s.steps {
		if err := writeChart(dir, step.chart); err != nil {
			t.Fatal(err)
		}
		var group errgroup.Group
		for _, p := range players {
			group.Go(func() error { return p.take(t.Context(), step) })
		}
		if err := group.Wait(); err != nil {
			t.Fatal(err)
		}
		// A Helm that has failed is in no state to compare with, now or later.
		players = slices.DeleteFunc(players, func(p *player) bool {
			if p.tool == refit || p.failure == nil {
				return false
			}
			sum.add(string(p.tool) + " failed")
			t.Logf("%s failed at step %d: %s", p.tool, i+1, p.output[strings.LastIndex(p.output, "\n")+1:])
			return true
		})
		if len(players) == 1 {
			return
		}
		sum.add(compared)
		problems, parted := judge(turn{step: step, earlier: s.steps[:i], refit: players[0], helms: players[1:]}, sum)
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
	if t.refit.failure != nil {
		return []difference{{}}
	}
	found := map[difference]bool{}
	for _, p := range append([]*player{t.refit}, t.helms...) {
		for name, obj := range p.after.objects {
			ours := t.refit.after.objects[name]
			// Fields are compared only with those Helms that agree on the object's existence.
			peers := slices.DeleteFunc(slices.Clone(t.helms), func(h *player) bool { return h.after.objects[name][""] != ours[""] })
			if len(peers) == 0 {
				found[difference{name, ""}] = true
				continue
			}
			for path := range obj {
				if !slices.ContainsFunc(peers, func(h *player) bool { return h.after.objects[name][path] == ours[path] }) {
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
		return fmt.Sprintf("refit failed (%v) where %s did not:\n%s", t.refit.failure, t.helms[0].tool, t.refit.output)
	}
	text := "at " + d.object + " " + d.path
	for _, p := range append([]*player{t.refit}, t.helms...) {
		text += fmt.Sprintf("\n  %s: %s", p.tool, cmp.Or(p.after.objects[d.object][d.path], "absent"))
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
