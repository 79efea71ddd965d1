// Package deciding tests whole plans. Each file of testdata holds a rule, a command and
// the facts that it finds, as given_test.go describes them, and what must and
// must never be in the plan.
package deciding

import (
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/checks"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m) }

func eachFixture(t *testing.T, test func(t *testing.T, fixture *txtar.Archive, g given)) {
	for _, file := range must(filepath.Glob("testdata/*.txtar")) {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			fixture := must(txtar.ParseFile(file))
			test(t, fixture, parse(fixture.Files[0].Data))
		})
	}
}

func TestPlans(t *testing.T) {
	eachFixture(t, func(t *testing.T, fixture *txtar.Archive, g given) {
		p := g.plan(g.input())
		want := string(fixture.Files[1].Data)
		if len(fixture.Comment) == 0 {
			t.Error("the first line must state the rule")
		}
		if faults := unmet(want, lines(p)); faults != nil {
			t.Errorf("%s%s\n\nThe plan:\n%s", fixture.Comment, strings.Join(faults, "\n"), describe(p))
		}
	})
}

// With no answer to any question, a command that would have written blocks.
func TestNothingIsWrittenUnasked(t *testing.T) {
	eachFixture(t, func(t *testing.T, _ *txtar.Archive, g given) {
		g.Allow = nil
		if g.Command == "restore" || g.Command == "check offline" {
			return // the one fails, and the other has no cluster
		}
		in := g.input()
		in.Ask = func(...facts.Question) {}
		p := g.plan(in)
		if p.Status != model.Blocked && slices.ContainsFunc(p.Changes, func(c model.Change) bool { return !model.Is(c.Object, model.Release) }) {
			t.Error(describe(p))
		}
	})
}

func TestPlanningLeavesItsInputAlone(t *testing.T) {
	eachFixture(t, func(t *testing.T, _ *txtar.Archive, g given) {
		in := g.input()
		fresh := g.input()
		g.plan(in)
		for _, source := range []*model.Rendered{in.Source, fresh.Source} {
			source.Random, source.Ignored = nil, nil // functions are never equal
		}
		if !reflect.DeepEqual([]any{in.Source, in.History, in.From}, []any{fresh.Source, fresh.History, fresh.From}) {
			t.Error("a pass has changed the source or a record")
		}
	})
}

// A blocker says what to do, and any --allow that it names lifts it, and no other risk or object.
func TestBlockersCanBeFollowed(t *testing.T) {
	type risk struct {
		check, name string
		object      model.ObjectID
	}
	riskOf := func(f model.Finding) risk { return risk{f.Check, f.Risk, f.Object} }
	eachFixture(t, func(t *testing.T, _ *txtar.Archive, g given) {
		for _, f := range g.plan(g.input()).Findings {
			if f.Severity == model.Blocker && f.Fix == "" {
				t.Errorf("%s %s has no fix", f.Check, f.Object)
			}
			for _, option := range f.Remedy.Options {
				if option.Name != "allow" || f.Severity != model.Blocker {
					continue
				}
				if !strings.Contains(option.Value, "=") {
					t.Errorf("%s %s names %s, which lifts all of its kind", f.Check, f.Object, option.Flag())
				}
				alone := must(checks.Allow([]string{option.Value}))
				allowing := g
				allowing.Allow = append(slices.Clone(g.Allow), option.Value)
				for _, left := range allowing.plan(allowing.input()).Findings {
					if left.Severity == model.Blocker && riskOf(left) == riskOf(f) && option.Value != check.Unsaved.AllowFor(f.Object).Value {
						t.Errorf("%s does not lift %s %s", option.Flag(), f.Check, f.Object)
					}
					if left.Allowed && alone.Lifts(left) && (left.Object != f.Object || left.Risk != f.Risk) {
						t.Errorf("%s also lifts %s %s %s", option.Flag(), left.Check, left.Object, left.Risk)
					}
				}
			}
		}
	})
}
