package export

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

const (
	helmReleaseFile = "helmrelease.yaml"
	sourceFile      = "source.yaml"
)

// exported is the HelmRelease of an export for Flux.
type exported struct {
	*helmRelease
	id identity
}

// exportedIn returns nil for an export without a HelmRelease. A file that cannot
// be read or has been spoilt counts as none, since writing over it fails anyway.
func exportedIn(read func(name string) []byte) *exported {
	all, _ := helmReleasesIn(manifest.Split(helmReleaseFile, string(read(path.Join(releaseDir, helmReleaseFile)))))
	if len(all) == 0 {
		return nil
	}
	var copied struct{ Name string }
	var registry object[sourceSpec]
	if chart := all[0].Spec.Chart; chart != nil && chart.Spec.SourceRef.Kind == "GitRepository" {
		_ = yaml.Unmarshal(read(path.Join(path.Base(chart.Spec.Chart), "Chart.yaml")), &copied)
	}
	_ = yaml.Unmarshal(read(path.Join(releaseDir, sourceFile)), &registry)
	_, pushed := path.Split(registry.Spec.URL)
	id := all[0].identity()
	id.chart = cmp.Or(id.chart, copied.Name, pushed)
	return &exported{all[0], id}
}

func exportedTo(dir string) *exported {
	return exportedIn(func(name string) []byte {
		data, _ := fs.ReadFile(os.DirFS(dir), name)
		return data
	})
}

func (e *exported) hasTakenOver() bool { return e.Annotations[tookOver] != "" }

// checkReplacement refuses files that would end the release of the export in dir, or drop what that has inherited.
func (e *exported) checkReplacement(files Files, dir string) error {
	file := filepath.Join(dir, releaseDir, helmReleaseFile)
	next := exportedIn(func(name string) []byte { return files[name] })
	if next == nil {
		return fmt.Errorf("this export would remove %s, and Flux would uninstall the release; if you mean that, delete %s first", e, file)
	}
	if next.chartMayChange() {
		next.id.chart = ""
	}
	if e.hasTakenOver() && !next.hasTakenOver() {
		return fmt.Errorf("%s has the identity and the settings of a HelmRelease that it replaced; to keep them, pass %s", dir, model.Command("--helmrelease", file))
	}
	if changes := e.id.changesTo(next.id); len(changes) > 0 {
		return fmt.Errorf("this export would change %s, and Flux would uninstall or abandon the release of %s; if you mean that, delete %s first",
			strings.Join(changes, " and "), e, file)
	}
	return nil
}
