// Package export_test hands refit's exports and packages to the programs that they are for.
package export_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/refit-k8s/refit/internal/sandbox"
	"github.com/refit-k8s/refit/internal/showing/cli"
)

var (
	binDir     string
	kubeconfig string
	// minor is the sandbox's Kubernetes.
	minor uint
)

func TestMain(m *testing.M) {
	refit := func() { os.Exit(cli.Main(context.Background())) }
	testscript.Main(withSandbox{m}, map[string]func(){"refit": refit, "kubectl-refit": refit, "kubectl_complete-refit": refit})
}

type withSandbox struct{ *testing.M }

func (m withSandbox) Run() int {
	sb, err := start()
	if err != nil {
		log.Print(err)
		return 1
	}
	kubeconfig = sb.Kubeconfig
	code := m.M.Run()
	if err := sb.Stop(); err != nil {
		log.Print(err)
		return 1
	}
	return code
}

func start() (_ *sandbox.Sandbox, err error) {
	if binDir, err = sandbox.BinDir(); err != nil {
		return nil, err
	}
	banner, err := exec.Command(filepath.Join(binDir, "kube-apiserver"), "--version").Output()
	if err != nil {
		return nil, fmt.Errorf("asking kube-apiserver for its version: %w", err)
	}
	v, err := version.ParseGeneric(strings.TrimPrefix(strings.TrimSpace(string(banner)), "Kubernetes "))
	if err != nil {
		return nil, err
	}
	minor = v.Minor()
	return sandbox.Start(context.Background(), sandbox.Options{BinDir: binDir, Legacy: minor < 16})
}

// environment holds nothing of the user's but PATH. The test's own refit leads it.
func environment(home string) []string {
	own, rest, _ := strings.Cut(os.Getenv("PATH"), string(os.PathListSeparator))
	return []string{
		"HOME=" + home, "KUBECONFIG=" + kubeconfig,
		"PATH=" + strings.Join([]string{own, binDir, rest}, string(os.PathListSeparator)),
	}
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/scripts",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, environment(filepath.Join(env.WorkDir, ".home"))...)
			return os.CopyFS(filepath.Join(env.WorkDir, "widgets"), os.DirFS("testdata/widgets"))
		},
		// A condition such as [flux] holds if the tools' folder has that program.
		Condition: func(name string) (bool, error) { return hasTool(name), nil },
	})
}

func hasTool(name string) bool {
	_, err := exec.LookPath(filepath.Join(binDir, name))
	return err == nil
}

func corpus(t *testing.T, release string) string {
	t.Helper()
	dir := os.Getenv("REFIT_CORPUS")
	if dir == "" {
		t.Skip("REFIT_CORPUS is not set")
	}
	return filepath.Join(dir, release, "crds.yaml")
}
