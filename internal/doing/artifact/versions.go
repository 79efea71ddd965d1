package artifact

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/helmpath"
	"helm.sh/helm/v4/pkg/registry"
	repo "helm.sh/helm/v4/pkg/repo/v1"
	orasregistry "oras.land/oras-go/v2/registry"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/doing/source"
)

// Published names a chart as Helm's commands do: repo/name, an oci:// reference, or a name with the URL of its repository.
type Published struct {
	Chart, Repo        string
	Trusted, PlainHTTP bool // as in a Remote
}

func (p Published) String() string {
	if p.Repo == "" {
		return p.Chart
	}
	return p.Chart + " of " + Remote{URL: p.Repo}.String()
}

// At returns the chart of that name in a Helm repository or an OCI registry.
func At(address, name string) Published {
	if onWeb(address) {
		return Published{Chart: name, Repo: address}
	}
	return Published{Chart: "oci://" + strings.TrimSuffix(strings.TrimPrefix(address, "oci://"), "/") + "/" + name}
}

// Versions returns all of a chart's. For repo/name they are those of the last `refit repo update`.
func (s *Store) Versions(ctx context.Context, p Published) ([]string, error) {
	if registry.IsOCI(p.Chart) {
		return s.tags(ctx, Remote{URL: p.Chart, Trusted: p.Trusted, PlainHTTP: p.PlainHTTP})
	}
	var index *repo.IndexFile
	var err error
	name := p.Chart
	if p.Repo != "" {
		index, err = s.index(Remote{URL: p.Repo, Trusted: p.Trusted})
	} else {
		var alias string
		alias, name, _ = strings.Cut(p.Chart, "/")
		index, err = s.cachedIndex(alias)
	}
	if err != nil {
		return nil, err
	}
	if len(index.Entries[name]) == 0 {
		return nil, fmt.Errorf("there is no chart %s", p)
	}
	return model.Map(index.Entries[name], func(entry *repo.ChartVersion) string { return entry.Version }), nil
}

// Load is source.Load for one of the Versions. Helm's own way there parses every repository's index for each
// chart, so that is left to the charts that need it: for a registry, a getter plugin or a signature.
func (s *Store) Load(ctx context.Context, spec source.Spec, p Published, version string) (_ *source.Source, err error) {
	spec.Ref = p.Chart
	spec.Fetch = s.credentials(Remote{URL: p.Repo, Trusted: p.Trusted})
	spec.Fetch.RepoURL = p.Repo
	spec.Fetch.Version = version
	spec.Fetch.PlainHTTP = p.PlainHTTP || s.spec.Fetch.PlainHTTP
	alias, name, _ := strings.Cut(p.Chart, "/")
	file, _ := repo.LoadFile(s.spec.Settings.RepositoryConfig) // there need be none
	switch entry := file.Get(alias); {
	case s.spec.Fetch.Verify:
		spec.Fetch.Verify = true
		spec.Fetch.Keyring = s.spec.Fetch.Keyring
	case onWeb(p.Repo):
		spec.Archive, err = s.Chart(ctx, Remote{URL: p.Repo, Trusted: p.Trusted}, p.Chart, version)
	case p.Repo == "" && entry != nil && onWeb(entry.URL):
		spec.Archive, err = s.fromAlias(alias, Remote{URL: entry.URL, Trusted: p.Trusted}, name, version)
	}
	if err != nil {
		return nil, err
	}
	return source.Load(spec)
}

func (s *Store) fromAlias(alias string, remote Remote, name, version string) ([]byte, error) {
	index, err := s.cachedIndex(alias)
	if err != nil {
		return nil, err
	}
	return s.fromIndex(index, remote, name, version)
}

func (s *Store) tags(ctx context.Context, from Remote) ([]string, error) {
	ctx, cancel := bounded(ctx)
	defer cancel()
	repository, err := s.repository(from)
	if err != nil {
		return nil, err
	}
	tags, err := orasregistry.Tags(ctx, repository)
	return model.Map(tags, func(tag string) string { return strings.ReplaceAll(tag, "_", "+") }), err
}

func (s *Store) cachedIndex(alias string) (*repo.IndexFile, error) {
	return Once(s, [2]string{"cached index", alias}, func() (*repo.IndexFile, error) {
		file := filepath.Join(s.spec.Settings.RepositoryCache, helmpath.CacheIndexFile(alias))
		data, err := os.ReadFile(file)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("there is no index of the repository %s; run `refit repo update`", alias)
		}
		if err != nil {
			return nil, err
		}
		index, err := s.parseIndex(file, data)
		if err != nil {
			return nil, fmt.Errorf("the index of the repository %s is damaged; run `refit repo update`", alias)
		}
		return index, nil
	})
}

// Configured finds a chart in the user's repositories. Charts share names, so it must have that version with that appVersion.
func (s *Store) Configured(name, version, appVersion string) (Published, bool) {
	file, _ := repo.LoadFile(s.spec.Settings.RepositoryConfig) // there need be none
	for _, entry := range file.Repositories {
		index, err := s.cachedIndex(entry.Name)
		if err == nil && slices.ContainsFunc(index.Entries[name], func(c *repo.ChartVersion) bool { return c.Version == version && c.AppVersion == appVersion }) {
			return Published{Chart: entry.Name + "/" + name}, true
		}
	}
	return Published{}, false
}
