package sandbox_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/refit-k8s/refit/internal/sandbox"
)

func TestLifeOfASandbox(t *testing.T) {
	kubeconfig, before := usersCluster(t)
	tmp := ownTempDir(t)

	var log strings.Builder
	ctx, cancel := context.WithCancel(t.Context())
	s, err := sandbox.Start(ctx, sandbox.Options{BinDir: binDir, Log: &log})
	cancel() // The sandbox must outlive the context of its start.
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Stop() })

	client := kubernetes.NewForConfigOrDie(s.Config)
	if _, err := client.CoreV1().ServiceAccounts("default").Get(t.Context(), "default", metav1.GetOptions{}); err != nil {
		t.Error(err)
	}
	if edit, err := client.RbacV1().ClusterRoles().Get(t.Context(), "edit", metav1.GetOptions{}); err != nil || len(edit.Rules) == 0 {
		t.Errorf("the edit role is not filled (error: %v)", err)
	}
	if info, err := os.Stat(s.Kubeconfig); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the kubeconfig is not private: %v (error: %v)", info, err)
	}

	for range 2 {
		if err := s.Stop(); err != nil {
			t.Errorf("Stop: %v", err)
		}
	}
	checkNothingLeft(t, tmp)
	if !strings.Contains(log.String(), "\nkube-apiserver: ") {
		t.Errorf("the log lacks the API server's lines:\n%s", &log)
	}
	if after, _ := os.ReadFile(kubeconfig); string(after) != before {
		t.Errorf("the user's kubeconfig is now:\n%s", after)
	}
}

// usersCluster points the environment at a server that no request may reach.
func usersCluster(t *testing.T) (path, content string) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("the user's cluster got %s %s", r.Method, r.URL)
	}))
	t.Cleanup(server.Close)
	path = filepath.Join(t.TempDir(), "config")
	content = `{"apiVersion": "v1", "kind": "Config", "current-context": "mine",
		"clusters": [{"name": "mine", "cluster": {"server": "` + server.URL + `"}}],
		"contexts": [{"name": "mine", "context": {"cluster": "mine"}}]}`
	writeFile(t, path, content)
	t.Setenv("KUBECONFIG", path)
	t.Setenv("USE_EXISTING_CLUSTER", "true")
	t.Setenv("ETCD_LISTEN_CLIENT_URLS", server.URL)
	return path, content
}

func TestFailedStartQuotesTheProgram(t *testing.T) {
	bin := withAPIServer(t, "echo 'unknown flag: --frob' >&2; exit 1")
	tmp := ownTempDir(t)
	_, err := sandbox.Start(t.Context(), sandbox.Options{BinDir: bin})
	if err == nil || !strings.Contains(err.Error(), "kube-apiserver ended") || !strings.Contains(err.Error(), "--frob") {
		t.Errorf("got %v, want the program's name and its last words", err)
	}
	checkNothingLeft(t, tmp)
}

func TestLostPortIsTriedAgain(t *testing.T) {
	bin := withAPIServer(t, `if [ -e "$0.ran" ]; then echo 'second start'; else : >"$0.ran"; echo 'bind: address already in use'; fi`)
	if _, err := sandbox.Start(t.Context(), sandbox.Options{BinDir: bin}); err == nil || !strings.Contains(err.Error(), "second start") {
		t.Errorf("got %v, want the failure of the second start", err)
	}
}

func TestStartCanBeAbandoned(t *testing.T) {
	tmp := ownTempDir(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if _, err := sandbox.Start(ctx, sandbox.Options{BinDir: binDir, Log: onWrite(cancel)}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}
	checkNothingLeft(t, tmp)
}

type onWrite func()

func (f onWrite) Write(data []byte) (int, error) {
	f()
	return len(data), nil
}

func TestBinDir(t *testing.T) {
	root := t.TempDir()
	deep := filepath.Join(root, "a", "b")
	if err := os.MkdirAll(deep, 0o700); err != nil {
		t.Fatal(err)
	}
	t.Chdir(deep)
	t.Setenv("REFIT_SANDBOX_BIN", "")
	if _, err := sandbox.BinDir(); err == nil || !strings.Contains(err.Error(), "make tools") {
		t.Errorf("without tools: %v, want a pointer to make tools", err)
	}

	want := filepath.Join(root, ".tools", "bin")
	for _, program := range []string{"etcd", "kube-apiserver", "kube-controller-manager"} {
		writeFile(t, filepath.Join(want, program), "")
	}
	if got, err := sandbox.BinDir(); got != want {
		t.Errorf("below a checkout: %q (error: %v), want %q", got, err, want)
	}

	t.Setenv("REFIT_SANDBOX_BIN", deep)
	if _, err := sandbox.BinDir(); err == nil || !strings.Contains(err.Error(), "REFIT_SANDBOX_BIN: "+deep) {
		t.Errorf("with the variable naming an empty folder: %v, want an error that names both", err)
	}
}

// withAPIServer returns a folder with the real etcd, and a shell script for the API server.
func withAPIServer(t *testing.T, script string) string {
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "kube-apiserver"), "#!/bin/sh\n"+script)
	for _, program := range []string{"etcd", "kube-controller-manager"} {
		if err := os.Symlink(filepath.Join(binDir, program), filepath.Join(dir, program)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o700)); err != nil {
		t.Fatal(err)
	}
}

func ownTempDir(t *testing.T) string {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	return dir
}

func checkNothingLeft(t *testing.T, tmp string) {
	t.Helper()
	if files, err := os.ReadDir(tmp); err != nil || len(files) > 0 {
		t.Errorf("files are left: %v (error: %v)", files, err)
	}
	if processes := processesIn(tmp); len(processes) > 0 {
		t.Errorf("processes are left: %v", processes)
	}
}

// processesIn returns the /proc folders of the processes that work under dir. It finds none outside Linux.
func processesIn(dir string) []string {
	var found []string
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		if cwd, _ := os.Readlink(process + "/cwd"); strings.HasPrefix(cwd, dir) {
			found = append(found, process)
		}
	}
	return found
}
