package stops

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

func TestCandidates(t *testing.T) {
	published := strings.Fields("v2.0.0 v1.10.1 v1.2.0 v1.2.5 v1.10.0 v1.9.0 v3.0.0-rc.1 latest v1.1.0")
	for _, c := range []struct{ installed, last, want string }{
		{"v1.2.0", "", "v1.2.5 v1.9.0 v1.10.1 v2.0.0"},
		{"1.2.5", "v1.10.0", "v1.9.0 v1.10.0"},
		{"v2.0.0", "", ""},
		{"v2.0.0", "v1.9.0", ""},
		{"v1.10.1", "v3.0.0-rc.1", "v2.0.0 v3.0.0-rc.1"},
		{"main", "", ""},
	} {
		if got := strings.Join(Candidates(published, c.installed, c.last), " "); got != c.want {
			t.Errorf("from %s to %q: got %q", c.installed, c.last, got)
		}
	}
}

func numbered(n int) (versions []string) {
	for i := range n {
		versions = append(versions, strconv.Itoa(i+1))
	}
	return versions
}

// between has a Try go by the numbers of the last stop and of the version.
func between(try func(from, to int) Leg) Try {
	return func(via []string, to string) Leg {
		a, _ := strconv.Atoi(append([]string{"0"}, via...)[len(via)])
		b, _ := strconv.Atoi(to)
		return try(a, b)
	}
}

func blockedBy(c check.Check, message any) Leg {
	return Leg{Blockers: []model.Finding{c.Block(model.ObjectID{}, fmt.Sprint(message), "")}}
}

// Versions 1 to 100, of which an upgrade spans at most so many, and none reaches the wall.
func TestFind(t *testing.T) {
	for _, c := range []struct {
		span, wall, mostTries int
		want                  string
	}{
		{100, 101, 1, "[100] "},
		{40, 101, 21, "[40 80 100] "},
		{100, 38, 16, "[37] 38"},
		{100, 1, 8, "[] 1"},
		{30, 50, 27, "[30 49] 50"},
	} {
		tried := map[[2]int]bool{}
		way := Find(numbered(100), between(func(from, to int) Leg {
			tried[[2]int{from, to}] = true
			if to-from > c.span || to >= c.wall {
				return blockedBy(check.VersionGap, to)
			}
			return Leg{}
		}))
		if got := fmt.Sprint(way.Stops, " ", way.Next); got != c.want || len(tried) > c.mostTries || way.Next != "" && way.Blockers[0].Message != way.Next {
			t.Errorf("%+v: got %q and %v in %d tries", c, got, way.Blockers, len(tried))
		}
	}
}

func TestWhereAWayStops(t *testing.T) {
	for rule, c := range map[string]struct {
		try  func(from, to int) Leg
		want string
	}{
		"at the version that serves both": {func(from, to int) Leg { return Leg{OneWay: from < 4 && to > 4} }, "[4 9] [] map[] "},
		"on both sides, if none does":     {func(from, to int) Leg { return Leg{OneWay: from < 5 && to > 4} }, "[4 5 9] [5] map[] "},
		"not for a migration":             {func(int, int) Leg { return Leg{Migrate: []string{"widgets"}} }, "[9] [] map[9:[widgets]] "},
		"for good before what only the cluster shows": {func(from, to int) Leg {
			if from == 0 && to > 4 {
				return blockedBy(check.EmptyClaims, to)
			}
			return Leg{}
		}, "[4] [] map[] 5"},
	} {
		way := Find(numbered(9), between(c.try))
		if got := fmt.Sprint(way.Stops, " ", way.OneWay, " ", way.Migrate, " ", way.Next); got != c.want {
			t.Errorf("%s: got %q", rule, got)
		}
	}
}

func TestLegOf(t *testing.T) {
	const name = "widgets.a.test"
	dropping := func(storage string, oneWay bool) *plan.Plan {
		return &plan.Plan{OneWay: oneWay, Commit: plan.Do("", plan.Migrate{CRD: name, From: storage, To: "v2", Dropped: []string{"v1"}})}
	}
	finding := func(c check.Check) *plan.Plan {
		return &plan.Plan{Result: model.Result{Findings: blockedBy(c, "").Blockers}}
	}
	for rule, c := range map[string]struct {
		plan           *plan.Plan
		deployer, want string
	}{
		"refit migrates":                       {dropping("v2", false), "", "[] false []"},
		"Flux needs that done":                 {dropping("v2", false), "Flux", "[] false [widgets.a.test]"},
		"which cannot leave the storage":       {dropping("v1", false), "Flux", "[stored-version] false []"},
		"objects make it one-way":              {dropping("v1", true), "", "[] true []"},
		"what may not be read is not safe":     {finding(check.Forbidden), "", "[forbidden] false []"},
		"who deploys it is no version's fault": {finding(check.GitOpsManaged), "Flux", "[] false []"},
	} {
		leg := LegOf(c.plan, c.deployer)
		if got := fmt.Sprint(model.Map(leg.Blockers, func(f model.Finding) string { return f.Check }), leg.OneWay, leg.Migrate); got != c.want {
			t.Errorf("%s: got %q", rule, got)
		}
	}
}

func TestAdviceLeads(t *testing.T) {
	own := model.ObjectID{Group: "a.test", Kind: "Widget", Name: "own"}
	findings := []model.Finding{
		check.ObjectInvalid.Block(model.ObjectID{}, "", "correct them."), check.Forbidden.Block(model.ObjectID{}, "", "get the permission."),
		check.ObjectInvalid.Block(own, "", "correct it."), check.FieldInUse.Warn(model.ObjectID{}, "", "look."),
	}
	needsFour := func(from, to int) bool { return from < 4 && to > 4 }
	gap := between(func(from, to int) Leg {
		if needsFour(from, to) {
			return blockedBy(check.ObjectInvalid, to)
		}
		return Leg{}
	})
	got := Advise(findings, numbered(9), gap)
	if fixes := model.Map(got, func(f model.Finding) string { return f.Fix }); !strings.Contains(fixes[0], "--version 4") ||
		!slices.Equal(fixes[1:], []string{"", "get the permission.", "correct it.", "look."}) || strings.Contains(got[0].Message, "too") {
		t.Errorf("%+v", got)
	}
	hindered := func(c check.Check) Try {
		return func(via []string, to string) Leg {
			leg := gap(via, to)
			if len(via) == 0 && to <= "4" {
				leg = blockedBy(c, to)
			}
			return leg
		}
	}
	if got := Advise(findings, numbered(9), hindered(check.Rejected)); !strings.Contains(got[0].Message, "to 4 is blocked too, by rejected") {
		t.Errorf("a stop with a blocker of its own gets %+v", got[0])
	}
	if got := Advise(findings, numbered(9), hindered(check.Unread)); len(got) != len(findings) {
		t.Errorf("a stop that cannot be read gets %+v", got[0])
	}
	oneWay := between(func(from, to int) Leg { return Leg{OneWay: needsFour(from, to)} })
	if got := Advise(nil, numbered(9), oneWay); len(got) != 1 || got[0].Severity != model.Warning || !strings.Contains(got[0].Fix, "--version 4") {
		t.Errorf("a one-way upgrade gets %+v", got)
	}
	if got := Advise(nil, []string{"3", "5"}, oneWay); got != nil {
		t.Errorf("one that no stop avoids gets %+v", got)
	}
}
