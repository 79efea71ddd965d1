package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func output(t *testing.T, dir string, env []string, name string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", name, strings.Join(args, " "), err, out)
	}
	return string(out)
}

// TestGoInstall installs refit by its module path from a git URL, as anybody
// outside the checkout would, and then runs the demo with that binary.
func TestGoInstall(t *testing.T) {
	const module = "github.com/refit-k8s/refit"
	root, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	// The repository holds the files as they are now, committed or not.
	work, repository := t.TempDir(), filepath.Join(t.TempDir(), "refit")
	git := []string{
		"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url.file://" + repository + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
	}
	output(t, work, git, "git", "init", "--quiet", "--bare", "--initial-branch=main", repository)
	const date = "2000-01-01T00:00:00Z" // the same files give the same version, which Go's caches know
	tree := append([]string{"GIT_DIR=" + repository, "GIT_WORK_TREE=" + root, "GIT_AUTHOR_DATE=" + date, "GIT_COMMITTER_DATE=" + date}, git...)
	output(t, root, tree, "git", "add", "--", "go.mod", "go.sum", ":(glob)*.go", "cmd", "internal")
	output(t, root, tree, "git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--quiet", "--message=test")
	commit := strings.TrimSpace(output(t, root, tree, "git", "rev-parse", "HEAD"))

	// Dependencies come from the module cache or, where a build has not needed them, as they do for a build.
	cache, proxy, _ := strings.Cut(strings.TrimSpace(output(t, root, nil, "go", "env", "GOMODCACHE", "GOPROXY")), "\n")
	env := append([]string{
		"GOBIN=" + work, "GONOPROXY=" + module, "GOSUMDB=off", "GOPROXY=file://" + filepath.Join(cache, "cache", "download") + "," + proxy,
	}, git...)
	output(t, work, env, "go", "install", module+"/cmd/refit@"+commit)

	path := "PATH=" + strings.Join([]string{work, toolsDir, os.Getenv("PATH")}, string(os.PathListSeparator))
	shown := output(t, work, []string{path, "HOME=" + work, "KUBECONFIG=" + startCluster(t).Kubeconfig}, filepath.Join(root, "examples", "demo.sh"))
	for _, want := range []string{"invalid ownership metadata", "field is immutable", "Installed release", "Upgraded release", "Uninstalled release", "with the same UIDs"} {
		if !strings.Contains(shown, want) {
			t.Errorf("the demo does not show %q:\n%s", want, shown)
		}
	}
}
