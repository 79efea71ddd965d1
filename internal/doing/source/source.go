// Package source turns a chart, manifests or a kustomization into the objects
// and hooks that it asks for.
package source

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"helm.sh/helm/v4/pkg/action"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/cli"
	"helm.sh/helm/v4/pkg/cli/values"
	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Spec says where a source is and how to fill it in.
type Spec struct {
	Ref      string
	Stdin    io.Reader
	Settings *cli.EnvSettings
	Fetch    action.ChartPathOptions
	// Archive, unless it is nil, is the chart that Ref and Fetch name.
	Archive []byte

	Flags  values.Options
	Values map[string]any // laid over the flags' values

	PostRenderer     string
	PostRendererArgs []string

	dependencyUpdate bool
	rendering        rendering
}

// Filled reports whether it has values, a post-renderer or a chart's repository or version.
func (spec Spec) Filled() bool {
	flags := spec.Flags
	given := slices.Concat(flags.ValueFiles, flags.Values, flags.StringValues, flags.FileValues, flags.JSONValues, flags.LiteralValues)
	return len(given)+len(spec.Values) > 0 || spec.PostRenderer+spec.Fetch.RepoURL+spec.Fetch.Version != ""
}

// With returns the spec with values that were read already, in place of its own.
func (spec Spec) With(read map[string]any) Spec {
	spec.Flags = values.Options{}
	spec.Values = read
	return spec
}

func (spec Spec) stdin() io.Reader { return cmp.Or[io.Reader](spec.Stdin, os.Stdin) }

// Source is a loaded source, ready to be rendered any number of times.
type Source struct {
	// Values are the user's.
	Values map[string]any

	chart *chart.Chart // nil for manifests; each render changes a copy
	docs  []manifest.Doc
	post  postRenderer
	limit budget

	rendering rendering
	findings  []model.Finding // about the values files
}

// Metadata names the chart. Manifests get a name too, since Helm needs one.
func (s *Source) Metadata() *chart.Metadata {
	if s.chart != nil {
		return s.chart.Metadata
	}
	return &chart.Metadata{APIVersion: chart.APIVersionV2, Name: "manifests", Version: model.NoVersion}
}

// IsChart reports whether the source has templates and takes values.
func (s *Source) IsChart() bool { return s.chart != nil }

// Docs returns the manifests as they were read, and none for a chart. Changing
// one changes the source.
func (s *Source) Docs() []manifest.Doc { return s.docs }

// Load fetches and reads a source.
func Load(spec Spec) (*Source, error) {
	s := &Source{rendering: spec.rendering}
	if err := s.read(spec); err != nil {
		return nil, err
	}
	if s.chart == nil && spec.Fetch.Verify {
		return nil, fmt.Errorf("--verify needs a packaged chart, and %s holds manifests", spec.Ref)
	}
	var err error
	s.Values, s.findings, err = readValues(spec)
	if err != nil {
		return nil, err
	}
	if s.chart == nil && len(s.Values) > 0 {
		return nil, fmt.Errorf("%s holds manifests, which are not templates and take no values", spec.Ref)
	}
	s.post, err = findPostRenderer(spec)
	return s, err
}

func (s *Source) read(spec Spec) error {
	if spec.Archive != nil {
		return s.unpackChart(spec.Ref, spec.Archive)
	}
	if spec.Ref == "-" {
		data, err := s.limit.read("standard input", spec.stdin())
		if err != nil {
			return err
		}
		return s.readBytes("stdin", data)
	}
	if spec.Fetch.RepoURL != "" {
		return s.fetchChart(spec)
	}
	if u, err := url.Parse(spec.Ref); err == nil && isWeb(u) {
		if strings.HasSuffix(u.Path, ".tgz") || spec.Fetch.Verify {
			return s.fetchChart(spec)
		}
		data, err := s.limit.download(u, spec.Fetch)
		if err != nil {
			return fmt.Errorf("cannot get the source: %w", err)
		}
		return s.readBytes(path.Base(u.Path), data)
	}
	info, err := os.Stat(spec.Ref)
	switch {
	case errors.Is(err, fs.ErrNotExist) && looksLocal(spec.Ref):
		return fmt.Errorf("source %s not found: there is no such file or folder", spec.Ref)
	case err != nil, spec.Fetch.Verify, has(spec.Ref, "Chart.yaml"):
		return s.fetchChart(spec)
	case !info.IsDir():
		data, err := s.limit.readFile(spec.Ref)
		if err != nil {
			return err
		}
		return s.readBytes(spec.Ref, data)
	case has(spec.Ref, konfig.RecognizedKustomizationFileNames()...):
		return s.kustomize(spec.Ref)
	}
	return s.readFolder(spec.Ref)
}

// looksLocal tells a missing path from repo/name and other remote references.
func looksLocal(ref string) bool {
	return !strings.Contains(ref, "://") && (filepath.IsAbs(ref) || strings.HasPrefix(ref, ".") ||
		strings.Count(ref, "/") != 1 || isManifestFile(ref) || strings.HasSuffix(ref, ".tgz"))
}

func has(dir string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	})
}

// readBytes reads a packaged chart or manifest text.
func (s *Source) readBytes(name string, data []byte) error {
	if bytes.HasPrefix(data, []byte{0x1f, 0x8b}) {
		return s.unpackChart(name, data)
	}
	return s.addManifest(name, data)
}

func isManifestFile(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name)))
}

// decode turns a file's bytes into UTF-8, honouring a byte-order mark.
func decode(name string, data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator), data)
	if err != nil {
		return nil, manifest.NotText(name)
	}
	return text, nil
}

func (s *Source) addManifest(name string, data []byte) error {
	text, err := s.limit.text(name, data)
	if err == nil {
		s.docs = append(s.docs, manifest.Split(name, text)...)
	}
	return err
}

// readFolder reads every manifest below dir, passing over hidden files and
// folders. It spends no work on any until all are known to be within the limit.
func (s *Source) readFolder(dir string) error {
	var paths []string
	contents := map[string][]byte{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(dir, name)
		hidden := name != "." && strings.HasPrefix(filepath.Base(name), ".")
		switch {
		case err != nil:
			return fmt.Errorf("reading %s: %w", dir, err)
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden || entry.IsDir() || !isManifestFile(name):
			return nil
		}
		paths = append(paths, path)
		contents[path], err = s.limit.readFile(path)
		return err
	})
	for i := 0; i < len(paths) && err == nil; i++ {
		err = s.addManifest(paths[i], contents[paths[i]])
	}
	return err
}
