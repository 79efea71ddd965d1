package export_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

// checkout returns a shell in a copy of what builds refit, with the user's Go
// settings and caches, so that a build leaves nothing in the real checkout.
func checkout(t *testing.T) shell {
	s := newShell(t)
	settings, err := exec.Command("go", "env", "GOCACHE", "GOMODCACHE", "GOPATH", "GOFLAGS", "CGO_ENABLED").Output()
	if err != nil {
		t.Fatal(err)
	}
	values := strings.Split(string(settings), "\n")
	for i, name := range []string{"GOCACHE", "GOMODCACHE", "GOPATH", "GOFLAGS", "CGO_ENABLED"} {
		s.env = append(s.env, name+"="+values[i])
	}
	s.env = append(s.env, "GOPROXY=off", "PATH="+os.Getenv("PATH"))

	s.dir = t.TempDir()
	for _, pattern := range []string{"*.go", "go.*", "cmd", "internal", "docs", "plugin*", ".goreleaser.yaml"} {
		names, _ := filepath.Glob(filepath.Join("../..", pattern))
		if output, err := exec.Command("cp", append(append([]string{"-R"}, names...), s.dir)...).CombinedOutput(); err != nil {
			t.Fatalf("copying %s: %v\n%s", pattern, err, output)
		}
	}
	return s
}

func TestPackages(t *testing.T) {
	source := checkout(t)
	t.Run("checkout", func(t *testing.T) {
		for _, helm := range []string{"helm3", "helm4"} {
			s := newShell(t)
			s.env = append(slices.Clone(source.env), "HOME="+s.dir)
			usePlugin(s, helm, source.dir, "checkout-"+helm)
		}
	})
	t.Run("archive", func(t *testing.T) {
		if !hasTool("goreleaser") {
			t.Skip("goreleaser comes only from conda-forge, which needs micromamba")
		}
		source.T = t
		archive := buildArchive(source)
		s := newShell(t)
		// A path with a space in it must work too.
		unpacked := filepath.Join(t.TempDir(), "my tools")
		s.run("mkdir", unpacked)
		s.run("tar", "-xzf", archive, "-C", unpacked)
		refit := filepath.Join(unpacked, "refit/bin/refit")
		s.contains(s.run(refit, "version"), "SNAPSHOT")
		s.run(refit, "apply", "unpacked", widgets(t), "-n", "unpacked", "--create-namespace", "--set", "installCRDs=true,group=archive.example.com")
		s.contains(s.run("helm", "status", "unpacked", "-n", "unpacked"), "STATUS: deployed")
		s.run("kubectl", "get", "widgets.archive.example.com")
		for _, helm := range []string{"helm3", "helm4"} {
			s := newShell(t)
			s.env = append(s.env, "PATH="+binDir)
			usePlugin(s, helm, filepath.Join(unpacked, "refit"), "archive-"+helm)
			s.contains(s.run(helm, "plugin", "list"), "SNAPSHOT")
		}
	})
}

func widgets(t *testing.T) string {
	dir, err := filepath.Abs("testdata/widgets")
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func usePlugin(s shell, helm, from, namespace string) {
	s.Helper()
	chart := widgets(s.T)
	s.run(helm, "plugin", "install", from)
	s.contains(s.run(helm, "refit", "apply", "--help"), "helm refit apply RELEASE SOURCE")
	s.contains(s.run(helm, "__complete", "refit", "export", ""), "argocd")

	values := "installCRDs=true,group=" + namespace + ".example.com"
	_, err := s.try(helm, "refit", "plan", "w", chart, "-n", namespace, "--create-namespace", "--set", values, "--detailed-exitcode")
	if exit := new(exec.ExitError); !errors.As(err, &exit) || exit.ExitCode() != 2 {
		s.Errorf("%s refit plan --detailed-exitcode: %v, want exit code 2", helm, err)
	}
	s.run(helm, "refit", "-n", namespace, "apply", "w", chart, "--create-namespace", "--set", values)
	s.run("kubectl", "get", "deployment", "w", "-n", namespace)

	s.run(helm, "refit", "export", "flux", "w", chart, "-n", namespace, "--out", "flux")
	s.contains(s.read("flux/release/helmrelease.yaml"), "targetNamespace: "+namespace)
	refusal, _ := s.try(helm, "refit", "plan", "w", chart, "--kube-context", "elsewhere")
	s.contains(refusal, `context "elsewhere" does not exist`)
}

// buildArchive runs the release's configuration for this platform alone, and
// with Go's default flags: any others would compile every dependency anew.
func buildArchive(s shell) string {
	var config map[string]any
	if err := yaml.Unmarshal([]byte(s.read(".goreleaser.yaml")), &config); err != nil {
		s.Fatal(err)
	}
	build := config["builds"].([]any)[0].(map[string]any)
	build["goos"], build["goarch"] = []string{runtime.GOOS}, []string{runtime.GOARCH}
	delete(build, "env")
	delete(build, "flags")
	narrowed, err := yaml.Marshal(config)
	if err != nil {
		s.Fatal(err)
	}
	s.write(".goreleaser.yaml", string(narrowed))
	s.run("goreleaser", "release", "--snapshot", "--clean")
	archives, _ := filepath.Glob(filepath.Join(s.dir, "bin/dist/refit_*.tar.gz"))
	if len(archives) != 1 {
		s.Fatalf("want one archive, got %v", archives)
	}
	return archives[0]
}
