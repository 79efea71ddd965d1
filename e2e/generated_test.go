package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// scripts writes generated scenarios into a new folder.
func scripts(t *testing.T, byName map[string]string) string {
	dir := t.TempDir()
	for name, text := range byName {
		if err := os.WriteFile(filepath.Join(dir, name+".txtar"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// holder is one way to hold a CRD.
type holder struct {
	name string
	// before sets it up as its users do today, with refit only where Helm has no way.
	before string
	// after goes to it with refit, for the CRD in the file $CRD.
	after string
	// release, if set, holds the CRD beside the operator's own release.
	release string
}

var holders = []holder{
	{"kubectl", "kubectl apply -f crd.yaml\nhelm4 install op ./bare", "refit apply op ./bare\nkubectl apply -f $CRD", ""},
	{"templated", "chart c crd.yaml config.yaml\nhelm3 install op ./c", "chart c $CRD config.yaml\nrefit apply op ./c", ""},
	{"folder", "chart c crds/crd.yaml config.yaml\nhelm4 install op ./c", "chart c crds/$CRD config.yaml\nrefit apply op ./c", ""},
	{"chart", "chart c name=crds crd.yaml\nhelm3 install own ./c\nhelm3 install op ./bare",
		"chart c name=crds $CRD\nrefit apply op ./bare\nrefit apply own ./c", "own"},
	{"half", "chart c crd.yaml config.yaml\nrefit apply half ./c --only-crds\nrefit apply op ./c --skip-crds",
		"chart c $CRD config.yaml\nrefit apply op ./bare\nrefit apply half ./c --only-crds", "half"},
}

// TestHolders goes from each way of holding a CRD to each other way. The new
// holder must be able to upgrade it, and plain Helm must then be unable to lose it.
func TestHolders(t *testing.T) {
	all := map[string]string{}
	for _, from := range holders {
		for _, to := range slices.DeleteFunc(slices.Clone(holders), func(h holder) bool { return h.name == from.name }) {
			lines := []string{
				"chart bare config.yaml", from.before, "kubectl wait --for=condition=Established crd/$WIDGETS",
				"kubectl apply -f widgets.yaml", "remember $WIDGETS", "env CRD=crd.yaml", to.after,
			}
			if from.release != "" {
				lines = append(lines, "refit uninstall "+from.release)
			}
			lines = append(lines, "env CRD=crd-next.yaml", to.after, "has crd/$WIDGETS '{..shape.type}' string",
				"helm3 uninstall op "+to.release, "intact", "has $WIDGETS/banner '{.spec.colour}' red")
			all[from.name+"-to-"+to.name] = strings.Join(lines, "\n") + "\n"
		}
	}
	runScripts(t, scripts(t, all), startCluster(t))
}

// TestVersionCorpus installs every crds.yaml of the corpus, a project's versions
// one after another and each on a cluster that lacks its CRDs.
func TestVersionCorpus(t *testing.T) {
	corpus := os.Getenv("REFIT_CORPUS")
	if corpus == "" {
		t.Skip("REFIT_CORPUS is not set")
	}
	files, err := filepath.Glob(filepath.Join(corpus, "*", "*", "crds.yaml"))
	if err != nil || len(files) == 0 {
		t.Fatalf("the corpus has no CRDs (%v)", err)
	}
	projects := map[string]string{}
	for _, file := range files {
		project := filepath.Base(filepath.Dir(filepath.Dir(file)))
		projects[project] += fmt.Sprintf("refit apply crds %[1]s\nstdout '^Installed'\nunchanged apply crds %[1]s\n", file) +
			"refit uninstall crds\ndrop-crds\n"
	}
	runScripts(t, scripts(t, projects), startCluster(t))
}
