package export

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"path"
	"strings"

	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/registry"
	repo "helm.sh/helm/v4/pkg/repo/v1"

	"github.com/refit-k8s/refit/internal/doing/source"
)

// remote is a chart that an engine can fetch by itself.
type remote struct {
	// url is the repository's or, in a registry, that of the chart's parent. It holds no credentials.
	url           string
	name, version string

	plainHTTP, passCredentials bool
	// The engine needs Secrets for these.
	login, tls bool
}

func (r *remote) isOCI() bool { return registry.IsOCI(r.url) }

// locate returns nil for a chart that has to be copied: a local one, or one
// that was named by its archive's URL, its digest or a downloader plugin's scheme.
func locate(spec source.Spec, metadata *chart.Metadata) (*remote, error) {
	fetch := spec.Fetch
	r := &remote{
		url: fetch.RepoURL, name: spec.Ref, version: metadata.Version,
		plainHTTP: fetch.PlainHTTP, passCredentials: fetch.PassCredentialsAll,
		login: fetch.Username != "", tls: fetch.CaFile != "" || fetch.CertFile != "",
	}
	_, missing := os.Stat(spec.Ref)
	switch {
	case r.url != "":
	case registry.IsOCI(spec.Ref) && !strings.Contains(spec.Ref, "@"):
		var tag string
		r.url, r.name = path.Split(spec.Ref)
		r.name, tag, _ = strings.Cut(r.name, ":")
		r.version = cmp.Or(tag, r.version)
	case missing == nil || spec.Ref == "-" || strings.Contains(spec.Ref, "://"):
		return nil, nil
	default:
		if err := r.inRepository(spec.Ref, spec.Settings.RepositoryConfig); err != nil {
			return nil, err
		}
	}
	address, err := url.Parse(r.url)
	if err != nil || address.Scheme != "http" && address.Scheme != "https" && !r.isOCI() {
		return nil, nil //nolint:nilerr // Helm has fetched the chart, so it can be copied
	}
	r.login = r.login || address.User != nil
	address.User = nil
	r.url = strings.TrimSuffix(address.String(), "/")
	return r, nil
}

func (r *remote) inRepository(ref, config string) error {
	alias, name, _ := strings.Cut(ref, "/")
	file, err := repo.LoadFile(config)
	if err != nil {
		return fmt.Errorf("finding the repository %s: %w", alias, err)
	}
	entry := file.Get(alias)
	if entry == nil {
		return fmt.Errorf("%s lists no repository %s", config, alias)
	}
	r.url = entry.URL
	r.name = name
	r.login = r.login || entry.Username != ""
	r.tls = r.tls || entry.CAFile != "" || entry.CertFile != ""
	r.passCredentials = r.passCredentials || entry.PassCredentialsAll
	return nil
}
