package main

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	chartcommon "helm.sh/helm/v4/pkg/chart/common"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	repo "helm.sh/helm/v4/pkg/repo/v1"

	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Each chart is published in so many versions. The last has its newer contents, and the rest its older.
const versions = 100

const oldest, newest = "1.0.0", "1.99.0"

// published is a chart with a Helm repository of its own.
type published struct {
	name, url string
	// single says that a cluster can have one release of it: it has CRDs, or objects whose names are not the release's.
	single bool
	// size is that of its rendered objects.
	size int
}

// withPackages serves charts on loopback for a part, and adds their repositories to Helm's.
func withPackages(run func(*bench, []published) error) func(*bench) error {
	return func(b *bench) error {
		pairs, err := b.loadPackages()
		if err != nil {
			return err
		}
		server := httptest.NewServer(http.FileServer(http.Dir(filepath.Join(b.dir, "served"))))
		defer server.Close()
		var all []published
		for _, name := range slices.Sorted(maps.Keys(pairs)) {
			p := published{name: name, url: server.URL + "/" + name}
			if err := b.publish(name, pairs[name]); err != nil {
				return err
			}
			if err := b.shell("helm4 repo add --force-update " + name + " " + p.url); err != nil {
				return err
			}
			if err := b.survey(&p); err != nil {
				return err
			}
			all = append(all, p)
		}
		if !slices.ContainsFunc(all, func(p published) bool { return !p.single }) {
			return errors.New("-packages needs a chart that can be installed more than once")
		}
		return run(b, all)
	}
}

// loadPackages returns the two newest versions of each chart in the folder that was named, or else of one from the corpus.
func (b *bench) loadPackages() (map[string][]*helmchart.Chart, error) {
	if b.packages == "" {
		older, err := b.copiable("v1.19.6")
		newer, newerErr := b.copiable("v1.21.1")
		return map[string][]*helmchart.Chart{"cert-manager": {older, newer}}, errors.Join(err, newerErr)
	}
	files, err := filepath.Glob(filepath.Join(b.packages, "*.tgz"))
	if err != nil {
		return nil, err
	}
	pairs := map[string][]*helmchart.Chart{}
	for _, file := range files {
		c, err := loader.Load(file)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		all := pairs[c.Name()]
		all = append(all, c)
		slices.SortFunc(all, func(a, b *helmchart.Chart) int { // the loader has validated them
			return semver.MustParse(a.Metadata.Version).Compare(semver.MustParse(b.Metadata.Version))
		})
		pairs[c.Name()] = all[max(0, len(all)-2):]
	}
	return pairs, nil
}

// copiable makes a chart of cert-manager's manifests, whose objects are named for the release.
func (b *bench) copiable(version string) (*helmchart.Chart, error) {
	text, err := b.fromCorpus("cert-manager", version, "install.yaml")
	text = strings.NewReplacer("name: cert-manager", "name: {{ .Release.Name }}", "namespace: cert-manager", "namespace: {{ .Release.Namespace }}").Replace(text)
	return &helmchart.Chart{
		Metadata:  &helmchart.Metadata{APIVersion: helmchart.APIVersionV2, Name: "cert-manager", Version: version},
		Templates: []*chartcommon.File{{Name: "templates/all.yaml", Data: []byte(text)}},
	}, err
}

func (b *bench) publish(name string, pair []*helmchart.Chart) error {
	dir := filepath.Join(b.dir, "served", name)
	if _, err := os.Stat(dir); err == nil {
		return nil // for an earlier part
	}
	for minor := range versions {
		c := pair[0]
		if minor == versions-1 {
			c = pair[len(pair)-1]
		}
		c.Metadata.Version = fmt.Sprintf("1.%d.0", minor)
		if _, err := chartutil.Save(c, dir); err != nil {
			return err
		}
	}
	index, err := repo.IndexDirectory(dir, "")
	if err != nil {
		return err
	}
	return index.WriteFile(filepath.Join(dir, "index.yaml"), 0o600)
}

// survey renders a chart for two releases.
func (b *bench) survey(p *published) error {
	seen := map[model.ObjectID]bool{}
	for _, release := range []string{"first", "second"} {
		objects, err := b.output(fmt.Sprintf("helm4 template %s %s/%[2]s -n %[1]s --include-crds --no-hooks %[3]s", release, p.name, templateFlags))
		if err != nil {
			return err
		}
		p.size = len(manifest.Join(objects))
		for _, o := range objects {
			p.single = p.single || seen[o.ID]
			seen[o.ID] = true
		}
	}
	return nil
}
