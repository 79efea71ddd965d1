// Package e2e runs real command lines against real control planes.
//
// A scenario is a testscript file under testdata; commands_test.go lists the
// words that it may use. Each gets a namespace $NS and an API group $NS.test of
// its own, and the files of testdata/common beside its own.
package e2e

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/refit-k8s/refit/internal/sandbox"
)

// The folders that hold the refit under test, and the other programs.
var refitDir, toolsDir string

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "4") // scenarios mostly wait; the command line still overrides this
	// Under nohup, refit would inherit the ignoring of hangups. It does not inherit a handler.
	if signal.Ignored(syscall.SIGHUP) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	code, err := run(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func run(m *testing.M) (code int, err error) {
	if toolsDir, err = sandbox.BinDir(); err != nil {
		return 0, err
	}
	if refitDir, err = os.MkdirTemp("", "refit-e2e-"); err != nil {
		return 0, err
	}
	defer func() { _ = os.RemoveAll(refitDir) }()
	if out, err := exec.Command("go", "build", "-o", filepath.Join(refitDir, "refit"), "./testdata/traced").CombinedOutput(); err != nil {
		return 0, fmt.Errorf("building refit: %w\n%s", err, out)
	}
	return m.Run(), nil
}

func startCluster(t *testing.T) *sandbox.Sandbox {
	t.Helper()
	sb, err := sandbox.Start(t.Context(), sandbox.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = sb.Stop() })
	return sb
}

// TestShared runs the scenarios that can share a cluster.
func TestShared(t *testing.T) { runScripts(t, "testdata/shared", startCluster(t)) }

// TestAlone runs the scenarios that use fixed names or disturb a whole cluster.
func TestAlone(t *testing.T) { runScripts(t, "testdata/alone", nil) }

// make test-versions runs the tests named TestVersion on every supported Kubernetes.

func TestVersionShared(t *testing.T) { runScripts(t, "testdata/versions", startCluster(t)) }

func TestVersionAlone(t *testing.T) { runScripts(t, "testdata/versions-alone", nil) }
