package e2e

import (
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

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
