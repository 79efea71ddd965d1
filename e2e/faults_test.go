package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"github.com/rogpeppe/go-internal/testscript"
)

// sweptWrites are all writes but the Lease's renewals, which go by the clock.
const sweptWrites = `^write (POST|PATCH|DELETE|PUT \S+/secrets/)`

// sampleSizes say how many cases of each scenario run without REFIT_FAULTS=all.
var sampleSizes = map[string]int{"upgrade": 4, "move": 4, "undo": 2, "then-rollback": 1, "then-uninstall": 1, "then-give-up": 1}

var faults = []string{"kill-before", "kill-after", "500-before", "500-after"}

// outcomes holds, by scenario, what an unbroken run writes and leaves.
var outcomes sync.Map

type outcome struct {
	writes int
	state  string
}

// TestFaults breaks a run at one write, runs it again, and wants the cluster
// to end as after an unbroken run. The scenarios are in testdata/faults.
func TestFaults(t *testing.T) {
	cluster := startCluster(t)
	scenarios := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(sampleSizes)) {
		text, err := os.ReadFile("testdata/faults/" + name + ".txtar")
		if err != nil {
			t.Fatal(err)
		}
		scenarios[name] = string(text)
	}
	variant := func(name, fault string) string {
		return strings.ReplaceAll(scenarios[name], "sweep apply", fmt.Sprintf("sweep %s %s apply", name, fault))
	}
	unbroken := map[string]string{}
	for name := range scenarios {
		unbroken["unbroken-"+name] = variant(name, "none 0")
	}
	if !t.Run("unbroken", func(t *testing.T) { runScripts(t, scripts(t, unbroken), cluster) }) {
		return
	}

	cases := map[string]string{}
	random := rand.New(rand.NewPCG(1, 2))
	for _, name := range slices.Sorted(maps.Keys(sampleSizes)) {
		want, _ := outcomes.Load(name)
		faults := faults
		if strings.HasPrefix(name, "then-") {
			faults = faults[:2] // the kills
		}
		total := want.(outcome).writes * len(faults)
		picked := random.Perm(total)
		if os.Getenv("REFIT_FAULTS") != "all" {
			picked = picked[:sampleSizes[name]]
		}
		t.Logf("%s: %d writes, %d of %d cases", name, want.(outcome).writes, len(picked), total)
		for _, i := range picked {
			fault, n := faults[i%len(faults)], i/len(faults)+1
			// A journal takes in every name that has its own in it, so none may start another.
			cases[fmt.Sprintf("%s-%s-%02d", name, fault, n)] = variant(name, fmt.Sprintf("%s %d", fault, n))
		}
	}
	t.Run("broken", func(t *testing.T) { runScripts(t, scripts(t, cases), cluster) })
}

// sweep SCENARIO FAULT N ARGS [then ARGS] runs refit with a fault at its Nth write, and
// then again, or the other command. With ! the first command is one that fails.
func sweep(ts *testscript.TestScript, neg bool, args []string) {
	w := worldOf(ts)
	scenario, fault, n, args := args[0], args[1], number(ts, args[2]), args[3:]
	code := map[bool]int{true: 1}[neg]
	next, nextCode := args, code
	if i := slices.Index(args, "then"); i >= 0 {
		args, next, nextCode = args[:i], args[i+1:], 0
	}
	landed := strings.HasSuffix(fault, "-after")
	switch {
	case fault == "none":
		runRefit(ts, code, args)
		writes := len(w.proxy.matching(regexp.MustCompile(sweptWrites)))
		runRefit(ts, nextCode, next)
		w.swept = func(state string) { outcomes.Store(scenario, outcome{writes, state}) }
		return
	case strings.HasPrefix(fault, "kill"):
		// A run with fewer conflicts than the unbroken one has no such write.
		killed, output := w.proxy.cut(background(ts, args), sweptWrites, n, landed)
		ts.Logf("killed: %v\n%s", killed, output)
		if want, _ := outcomes.Load(scenario); !killed && n < want.(outcome).writes*4/5 {
			ts.Fatalf("refit ended before write %d", n)
		}
		lapse(ts, false, []string{w.ns + "-new"})
	default:
		w.proxy.onNth(sweptWrites, n, n, func(reply http.ResponseWriter, pass func(http.ResponseWriter)) {
			if landed {
				pass(httptest.NewRecorder())
			}
			answer(reply, http.StatusInternalServerError)
		})
		runRefit(ts, code, args)
		w.proxy.standBack()
	}
	runRefit(ts, nextCode, next)
	w.swept = func(state string) {
		if want, _ := outcomes.Load(scenario); state != want.(outcome).state {
			ts.Fatalf("%s", udiff.Unified("unbroken", fault, want.(outcome).state, state))
		}
	}
}

// as-unbroken FILE... compares dumps with the unbroken run's, or keeps them if this is that run.
func asUnbroken(ts *testscript.TestScript, _ bool, args []string) {
	var state string
	for _, file := range args {
		state += ts.ReadFile(file)
	}
	worldOf(ts).swept(strings.ReplaceAll(state, worldOf(ts).ns, "NS"))
}
