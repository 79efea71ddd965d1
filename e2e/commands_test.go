package e2e

import (
	"errors"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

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
	"dump":   dump,

	"fail":        failRequests,
	"kill-at":     killAt,
	"requested":   requested,
	"sweep":       sweep,
	"as-unbroken": asUnbroken,
	"lapse":       lapse,
	"webhook":     setWebhook,
	"controller":  startController,
	"new-cluster": newCluster,
	"run-fix":     runFix,
	"repository":  serveRepository,
	"registry":    serveRegistry,

	"journal":        startJournal,
	"always-served":  alwaysServed,
	"one-generation": oneGeneration,
	"events":         printEvents,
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
	worldOf(ts).proxy.forget()
	defer ts.Setenv("KUBECONFIG", ts.Getenv("KUBECONFIG"))
	ts.Setenv("KUBECONFIG", ts.Getenv("PROXIED"))
	err := ts.Exec("refit", args...)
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

// query runs kubectl without touching the scenario's stdout.
func query(ts *testscript.TestScript, args ...string) string {
	cmd := exec.Command(toolsDir+"/kubectl", args...)
	cmd.Env = []string{"KUBECONFIG=" + ts.Getenv("KUBECONFIG"), "HOME=" + ts.Getenv("HOME")}
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		ts.Fatalf("kubectl %s: %v: %s", strings.Join(args, " "), err, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func jsonpath(ts *testscript.TestScript, args []string) (got, want string) {
	n := len(args)
	return query(ts, append(append([]string{"get"}, args[:n-2]...), "--ignore-not-found", "--show-managed-fields", "-o", "jsonpath="+args[n-2])...), args[n-1]
}

// has OBJECT... JSONPATH VALUE compares a field, as kubectl get finds it.
func has(ts *testscript.TestScript, neg bool, args []string) {
	if args[len(args)-1] == "" && strings.Contains(args[0], "/") {
		absent(ts, true, args[:len(args)-2]) // or any field would do
	}
	if got, want := jsonpath(ts, args); (got == want) == neg {
		ts.Fatalf("got %q", got)
	}
}

// eventually is has for what a controller does in its own time.
func eventually(ts *testscript.TestScript, _ bool, args []string) {
	for deadline := time.Now().Add(90 * time.Second); ; time.Sleep(100 * time.Millisecond) {
		if got, want := jsonpath(ts, args); got == want {
			return
		} else if time.Now().After(deadline) {
			ts.Fatalf("still %q", got)
		}
	}
}

// absent OBJECT... wants none of the objects to exist, or with ! all of them.
func absent(ts *testscript.TestScript, neg bool, args []string) {
	if neg {
		query(ts, append([]string{"get", "-o", "name"}, args...)...)
	} else if found := query(ts, append([]string{"get", "-o", "name", "--ignore-not-found"}, args...)...); found != "" {
		ts.Fatalf("found %s", found)
	}
}

func identities(ts *testscript.TestScript, selection string) []string {
	const columns = "custom-columns=NAME:.metadata.name,UID:.metadata.uid,DELETED:.metadata.deletionTimestamp"
	var rows []string
	for line := range strings.Lines(query(ts, append([]string{"get", "--no-headers", "-o", columns}, strings.Fields(selection)...)...)) {
		rows = append(rows, strings.Join(strings.Fields(line), " "))
	}
	return rows
}

// remember OBJECT... notes the names and UIDs of objects.
func remember(ts *testscript.TestScript, _ bool, args []string) {
	selection := strings.Join(args, " ")
	if worldOf(ts).remembered[selection] = identities(ts, selection); len(worldOf(ts).remembered[selection]) == 0 {
		ts.Fatalf("there is nothing to remember")
	}
}

// intact wants each object that was remembered to be there still, and not being deleted.
func intact(ts *testscript.TestScript, _ bool, _ []string) {
	if len(worldOf(ts).remembered) == 0 {
		ts.Fatalf("nothing was remembered")
	}
	for selection, before := range worldOf(ts).remembered {
		now := identities(ts, selection)
		for _, row := range before {
			if !slices.Contains(now, row) {
				ts.Fatalf("%s had %s, and has %q", selection, row, now)
			}
		}
	}
}

func number(ts *testscript.TestScript, text string) int {
	n, err := strconv.Atoi(text)
	ts.Check(err)
	return n
}
