package source

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/refit-k8s/refit/internal/deciding/manifest"
)

const deepestSubChart = 16

var errSubCharts = fmt.Errorf("sub-charts are nested more than %d deep, which is refit's limit", deepestSubChart)

// chartGuard goes through a chart before Helm's loader does, which gives each
// packaged sub-chart a limit of its own, counts no empty files, and expands
// aliases. Damage that is no matter of limits is left for the loader to report.
type chartGuard struct {
	budget
	aliases manifest.Aliases
}

// parsed matches the files that Helm does more with than to keep them.
var parsed = regexp.MustCompile(`^(charts/[^/_.][^/]*/)*((Chart|requirements)\.(yaml|lock)|values\.(yaml|schema\.json)|charts/[^/_.][^/]*\.tgz)$`)

func (g *chartGuard) path(name string) error {
	if has(name, "Chart.yaml") {
		return g.folder(name, "")
	}
	return g.open(name, func(r io.Reader) error { return g.archive("", r, 0) })
}

func (g *chartGuard) open(name string, use func(io.Reader) error) error {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return nil //nolint:nilerr // the loader's to report
	}
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	return use(file)
}

// folder checks the chart that lies at dir below root.
func (g *chartGuard) folder(root, dir string) error {
	for _, inner := range []string{dir, path.Join(dir, "charts")} {
		entries, _ := os.ReadDir(filepath.Join(root, inner)) // a chart need have no charts/
		for _, entry := range entries {
			var err error
			name := path.Join(inner, entry.Name())
			if parsed.MatchString(name) {
				err = g.open(filepath.Join(root, name), func(r io.Reader) error { return g.file(name, counted{r, &g.budget}, depthOf(name)) })
			} else if marker := path.Join(name, "Chart.yaml"); parsed.MatchString(marker) && has(root, marker) {
				err = g.folder(root, name)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// depthOf counts the sub-charts in a name that parsed matches.
func depthOf(name string) int { return (strings.Count(name, "/") + 1) / 2 }

// archive checks a packaged chart, whose files are named after prefix in messages.
func (g *chartGuard) archive(prefix string, r io.Reader, depth int) error {
	zipped, err := gzip.NewReader(r)
	if err != nil {
		return onlyLimit(err)
	}
	for archive := tar.NewReader(counted{zipped, &g.budget}); ; {
		entry, err := archive.Next()
		if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return onlyLimit(err)
		}
		name := nameInChart(entry.Name)
		if entry.Size > Largest-g.used {
			return fmt.Errorf("%s: unpacked, %w", prefix+name, errTooLarge)
		}
		// A sparse file takes less of the stream than it unpacks to.
		end := g.used + entry.Size
		if parsed.MatchString(name) {
			if err := g.file(prefix+name, archive, depth+depthOf(name)); err != nil {
				return err
			}
		}
		if _, err := io.Copy(io.Discard, archive); err != nil {
			return onlyLimit(err)
		}
		g.used = max(g.used, end)
	}
}

// nameInChart drops an entry's first folder, as the loader does.
func nameInChart(entry string) string {
	_, name, windows := strings.Cut(entry, `\`)
	if !windows {
		_, name, _ = strings.Cut(entry, "/")
	}
	return path.Clean(strings.ReplaceAll(name, `\`, "/"))
}

func onlyLimit(err error) error {
	if errors.Is(err, errTooLarge) {
		return fmt.Errorf("unpacked, %w", errTooLarge)
	}
	return nil
}

func (g *chartGuard) file(name string, r io.Reader, depth int) error {
	if depth > deepestSubChart {
		return errSubCharts
	}
	if path.Ext(name) == ".tgz" {
		return g.archive(name+"/", r, depth)
	}
	data, err := io.ReadAll(r)
	if err != nil {
		return onlyLimit(err)
	}
	if path.Ext(name) == ".json" {
		return g.nodes.Add(name, string(data))
	}
	text, err := g.text(name, data)
	if err != nil {
		return err
	}
	return g.aliases.Add(manifest.Doc{Path: name, Line: 1, Text: text})
}

// checkDefaults holds the values of a loaded chart to the limit on nesting.
func checkDefaults(ch *chart.Chart) error {
	if err := manifest.CheckNesting(ch.Values); err != nil {
		return fmt.Errorf("%s/values.yaml: %w", ch.ChartFullPath(), err)
	}
	for _, sub := range ch.Dependencies() {
		if err := checkDefaults(sub); err != nil {
			return err
		}
	}
	return nil
}
