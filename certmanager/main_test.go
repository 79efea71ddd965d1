// Package certmanager tests refit with cert-manager's own webhook, CA injector
// and controllers, which the sandbox runs in place of their containers.
//
// A scenario is a testscript file under testdata; commands_test.go lists the words
// that it may use. `make test-cert-manager` builds what they need into the root's bin.
package certmanager

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	certmanager "github.com/cert-manager/cert-manager/pkg/client/clientset/versioned"
	"github.com/rogpeppe/go-internal/testscript"
	"k8s.io/client-go/kubernetes"

	"github.com/refit-k8s/refit/internal/sandbox"
)

// The repository's root, the folders of the sandbox's tools and of cert-manager's programs, and why those cannot run.
var (
	root, toolsDir, programsDir string
	notIsolated                 error
)

func TestMain(m *testing.M) {
	runtime.LockOSThread() // the isolated copy is killed when the thread that started it ends
	again, err := sandbox.Isolate()
	if again != nil {
		err = again.Run()
		if again.ProcessState != nil {
			os.Exit(again.ProcessState.ExitCode())
		}
		err = fmt.Errorf("%w: %w", sandbox.ErrNoIsolation, err)
	}
	notIsolated = err
	if err := findPrograms(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	// The scenarios share the cluster IPs, and would spoil each other's figures.
	_ = flag.Set("test.parallel", "1")
	code := m.Run()
	printFigures()
	os.Exit(code)
}

func findPrograms() (err error) {
	if root, err = filepath.Abs(".."); err != nil {
		return err
	}
	programsDir = filepath.Join(root, "bin", "cert-manager")
	if _, err := os.Stat(filepath.Join(programsDir, "chart.tgz")); err != nil {
		return errors.Join(err, errors.New("run `make test-cert-manager`"))
	}
	toolsDir, err = sandbox.BinDir()
	return err
}

func TestScenarios(t *testing.T) { runScripts(t, "testdata", toolsDir) }

// TestOlderCluster needs a Kubernetes that lacks a field of cert-manager's CRDs.
func TestOlderCluster(t *testing.T) {
	dir := os.Getenv("REFIT_OLDER_BIN")
	if dir == "" {
		t.Skip("REFIT_OLDER_BIN names no older Kubernetes; make sets it where micromamba is on the PATH")
	}
	runScripts(t, "testdata/older", dir)
}

// TestDemo relies on the demo's own checks.
func TestDemo(t *testing.T) {
	needIsolation(t)
	bin := filepath.Join(root, "bin")
	cmd := exec.CommandContext(t.Context(), filepath.Join(bin, "refit-sandbox"), "run", "--programs", programsDir, "--", filepath.Join(root, "examples", "cert-manager", "demo.sh"))
	cmd.Env = []string{"PATH=" + bin + ":" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "REFIT_SANDBOX_BIN=" + toolsDir}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	} else {
		t.Logf("%s", out)
	}
}

func TestSandboxPage(t *testing.T) {
	needIsolation(t)
	page, err := os.ReadFile(filepath.Join(root, "CONTRIBUTING.md"))
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "sh", "-c", string(regexp.MustCompile(`(?m)^bin/refit-sandbox run --programs .*`).Find(page)))
	cmd.Dir, cmd.Env = root, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "REFIT_SANDBOX_BIN=" + toolsDir}
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "Installed release default/cert-manager") {
		t.Fatalf("%v\n%s", err, out)
	}
}

func needIsolation(t *testing.T) {
	if notIsolated != nil {
		t.Skip(notIsolated)
	}
}

// world is one scenario's surroundings.
type world struct {
	core  kubernetes.Interface
	certs certmanager.Interface
	// remembered is what the remember command saw.
	remembered map[string]string
}

type worldKey struct{}

func worldOf(ts *testscript.TestScript) *world { return ts.Value(worldKey{}).(*world) }

func runScripts(t *testing.T, dir, controlPlane string) {
	needIsolation(t)
	testscript.Run(t, testscript.Params{Dir: dir, Cmds: commands, Setup: func(env *testscript.Env) error {
		cluster, err := sandbox.Start(context.Background(), sandbox.Options{BinDir: controlPlane, Programs: programsDir})
		if err != nil {
			return err
		}
		env.Defer(func() { _ = cluster.Stop() })
		env.Values[worldKey{}] = &world{core: kubernetes.NewForConfigOrDie(cluster.Config), certs: certmanager.NewForConfigOrDie(cluster.Config)}
		env.Setenv("PATH", strings.Join([]string{filepath.Join(root, "bin"), toolsDir, env.Getenv("PATH")}, ":"))
		env.Setenv("HOME", filepath.Join(env.WorkDir, ".home"))
		env.Setenv("KUBECONFIG", cluster.Kubeconfig)
		env.Setenv("CHART", filepath.Join(programsDir, "chart.tgz"))
		env.Setenv("CRDS", filepath.Join(programsDir, "cert-manager.crds.yaml"))
		env.Setenv("EXAMPLES", filepath.Join(root, "examples", "cert-manager"))
		return nil
	}})
}
