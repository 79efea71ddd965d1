package e2e

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/rogpeppe/go-internal/testscript"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	repo "helm.sh/helm/v4/pkg/repo/v1"
)

// TestRepositories checks repositories against an older checkout, which takes no cluster. $NS is shop.
func TestRepositories(t *testing.T) {
	t.Parallel()
	words := maps.Clone(commands)
	for word, code := range map[string]int{"refit": 0, "refused": 1, "blocked": 3} {
		words[word] = func(ts *testscript.TestScript, _ bool, args []string) { exits(ts, code, args) }
	}
	// passes ARGS and blocks ARGS check repo/cluster against base/cluster.
	for word, code := range map[string]int{"passes": 0, "blocks": 3} {
		words[word] = func(ts *testscript.TestScript, _ bool, args []string) {
			exits(ts, code, append([]string{"check", "repo/cluster", "--old", "base/cluster"}, args...))
		}
	}
	testscript.Run(t, testscript.Params{Dir: "testdata/repositories", Cmds: words, Condition: condition, Setup: func(env *testscript.Env) error {
		env.Setenv("PATH", refitDir+string(os.PathListSeparator)+toolsDir+string(os.PathListSeparator)+env.Getenv("PATH"))
		env.Setenv("HOME", filepath.Join(env.WorkDir, ".home"))
		env.Setenv("PLANS", filepath.Join(env.WorkDir, ".plans"))
		env.Setenv("NS", "shop")
		return (&world{}).layOutFiles(env)
	}})
}

func exits(ts *testscript.TestScript, want int, args []string) {
	got := 0
	if exit, failed := errors.AsType[*exec.ExitError](ts.Exec("refit", args...)); failed {
		got = exit.ExitCode()
	}
	if got != want {
		ts.Fatalf("refit exited with %d, want %d", got, want)
	}
}

const repositoryURL = "https://git.example.com/platform.git"

// git-repository makes repo a Git checkout with a remote.
func gitRepository(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(ts.Exec("git", "init", "--quiet", "--initial-branch=main", "repo"))
	for _, setting := range [][2]string{{"remote.origin.url", repositoryURL}, {"user.name", "test"}, {"user.email", "test@example.com"}} {
		ts.Check(ts.Exec("git", "-C", "repo", "config", setting[0], setting[1]))
	}
}

// merged makes base a copy of repo, and reverted the other way round.
func merged(ts *testscript.TestScript, _ bool, _ []string)   { copyCheckout(ts, "repo", "base") }
func reverted(ts *testscript.TestScript, _ bool, _ []string) { copyCheckout(ts, "base", "repo") }

func copyCheckout(ts *testscript.TestScript, from, to string) {
	entries, _ := os.ReadDir(ts.MkAbs(to))
	for _, entry := range entries {
		if entry.Name() != ".git" {
			ts.Check(os.RemoveAll(filepath.Join(ts.MkAbs(to), entry.Name())))
		}
	}
	ts.Check(fs.WalkDir(os.DirFS(ts.MkAbs(from)), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".git":
			return cmp.Or(err, fs.SkipDir)
		case entry.IsDir():
			return nil
		}
		return copyFile(filepath.Join(ts.MkAbs(from), name), filepath.Join(ts.MkAbs(to), name), strings.NewReplacer())
	}))
}

// change FILE [OLD NEW]... is edit, in place.
func change(ts *testscript.TestScript, _ bool, args []string) {
	edit(ts, false, append([]string{args[0]}, args...))
}

// publish [name=NAME] version=VERSION [crds/]FILE... adds a chart to the Helm repository in the folder charts.
func publish(ts *testscript.TestScript, _ bool, args []string) {
	makeChart(ts, false, append([]string{".chart"}, args...))
	chart, err := loader.Load(ts.MkAbs(".chart"))
	ts.Check(err)
	_, err = chartutil.Save(chart, ts.MkAbs("charts"))
	ts.Check(err)
	index, err := repo.IndexDirectory(ts.MkAbs("charts"), "")
	ts.Check(err)
	ts.Check(index.WriteFile(ts.MkAbs("charts/index.yaml"), 0o600))
}

// valid-sarif holds the last output to SARIF's schema.
func validSARIF(ts *testscript.TestScript, _ bool, _ []string) {
	report, err := sarif.FromString(ts.ReadFile("stdout"), sarif.WithStrictValidation())
	ts.Check(err)
	ts.Check(report.Validate())
}

// at-most-lines N holds the last output to a length.
func atMostLines(ts *testscript.TestScript, _ bool, args []string) {
	if lines := strings.Count(ts.ReadFile("stdout")+ts.ReadFile("stderr"), "\n"); lines > number(ts, args[0]) {
		ts.Fatalf("the output has %d lines", lines)
	}
}
