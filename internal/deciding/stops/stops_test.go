package stops

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/model"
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

// Versions 1 to 100, of which an upgrade spans at most so many, and none reaches the wall.
func TestFind(t *testing.T) {
	var versions []string
	for i := range 100 {
		versions = append(versions, strconv.Itoa(i+1))
	}
	for _, c := range []struct {
		span, wall, mostTries int
		want                  string
	}{
		{100, 101, 1, "[100] "},
		{40, 101, 17, "[40 80 100] "},
		{100, 38, 16, "[37] 38"},
		{100, 1, 8, "[] 1"},
		{30, 50, 24, "[30 49] 50"},
	} {
		tries := 0
		way := Find(versions, func(from, to string) []model.Finding {
			tries++
			a, _ := strconv.Atoi(from)
			if b, _ := strconv.Atoi(to); b-a > c.span || b >= c.wall {
				return []model.Finding{{Message: to}}
			}
			return nil
		})
		if got := fmt.Sprint(way.Stops, " ", way.Next); got != c.want || tries > c.mostTries || way.Next != "" && way.Blockers[0].Message != way.Next {
			t.Errorf("%+v: got %q and %v in %d tries", c, got, way.Blockers, tries)
		}
	}
}

func TestAdviceLeads(t *testing.T) {
	findings := []model.Finding{
		check.ObjectInvalid.Block(model.ObjectID{}, "", "correct them."), check.Forbidden.Block(model.ObjectID{}, "", "get the permission."), check.FieldInUse.Warn(model.ObjectID{}, "", "look."),
	}
	got := model.Map(Advise(findings, []string{"1.0.9", "1.1.3", "1.8.0"}), func(f model.Finding) string { return f.Fix })
	if !strings.Contains(got[0], "--version 1.0.9") || !slices.Equal(got[1:], []string{"", "get the permission.", "look."}) {
		t.Errorf("%q", got)
	}
	if left := Blockers(findings); len(left) != 1 || left[0].Check != check.ObjectInvalid.Name {
		t.Error(left)
	}
}
