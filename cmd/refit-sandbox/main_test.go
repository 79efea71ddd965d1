//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/refit-k8s/refit/internal/sandbox"
)

var binDir string

// TestMain lets the test binary play refit-sandbox, which saves building it.
func TestMain(m *testing.M) {
	if os.Getenv("BE_REFIT_SANDBOX") != "" {
		main()
		return
	}
	var err error
	if binDir, err = sandbox.BinDir(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	m.Run()
}

func TestRunGivesTheCommandACluster(t *testing.T) {
	t.Parallel()
	p := newProgram(t, "run", "--", "sh", "-c", `
		command -v kubectl
		kubectl get nodes -o name
		kubectl config set-context --current --namespace=other >/dev/null
		echo "helm: ${HELM_KUBECONTEXT-unset} ${HELM_NAMESPACE-unset} ${HELM_DRIVER-unset}"
		cat
		echo complaint >&2
		exit 7`)
	const content = "apiVersion: v1\nkind: Config\n"
	users := filepath.Join(t.TempDir(), "config")
	if err := os.WriteFile(users, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	p.Env = append(p.Env, "KUBECONFIG="+users, "HELM_KUBECONTEXT=mine", "HELM_NAMESPACE=mine", "HELM_DRIVER=configmap")
	p.Stdin = strings.NewReader("input\n")
	p.start()

	want := filepath.Join(binDir, "kubectl") + "\nnode/node-1\nnode/node-2\nhelm: unset unset configmap\ninput\n"
	if got := p.finish(7); got != want {
		t.Errorf("stdout is\n%s\nwant\n%s", got, want)
	}
	if got := p.stderr.String(); got != "complaint\n" {
		t.Errorf("stderr is %q, want only the command's", got)
	}
	if after, _ := os.ReadFile(users); string(after) != content {
		t.Errorf("the user's kubeconfig is now:\n%s", after)
	}
}

func TestRunInACopy(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	note := filepath.Join(folder, "index.yaml")
	if err := os.WriteFile(note, []byte("apiVersion: v1\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	p := newProgram(t, "run", "--in", folder, "--", "sh", "-ec", `helm repo add served "$SANDBOX_URL"; rm index.yaml`)
	home := t.TempDir()
	p.Env = append(p.Env, "HOME="+home, "XDG_CONFIG_HOME=", "XDG_CACHE_HOME=")
	p.start()

	if got := p.finish(0); !strings.Contains(got, "has been added") {
		t.Errorf("stdout is %q", got)
	}
	if _, err := os.Stat(note); err != nil {
		t.Errorf("the command changed the original: %v", err)
	}
	if left, err := os.ReadDir(home); err != nil || len(left) > 0 {
		t.Errorf("the user's home has %v (%v)", left, err)
	}
}

func TestSignalReachesTheCommandWhileTheClusterIsUp(t *testing.T) {
	t.Parallel()
	p := newProgram(t, "run", "sh", "-c", `
		trap 'kubectl get namespace default -o name; kill -TERM $$' INT
		echo waiting
		while sleep 0.1; do :; done`)
	p.start()
	p.line()
	p.signal(syscall.SIGINT)
	if got := p.finish(128 + int(syscall.SIGTERM)); got != "namespace/default\n" {
		t.Errorf("the command's handler printed %q", got)
	}
}

func TestStaysUpUntilASignal(t *testing.T) {
	t.Parallel()
	p := newProgram(t)
	p.start()
	script := p.line() + `"$0" --cache-dir "$1" get namespace default -o name`
	shell := exec.Command("sh", "-ec", script, filepath.Join(binDir, "kubectl"), t.TempDir())
	if out, err := shell.CombinedOutput(); string(out) != "namespace/default\n" {
		t.Errorf("%s\nprinted %q (error: %v)", script, out, err)
	}
	p.signal(syscall.SIGTERM)
	p.finish(0)
}

func TestSignalDuringStartUp(t *testing.T) {
	t.Parallel()
	p := newProgram(t, "run", "--", "echo", "too late")
	p.start()
	p.until("etcd has started", func() bool {
		data, _ := filepath.Glob(filepath.Join(p.tmp, "*", "etcd"))
		return len(data) > 0
	})
	p.signal(syscall.SIGINT)
	if got := p.finish(128 + int(syscall.SIGINT)); got != "" {
		t.Errorf("the command ran and printed %q", got)
	}
}

func TestNoProcessOutlivesAKill(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has a parent-death signal")
	}
	t.Parallel()
	p := newProgram(t, "run", "--", "sh", "-c", `cd "$TMPDIR"; echo waiting; exec sleep 600`)
	p.start()
	p.line()
	if got := p.processes(); len(got) != 4 {
		t.Fatalf("the processes are %v, want the control plane's three and the command", got)
	}
	p.signal(syscall.SIGKILL)
	p.until("every process is gone", func() bool { return len(p.processes()) == 0 })
}

func TestRefusals(t *testing.T) {
	empty := t.TempDir()
	for name, test := range map[string]struct {
		args []string
		code int
		says string
	}{
		"missing command": {[]string{"run", "--", "no-such-command"}, exitNotFound, "no-such-command"},
		"not a program":   {[]string{"run", "--", "./main.go"}, exitCannotRun, "permission denied"},
		"no tools":        {[]string{"--bin", empty, "run", "--", "true"}, exitFailed, "make tools"},
		"run left out":    {[]string{"kubectl"}, exitFailed, "unknown command"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProgram(t, test.args...)
			p.start()
			p.finish(test.code)
			if !strings.Contains(p.stderr.String(), test.says) {
				t.Errorf("stderr is %q, want it to say %q", &p.stderr, test.says)
			}
		})
	}
}
