package manual_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/refit-k8s/refit/internal/sandbox"
)

var update = flag.Bool("update", false, "where a page shows other output, put in all that was printed")

// TestWalkThroughs gives each page what `make sandbox` gives a reader: an empty cluster, and a copy of the examples.
func TestWalkThroughs(t *testing.T) {
	tools, err := sandbox.BinDir()
	if err != nil {
		t.Fatal(err)
	}
	own := t.TempDir()
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-o", own, root+"/cmd/refit").CombinedOutput(); err != nil {
		t.Fatalf("building refit: %v\n%s", err, out)
	}
	cluster, err := sandbox.Start(t.Context(), sandbox.Options{BinDir: tools})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cluster.Stop() })
	for _, path := range pages(t) {
		page := read(t, path)
		steps := stepsOf(page)
		if len(steps) == 0 || path == "README.md" {
			continue
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			r := newReader(t, cluster, own, tools)
			if slices.ContainsFunc(steps, func(s step) bool { return strings.Contains(s.command, "helmfile") }) {
				r.need("helmfile")
			}
			defer r.emptyCluster()
			outputs := r.follow(steps)
			if *update {
				rewrite(t, path, page, steps, outputs)
			}
			for i, s := range steps {
				if !shows(s.shown, outputs[i]) {
					t.Errorf("$ %s\nthe page shows:\n%s\nit printed:\n%s", s.command, s.shown, outputs[i])
				}
			}
		})
	}
}

// reader has a shell with nothing of the user's but PATH.
type reader struct {
	*testing.T
	sandbox.Workspace
	tools string
}

func newReader(t *testing.T, cluster *sandbox.Sandbox, own, tools string) reader {
	space, err := cluster.NewWorkspace(filepath.Join(root, "examples"))
	if err != nil {
		t.Fatal(err)
	}
	path := strings.Join([]string{own, tools, os.Getenv("PATH")}, string(os.PathListSeparator))
	space.Env = append(space.Env, "HOME="+t.TempDir(), "KUBECONFIG="+cluster.Kubeconfig, "PATH="+path)
	return reader{t, space, tools}
}

func (r reader) need(program string) {
	if _, err := os.Stat(filepath.Join(r.tools, program)); err != nil {
		r.Skipf("%s comes only from conda-forge, which needs micromamba", program)
	}
}

func (r reader) run(script string) string {
	ctx, cancel := context.WithTimeout(r.Context(), 10*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "bash", "-o", "pipefail", "-c", script)
	cmd.Dir, cmd.Env, cmd.WaitDelay = r.Dir, r.Env, time.Second
	output, err := cmd.CombinedOutput()
	if err != nil {
		r.Fatalf("%v\n%s", err, output)
	}
	return string(output)
}

var stepEnd = regexp.MustCompile(`(?s)(.*?)\x1e(\d+)\n`)

// waits are the lines that refit prints only for what takes more than a second.
var waits = regexp.MustCompile(`(?m)^  (planning|(reading|checking|looking for|waiting for) .*)\n`)

// follow returns what each step prints, in the form of a page.
func (r reader) follow(steps []step) (outputs []string) {
	var script strings.Builder
	for _, s := range steps {
		fmt.Fprintf(&script, "%s\nprintf '\\036%%d\\n' $?\n", s.command)
	}
	printed := r.run(script.String())
	for _, match := range stepEnd.FindAllStringSubmatch(printed, -1) {
		output := waits.ReplaceAllString(match[1], "")
		if output != "" && !strings.HasSuffix(output, "\n") {
			output += "\n"
		}
		if match[2] != "0" {
			output += "[exit " + match[2] + "]\n"
		}
		outputs = append(outputs, output)
	}
	if len(outputs) != len(steps) {
		r.Fatalf("%d of %d commands ended:\n%s", len(outputs), len(steps), printed)
	}
	return outputs
}

// emptyCluster takes a fraction of the time that a new control plane does. A guard holds for a moment after its deletion.
func (r reader) emptyCluster() {
	r.run(`set -e
		kubectl delete validatingadmissionpolicybindings,validatingadmissionpolicies --all
		until kubectl delete crds --all; do sleep 0.2; done
		kubectl delete deployments,replicasets,secrets --all --all-namespaces
		kubectl delete pods --all --all-namespaces --ignore-not-found
		kubectl delete leases --all
		kubectl delete namespace operators --ignore-not-found`)
}

func rewrite(t *testing.T, path, page string, steps []step, outputs []string) {
	for i, s := range slices.Backward(steps) {
		if !shows(s.shown, outputs[i]) {
			page = page[:s.from] + outputs[i] + page[s.to:]
		}
	}
	if err := os.WriteFile(filepath.Join(root, path), []byte(page), 0o600); err != nil {
		t.Fatal(err)
	}
}

// The README has no room to set its examples up, so it quotes those of other tests.
func TestReadmeQuotes(t *testing.T) {
	readme := read(t, "README.md")
	followed := stepsOf(read(t, "docs/repositories.md"))
	for _, quoted := range stepsOf(readme) {
		if !slices.ContainsFunc(followed, func(s step) bool { return s.command == quoted.command && shows(quoted.shown, s.shown) }) {
			t.Errorf("docs/repositories.md does not show this of $ %s\n%s", quoted.command, quoted.shown)
		}
	}
	_, plan, _ := strings.Cut(readme, "```text\n")
	plan, _, _ = strings.Cut(plan, "```")
	const report = "e2e/testdata/reports/cert-manager_v1.19.6_v1.21.1.txt"
	if !shows(plan, read(t, report)) {
		t.Errorf("the README's plan is not that of %s", report)
	}
}
