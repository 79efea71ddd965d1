package certmanager

import (
	"context"
	"os"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"k8s.io/apimachinery/pkg/util/wait"
)

type command = func(ts *testscript.TestScript, neg bool, args []string)

// commands are the words of a scenario, beside testscript's own.
var commands = map[string]command{
	"refit":   program("refit"),
	"helm":    program("helm4"),
	"kubectl": program("kubectl"),
	"edit":    edit,

	"issued":    issued,
	"remember":  remember,
	"same-keys": sameKeys,
	"renews":    renews,
	"in-use":    inUse,

	"repository": serveRepository,
	"manual":     runManual,
	"quoted":     quoted,
}

func program(name string) command {
	return func(ts *testscript.TestScript, neg bool, args []string) {
		if err := ts.Exec(name, args...); (err != nil) != neg {
			ts.Fatalf("%s: error %v", name, err)
		}
	}
}

// edit FILE OLD NEW replaces text in a file.
func edit(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	if !strings.Contains(text, args[1]) {
		ts.Fatalf("%s has no %q", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(text, args[1], args[2])), 0o600))
}

// patience only keeps a broken test from hanging; nothing is asserted about speed.
const patience = 3 * time.Minute

// eventually tries until there is no error.
func eventually(ts *testscript.TestScript, try func(context.Context) error) {
	var last error
	if wait.PollUntilContextTimeout(context.Background(), 200*time.Millisecond, patience, true, func(context.Context) (bool, error) {
		last = try(context.Background())
		return last == nil, nil
	}) != nil {
		_ = ts.Exec("kubectl", "get", "pods,leases,clusterissuers,certificates", "-A", "-o", "wide") // for the log
		ts.Fatalf("%v", last)
	}
}
