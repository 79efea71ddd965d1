package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/checks"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/showing/plain"
	"github.com/refit-k8s/refit/internal/showing/report"
)

// A Fix goes through the report, the filter, a real shell and the flag, and then overrides one check for one object.
func TestFixCanBePasted(t *testing.T) {
	names := []string{
		"plain", "system:viewer", "Cluster Viewers", "two  spaces ", "it's", `"quoted"`, "a;echo b", "a$(echo b)`echo c`", "*", `back\slash`,
		"a,b", "a,rejected", "a,rejected=b", "one\n::error::two", "tab\t", "##[error]", "100%25", "ü\u00a0\u202e",
	}
	for _, name := range names {
		id := model.NewID(model.ClusterRole, "", name)
		finding := check.Unowned.Block(id, "It exists.", "{option}", check.Unowned.AllowFor(id))
		var printed strings.Builder
		if err := report.Write(plain.NewWriter(&printed), &model.Result{Status: model.Blocked, Findings: []model.Finding{finding}}, report.Style{}); err != nil {
			t.Fatal(err)
		}
		_, flag, _ := strings.Cut(printed.String(), "Fix: pass ")
		out, err := exec.CommandContext(t.Context(), "sh", "-c", `printf '%s\n' `+flag).Output()
		words := strings.Split(strings.TrimSuffix(string(out), "\n"), "\n")
		if err != nil || len(words) != 2 {
			t.Fatalf("%s: %v: the shell read %q", flag, err, words)
		}
		var specs []string
		if err := (allowFlag{&specs}).Set(words[1]); err != nil {
			t.Fatal(err)
		}
		allowed, err := checks.Allow(specs)
		if err != nil || len(allowed) != 1 {
			t.Fatalf("%s: %v: %v", flag, err, allowed)
		}
		for _, other := range names {
			if has := allowed.Has(check.Unowned, model.NewID(model.ClusterRole, "", other)); has != (other == name) {
				t.Errorf("%s overrides the check for %q: %v", flag, other, has)
			}
		}
	}
}

func TestAllowTakesLists(t *testing.T) {
	for list, want := range map[string][]string{
		"":                               nil,
		"unowned,rejected":               {"unowned", "rejected"},
		"unowned,nonsense":               {"unowned", "nonsense"},
		"unowned=a,rejected=b, kept":     {"unowned=a", "rejected=b", " kept"},
		"unowned=a,b c,rejected":         {"unowned=a,b c", "rejected"},
		"unowned=a,nonsense=b":           {"unowned=a", "nonsense=b"},
		`"unowned=a,rejected",forbidden`: {"unowned=a,rejected", "forbidden"},
	} {
		var got []string
		if err := (allowFlag{&got}).Set(list); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: %v: %q", list, err, got)
		}
	}
}

func TestExportedCRDsStartNoCommand(t *testing.T) {
	file := filepath.Join(t.TempDir(), "crd.yaml")
	err := os.WriteFile(file, []byte(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: as.example.com},
  spec: {group: example.com, names: {kind: A, plural: as}, scope: Cluster, versions: [{name: v1, served: true, storage: true,
  schema: {openAPIV3Schema: {type: object, description: "One.\n::error::two ##[error]"}}}]}}`), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	if _, stdout, stderr := run(t, "export", "crds", file); !strings.Contains(stdout, `"description": "One.\n::error::two ##\u005berror]"`) {
		t.Errorf("got\n%s%s", stdout, stderr)
	}
}

func TestCompletionScriptsPassUnchanged(t *testing.T) {
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		var want strings.Builder
		root := newRoot()
		root.SetArgs([]string{"completion", shell})
		root.SetOut(&want)
		if err := root.Execute(); err != nil {
			t.Fatal(err)
		}
		if _, got, _ := run(t, "completion", shell); got == "" || got != want.String() {
			t.Errorf("the script for %s has changed on its way out", shell)
		}
	}
}
