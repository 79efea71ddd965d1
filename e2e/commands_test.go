package e2e

import (
	"errors"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

type command = func(ts *testscript.TestScript, neg bool, args []string)

// commands are the words of a scenario, beside testscript's own.
var commands = map[string]command{
	// refit ARGS wants exit code 0, or with ! 1. A plan must write nothing.
	"refit": func(ts *testscript.TestScript, neg bool, args []string) {
		runRefit(ts, map[bool]int{false: 0, true: 1}[neg], args)
	},
	// blocked ARGS and pending ARGS want exit codes 3 and 2, and no write.
	"blocked": func(ts *testscript.TestScript, _ bool, args []string) { runRefit(ts, 3, args) },
	"pending": func(ts *testscript.TestScript, _ bool, args []string) { runRefit(ts, 2, args) },
	// unchanged ARGS wants refit to find nothing to do, and to write nothing.
	"unchanged": func(ts *testscript.TestScript, _ bool, args []string) {
		runRefit(ts, 0, args)
		wroteNothing(ts)
		if !strings.HasPrefix(ts.ReadFile("stdout"), "No changes") {
			ts.Fatalf("refit found something to do")
		}
	},
	// refused ARGS wants exit code 1, one message, and no write.
	"refused": func(ts *testscript.TestScript, _ bool, args []string) {
		runRefit(ts, 1, args)
		wroteNothing(ts)
		if stderr := ts.ReadFile("stderr"); strings.Count(stderr, "Error: ") != 1 || ts.ReadFile("stdout") != "" {
			ts.Fatalf("want one error and no result")
		}
	},
	"kubectl": program("kubectl"),
	"helm3":   program("helm3"),
	"helm4":   program("helm4"),

	"has":        has,
	"eventually": eventually,
	"absent":     absent,
	"remember":   remember,
	"intact":     intact,

	"chart":  makeChart,
	"edit":   edit,
	"corpus": fromCorpus,
	"wrap":   wrap,
	"pad":    pad,
	"many":   many,
	"unpack": unpack,
	"saved":  saved,
	"dump":   dump,

	"fail":        failRequests,
	"lose-reply":  loseReply,
	"meanwhile":   meanwhile,
	"every":       every,
	"lag":         lag,
	"serves-late": servesLate,
	"arrivals":    arrivals,
	"kill-at":     killAt,
	"requested":   requested,
	"at-once":     atOnce,
	"throttle":    throttle,
	"outlast":     outlast,
	"sweep":       sweep,
	"as-unbroken": asUnbroken,
	"lapse":       lapse,
	"webhook":     setWebhook,
	"controller":  startController,
	"new-cluster": newCluster,
	"run-fix":     runFix,
	"repository":  serveRepository,
	"registry":    serveRegistry,

	"git-repository": gitRepository,
	"merged":         merged,
	"reverted":       reverted,
	"change":         change,
	"publish":        publish,
	"valid-sarif":    validSARIF,
	"at-most-lines":  atMostLines,

	"report": compareReport,
	"type":   typeLine,
	"screen": awaitScreen,

	"only":     only,
	"page":     page,
	"contexts": contexts,
	"signer":   signer,
	"postgres": startPostgres,

	"journal":        startJournal,
	"always-served":  alwaysServed,
	"one-generation": oneGeneration,
	"events":         printEvents,
	"second-server":  secondServer,
	"family":         familyCommand,
	"through-second": throughSecond,
	"stored-as":      storedAs,
	"born-v1beta1":   bornV1beta1,
	"drop-crds":      dropCRDs,
	"scribble":       scribble,
}

func program(name string) command {
	return func(ts *testscript.TestScript, neg bool, args []string) {
		if err := ts.Exec(name, args...); (err != nil) != neg {
			ts.Fatalf("%s: error %v", name, err)
		}
	}
}

// proxied runs refit through the proxy, and returns its exit code.
func proxied(ts *testscript.TestScript, args []string) int {
	ts.Check(worldOf(ts).audit())
	worldOf(ts).proxy.forget()
	defer ts.Setenv("KUBECONFIG", ts.Getenv("KUBECONFIG"))
	ts.Setenv("KUBECONFIG", ts.Getenv("PROXIED"))
	err := ts.Exec("refit", args...)
	if w := worldOf(ts); w.afterwards != nil {
		w.afterwards()
		w.afterwards = nil
	}
	var exit *exec.ExitError
	if errors.As(err, &exit) {
		return exit.ExitCode()
	}
	ts.Check(err)
	return 0
}

func runRefit(ts *testscript.TestScript, want int, args []string) {
	if got := proxied(ts, args); got != want {
		ts.Fatalf("refit exited with %d, want %d", got, want)
	}
	if want >= 2 || args[0] == "plan" || args[0] == "check" || slices.Contains(args, "--dry-run") {
		wroteNothing(ts)
	}
}

func wroteNothing(ts *testscript.TestScript) {
	if writes := worldOf(ts).proxy.writes(); len(writes) > 0 {
		ts.Fatalf("refit wrote:\n%s", strings.Join(writes, "\n"))
	}
}

func number(ts *testscript.TestScript, text string) int {
	n, err := strconv.Atoi(text)
	ts.Check(err)
	return n
}
