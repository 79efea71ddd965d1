package sandbox_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/refit-k8s/refit/internal/sandbox"
)

// patience only keeps a broken test from hanging; nothing is asserted about speed.
const patience = 2 * time.Minute

var (
	binDir string
	shared *sandbox.Sandbox
)

func TestMain(m *testing.M) {
	code, err := runTests(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func runTests(m *testing.M) (code int, err error) {
	if binDir, err = sandbox.BinDir(); err != nil {
		return 0, err
	}
	if shared, err = sandbox.Start(context.Background(), sandbox.Options{BinDir: binDir}); err != nil {
		return 0, err
	}
	code = m.Run()
	return code, shared.Stop()
}

// A space is one test's namespace in the shared sandbox, reached through the real kubectl.
type space struct {
	t    *testing.T
	name string
}

func newSpace(t *testing.T) space {
	t.Helper()
	t.Parallel()
	s := space{t, strings.ToLower(t.Name())}
	s.kubectl("create", "namespace", s.name)
	s.await("serviceaccount/default", "{.metadata.name}", "default")
	return s
}

func (s space) try(stdin string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, filepath.Join(binDir, "kubectl"), append([]string{
		"--kubeconfig", shared.Kubeconfig, "--cache-dir", filepath.Join(shared.Dir, "cache"), "--namespace", s.name,
	}, args...)...)
	var stderr strings.Builder
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("kubectl %s: %w: %s", strings.Join(args, " "), err, &stderr)
	}
	return strings.TrimSpace(string(out)), err
}

func (s space) kubectl(args ...string) string {
	s.t.Helper()
	out, err := s.try("", args...)
	if err != nil {
		s.t.Fatal(err)
	}
	return out
}

func (s space) create(manifest string) {
	s.t.Helper()
	if _, err := s.try(manifest, "create", "--validate=false", "-f", "-"); err != nil {
		s.t.Fatal(err)
	}
}

// await waits until a JSONPath template, applied to what, prints want. A missing object prints nothing.
func (s space) await(what, template, want string) {
	s.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(200 * time.Millisecond) {
		got := s.kubectl("get", what, "--ignore-not-found", "-o", "jsonpath="+template)
		if got == want {
			return
		}
		if time.Now().After(deadline) {
			s.t.Fatalf("%s: %s is %q, want %q", what, template, got, want)
		}
	}
}

func (s space) awaitGone(what string) {
	s.t.Helper()
	s.await(what, "{..uid}", "")
}
