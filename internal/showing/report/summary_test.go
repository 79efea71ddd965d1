package report

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

func TestWrap(t *testing.T) {
	for line, want := range map[string]string{"": "", "a  b": "a  b", "  a b": "  a b", "1 Job, 2 Services": "1 Job,|2 Services", "a much-too-long-word b": "a|much-too-long-word|b"} {
		if got := strings.Join(wrap(line, 10), "|"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestImageRows(t *testing.T) {
	image := func(container, from, to string) model.Effect {
		return model.Effect{Topic: model.OfImage, Object: web, Name: container, From: from, To: to}
	}
	for want, effects := range map[string][]model.Effect{
		"r:5000/op:1 → 2":             {image("a", "r:5000/op:1", "r:5000/op:2")},
		"old/op:1 → new/op:1":         {image("a", "old/op:1", "new/op:1")},
		"renamed:1 → 2":               {image("a", "renamed:1", ""), image("b", "", "renamed:2")},
		"twice:1 → 2":                 {image("a", "twice:1", "twice:2"), image("b", "twice:1", "")},
		"op:1 → 2; + b:1; - c:1":      {image("b", "", "b:1"), image("c", "c:1", ""), image("a", "op:1", "op:2")},
		"":                            {image("a", "same:1", ""), image("b", "", "same:1")},
		"op:1 → @sha256:000000000000": {image("a", "op:1", "op@sha256:"+strings.Repeat("0", 64))},
	} {
		if got := strings.ReplaceAll(strings.Join(imageRows(effects, false), "; "), " in Deployment shop/web", ""); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestWeightyPermissionsComeFirst(t *testing.T) {
	var gained []model.Effect
	for _, name := range []string{"gears.a.io", "namespaces", "secrets"} {
		gained = append(gained, model.Effect{Topic: model.OfPermission, Object: model.NewID(model.ClusterRole, "", "op"), Name: name, To: "get"})
	}
	if got := rbacRows(gained, nil, nil, false); !slices.Equal(got, []string{"ClusterRole op: get secrets, namespaces, gears.a.io"}) {
		t.Errorf("got %q", got)
	}
}

func TestOneFindingForEachCause(t *testing.T) {
	stale := func(name, cause string) model.Finding {
		return model.Finding{Check: "stale-storage", Severity: model.Blocker, Object: model.NewID(model.CRD, "", name), Message: "Own words.", Cause: cause, Fix: "refit migrate " + name}
	}
	r := model.Result{Action: "doctor", Status: model.Blocked, Findings: []model.Finding{stale("a.x", "Shared."), stale("b.x", "Shared."), stale("c.x", "")}}
	const want = "Something needs action.\n\n✗ stale-storage\n  - CRDs a.x, b.x: Shared.\n  - CustomResourceDefinition c.x: Own words.\n  Fix: refit migrate a.x b.x c.x\n"
	if got := printed(t, r, "text", false); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestEachOperatorHasItsOwnCommand(t *testing.T) {
	r := model.Result{Action: "doctor", Status: model.Blocked}
	for _, name := range []string{"a.one.io", "b.two.io", "c.one.io"} {
		r.Findings = append(r.Findings, model.Finding{
			Check: "stale-storage", Severity: model.Blocker, Object: model.NewID(model.CRD, "", name), Message: "Stale.", Fix: "refit migrate " + name,
		})
	}
	for _, name := range []string{"one-a", "two-a", "one-b"} {
		r.Findings = append(r.Findings, model.Finding{
			Check: "webhook-down", Severity: model.Blocker, Object: model.ObjectID{Kind: "Hooks", Name: name},
			Message: "It calls " + name[:3] + ".", Cause: "They call " + name[:3] + ".", Fix: "kubectl delete hooks " + name,
		})
	}
	for _, verbose := range []bool{false, true} {
		got := printed(t, r, "text", verbose)
		for _, fix := range []string{"refit migrate a.one.io c.one.io", "refit migrate b.two.io", "kubectl delete hooks one-a one-b", "kubectl delete hooks two-a"} {
			if !strings.Contains(got, "Fix: "+fix+"\n") {
				t.Errorf("no %q in\n%s", fix, got)
			}
		}
	}
}

func TestRunEndsWithItsOutcome(t *testing.T) {
	r := planned
	r.Status, r.Changes = model.Done, []model.Change{{Action: "delete", Object: web}}
	if got := text(&r, Style{PlanShown: true}); got != "1 deleted, 1,480 unchanged.\nUpgraded release shop/op (revision 2, c 1.0.0).\n" {
		t.Errorf("got\n%s", got)
	}
	r.Status, r.Undone = model.Undone, []model.Change{{Action: "create", Object: web}}
	if got := text(&r, Style{PlanShown: true}); !strings.HasPrefix(got, "Undone:\n+ create  Deployment shop/web\n") || !strings.HasSuffix(got, "was undone.\n") {
		t.Errorf("got\n%s", got)
	}
}

// large makes a plan of up to n objects, each with effects and a finding.
func large(random *rand.Rand, n int) model.Result {
	r := planned
	r.Findings, r.Changes = nil, nil
	word := func() string { return strings.Repeat("x", 1+random.IntN(60)) }
	pick := func(words ...string) string { return words[random.IntN(len(words))] }
	for i := range 1 + random.IntN(n) {
		id := model.ObjectID{Kind: pick("Deployment", "ClusterRole", "Service", "Secret"), Namespace: "shop", Name: fmt.Sprintf("%s-%d-", word(), i)}
		r.Changes = append(r.Changes, model.Change{Action: pick("create", "update", "delete", "replace", "adopt", "hook"), Object: id})
		r.Effects = append(r.Effects, model.Effect{Topic: pick(model.OfImage, model.OfReplicas, model.OfPermission, model.OfField), Object: id, Name: word(), From: word() + "a", To: word()})
		r.Findings = append(r.Findings, model.Finding{Check: pick("kept", "unchecked"), Severity: model.Severity(pick("warning", "note")), Object: id, Message: pick("One.", "Two.", "Three.")})
	}
	return r
}

func TestAnyPlanFits(t *testing.T) {
	for seed := range uint64(18) {
		r := large(rand.New(rand.NewPCG(seed, 0)), []int{8, 80, 900}[seed%3])
		lines := strings.Split(strings.TrimSuffix(printed(t, r, "text", false), "\n"), "\n")
		if len(lines) > screenLines || slices.ContainsFunc(lines, func(line string) bool { return cells.StringWidth(line) > screenColumns }) {
			t.Fatalf("seed %d: it does not fit a screen:\n%s", seed, strings.Join(lines, "\n"))
		}
		comment := printed(t, r, "markdown", false)
		if len(comment) > 65536 || strings.Count(comment, "<details>") != strings.Count(comment, "</details>") {
			t.Fatalf("seed %d: the Markdown has %d bytes, or a fold that is not closed", seed, len(comment))
		}
		verbose := text(&r, Style{Verbose: true})
		for _, c := range r.Changes {
			if !strings.Contains(verbose, fmt.Sprintf("%-7s %s", c.Action, c.Object)) {
				t.Fatalf("seed %d: --verbose leaves out %s", seed, c.Object)
			}
			if !strings.Contains(comment, "| "+c.Object.String()+" |") && !strings.Contains(comment, "**Left out") {
				t.Fatalf("seed %d: the Markdown leaves out %s, and does not say so", seed, c.Object)
			}
		}
	}
}
