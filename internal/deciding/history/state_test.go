package history

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/release/common"
	helm "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

const (
	deployed   = common.StatusDeployed
	superseded = common.StatusSuperseded
	failed     = common.StatusFailed
	pending    = common.StatusPendingUpgrade
)

func byHelm(revision int, status common.Status) *model.Record {
	return &model.Record{Release: &helm.Release{Version: revision, Info: &helm.Info{Status: status}, Chart: &chart.Chart{Metadata: &chart.Metadata{Version: "1.0.0"}}}}
}

func byRefit(revision int, status common.Status, extra model.Extra) *model.Record {
	r := byHelm(revision, status)
	r.Extra = extra
	r.Extra.Revision = revision
	return r
}

// stored returns the history of some records as storage reads it, which decodes none before the newest that is deployed.
func stored(name string, records ...*model.Record) *model.History {
	h := &model.History{Release: model.ReleaseID{Namespace: "shop", Name: name}}
	for _, r := range records {
		if r.Info.Status == deployed {
			h.Current = nil
		}
		h.Current = append(h.Current, r)
		h.Heads = append(h.Heads, model.Head{Revision: r.Version, Status: r.Info.Status})
	}
	return h
}

func stateOf(records ...*model.Record) State { return Read(stored("web", records...), nil) }

func TestRead(t *testing.T) {
	type want struct {
		phase                           Phase
		resumed, base, next, unfinished int
		install, untidy                 bool
	}
	three := byHelm(3, deployed)
	install := model.Extra{Install: true}
	for name, c := range map[string]struct {
		got  State
		want want
	}{
		"none":                   {stateOf(), want{phase: Absent, next: 1, install: true}},
		"deployed":               {stateOf(three), want{phase: Deployed, base: 3, next: 4}},
		"killed after a commit":  {stateOf(byHelm(2, deployed), three), want{phase: Deployed, base: 3, next: 4, untidy: true}},
		"a failed upgrade":       {stateOf(three, byHelm(4, failed)), want{phase: Failed, base: 3, next: 5, unfinished: 1}},
		"Helm is pending":        {stateOf(three, byHelm(4, pending)), want{phase: Pending, base: 3, next: 5, unfinished: 1}},
		"a killed upgrade":       {stateOf(three, byRefit(4, pending, model.Extra{})), want{phase: Interrupted, resumed: 4, base: 3, next: 4, unfinished: 1}},
		"a killed install":       {stateOf(byRefit(1, pending, install)), want{phase: Interrupted, resumed: 1, next: 1, unfinished: 1, install: true}},
		"refit's failed install": {stateOf(byRefit(1, failed, install)), want{phase: Failed, base: 1, next: 2, unfinished: 1, install: true}},
		"killed after Helm's failed install": {
			stateOf(byHelm(1, failed), byRefit(2, pending, model.Extra{})), want{phase: Interrupted, resumed: 2, base: 1, next: 2, unfinished: 2},
		},
		"only CRDs so far": {stateOf(byRefit(1, deployed, model.Extra{OnlyCRDs: true})), want{phase: Deployed, base: 1, next: 2, install: true}},
		"uninstalling":     {stateOf(byHelm(2, common.StatusUninstalling)), want{phase: Uninstalling, base: 2, next: 3, unfinished: 1, install: true}},
		"uninstalled":      {stateOf(byHelm(2, common.StatusUninstalled)), want{phase: Uninstalled, next: 3, install: true}},
	} {
		s := c.got
		if got := (want{s.Phase, s.Resumed.Revision(), s.Base.Revision(), s.Next, len(s.Unfinished), s.Install, s.Untidy}); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestMoves(t *testing.T) {
	old := stored("old", byHelm(7, deployed))
	source := &model.Rendered{Given: map[string]any{"size": 2}, Values: map[string]any{"size": 2, "tls": map[string]any{"on": true, "port": 1}}}
	moved := byRefit(1, deployed, model.Extra{Inherited: []string{"size", "tls.on", "gone"}})
	for name, c := range map[string]struct {
		got       State
		moving    bool
		previous  int
		inherited []string
	}{
		"begun":                 {Read(stored("web"), old), true, 7, []string{"tls.on", "tls.port"}},
		"failed":                {Read(stored("web", byHelm(1, failed)), old), true, 7, []string{"tls.on", "tls.port"}},
		"killed after a commit": {Read(stored("web", moved), old), true, 1, []string{"tls.on", "tls.port"}},
		"over":                  {Read(stored("web", moved), stored("old")), false, 1, []string{"tls.on"}},
		"none":                  {stateOf(byHelm(1, deployed)), false, 1, nil},
	} {
		if s := c.got; s.Moving() != c.moving || s.Previous.Revision() != c.previous || !slices.Equal(s.Inherited(source), c.inherited) {
			t.Errorf("%s: got %v, revision %d and %v", name, s.Moving(), s.Previous.Revision(), s.Inherited(source))
		}
	}
}

func TestMayDeploy(t *testing.T) {
	old := stored("old", byHelm(7, deployed))
	living := stateOf(byHelm(1, deployed))
	for name, c := range map[string]struct {
		state  State
		expect Expectation
		from   model.ReleaseID
		want   string
	}{
		"an install":                 {state: stateOf(), expect: New},
		"an install over a release":  {state: living, expect: New, want: "still in use"},
		"replacing one that works":   {state: living, expect: NewOrFailed, want: "still in use"},
		"replacing one that failed":  {state: stateOf(byHelm(1, deployed), byHelm(2, failed)), expect: NewOrFailed},
		"an upgrade":                 {state: living, expect: Existing},
		"an upgrade of nothing":      {state: stateOf(byHelm(1, common.StatusUninstalled)), expect: Existing, want: "pass --install"},
		"an upgrade that moves":      {state: Read(stored("web"), old), expect: Existing, from: old.Release},
		"a move that is over":        {state: living, from: old.Release},
		"a move of nothing":          {state: stateOf(), from: old.Release, want: "--from: release not found"},
		"a move of a release itself": {state: Read(old, old), from: old.Release, want: "the release itself"},
	} {
		if err := c.state.MayDeploy(c.expect, c.from); (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestRollbackTarget(t *testing.T) {
	const refused = -1
	one := byHelm(1, superseded)
	for name, c := range map[string]struct {
		state        State
		wanted, want int
	}{
		"the one before":          {stateOf(one, byHelm(2, deployed)), 0, 1},
		"past one that failed":    {stateOf(one, byHelm(2, failed), byHelm(3, deployed)), 0, 1},
		"from one that failed":    {stateOf(one, byHelm(2, deployed), byHelm(3, failed)), 0, 2},
		"past what an undo kept":  {stateOf(one, byHelm(2, superseded), byHelm(3, failed), byRefit(4, deployed, model.Extra{Undo: true, Restores: 2})), 0, 1},
		"a killed rollback":       {stateOf(one, byHelm(2, deployed), byRefit(3, pending, model.Extra{Restores: 1})), 0, 1},
		"one killed at its end":   {stateOf(one, byHelm(2, deployed), byRefit(3, deployed, model.Extra{Restores: 1})), 0, 1},
		"one that is over":        {stateOf(one, byHelm(2, superseded), byRefit(3, deployed, model.Extra{Restores: 1})), 0, 2},
		"after an uninstall":      {stateOf(one, byHelm(2, common.StatusUninstalled)), 0, 2},
		"a move that never ended": {stateOf(byRefit(1, pending, model.Extra{Progress: model.Progress{From: model.ReleaseID{Name: "old"}}})), 0, 0},
		"a first install":         {stateOf(byHelm(1, deployed)), 0, refused},
		"a named one":             {stateOf(one, byHelm(2, failed), byHelm(3, deployed)), 2, 2},
		"one that is gone":        {stateOf(byHelm(3, deployed)), 2, refused},
	} {
		got, err := c.state.RollbackTarget(c.wanted)
		if err != nil {
			got = refused
		}
		if got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestAfterAFailure(t *testing.T) {
	living := stateOf(byHelm(1, deployed))
	for failure, want := range map[Failure]Transition{
		{}:                           Discard,
		{Superseded: true}:           Discard,
		{Opened: true}:               Undo,
		{Opened: true, NoUndo: true}: Close,
		{Opened: true, NoUndo: true, CleanUp: true}:   CleanUp,
		{Opened: true, CleanUp: true}:                 Undo,
		{Opened: true, Stale: true}:                   Replan,
		{Committing: true, Stale: true}:               Replan,
		{Opened: true, Committing: true}:              Stop,
		{Opened: true, Superseded: true, Stale: true}: Yield,
		{Committing: true, Superseded: true}:          Yield,
		{Opened: true, LeaseLost: true, Stale: true}:  Retake,
	} {
		if got := living.After(failure); got != want {
			t.Errorf("%+v: got %q, want %q", failure, got, want)
		}
	}
	if got := stateOf(byRefit(1, pending, model.Extra{})).After(Failure{}); got != Stop {
		t.Errorf("a killed run's snapshot must stay: got %q", got)
	}
}

func TestCRDAhead(t *testing.T) {
	definition := func(field string) model.Object {
		body := &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "spec": map[string]any{"group": field},
		}}
		return model.Object{ID: model.NewID(model.CRD, "", "widgets"), Body: body}
	}
	with := func(r *model.Record, field string) *model.Record {
		r.SetObjects([]model.Object{definition(field)})
		return r
	}
	first := with(byHelm(1, deployed), "one")
	undone := byRefit(3, deployed, model.Extra{NewerCRDs: []string{"widgets"}, Older: Digests(first, 34)})
	for name, c := range map[string]struct {
		state          State
		version, field string
		older, lacking bool
		want           Newer
	}{
		"never gone back":            {stateOf(first), "0.1.0", "zero", true, false, Downgrade},
		"the release's own source":   {stateOf(undone), "1.0.0", "one", false, true, Stays},
		"the same, in a move":        {Read(stored("web"), stored("old", undone)), "1.0.0", "one", false, false, Stays},
		"a step that it serves":      {stateOf(undone), "2.0.0", "two", true, false, Stays},
		"a step that needs more":     {stateOf(undone), "2.0.0", "two", true, true, Upgrade},
		"a source older still":       {stateOf(undone), "0.1.0", "zero", true, true, Stays},
		"a newer source":             {stateOf(undone), "4.0.0", "four", false, false, Upgrade},
		"a failure that was left":    {stateOf(first, with(byHelm(2, failed), "three")), "2.0.0", "two", true, true, Upgrade},
		"a failure with the own CRD": {stateOf(first, with(byHelm(2, failed), "one")), "1.0.0", "one", false, true, Downgrade},
	} {
		source := &model.Rendered{Chart: &chart.Chart{Metadata: &chart.Metadata{Version: c.version}}}
		if got := c.state.CRDAhead(source, definition(c.field), c.older, c.lacking, 34); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
