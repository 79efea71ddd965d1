package artifact

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strings"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/registry"
	repo "helm.sh/helm/v4/pkg/repo/v1"

	"github.com/refit-k8s/refit/internal/doing/source"
)

// Chart returns the archive of a chart from a Helm repository or an OCI registry. version may be a range, or empty for the newest.
func (s *Store) Chart(ctx context.Context, remote Remote, name, version string) ([]byte, error) {
	type key struct {
		Remote
		name, version string
	}
	return Once(s, key{remote, name, version}, func() (data []byte, err error) {
		if onWeb(remote.URL) {
			data, err = s.fromRepository(remote, name, version)
		} else {
			remote.URL = strings.TrimSuffix(remote.URL, "/") + "/" + name
			data, _, err = s.Pull(ctx, remote, OfVersion(version), registry.ChartLayerMediaType)
		}
		if err != nil {
			return nil, fmt.Errorf("fetching chart %s: %w", strings.TrimSpace(name+" "+version), err)
		}
		return data, nil
	})
}

func onWeb(address string) bool {
	return strings.HasPrefix(address, "http://") || strings.HasPrefix(address, "https://")
}

func (s *Store) fromRepository(remote Remote, name, version string) ([]byte, error) {
	index, err := s.index(remote)
	if err != nil {
		return nil, err
	}
	return s.fromIndex(index, remote, name, version)
}

func (s *Store) fromIndex(index *repo.IndexFile, remote Remote, name, version string) ([]byte, error) {
	entry, err := index.Get(name, version)
	if err != nil || len(entry.URLs) == 0 {
		return nil, fmt.Errorf("%s has no such chart or version", remote)
	}
	address, err := repo.ResolveReferenceURL(remote.URL, entry.URLs[0])
	if err != nil {
		return nil, err
	}
	return s.cachedChart(strings.TrimPrefix(entry.Digest, "sha256:"), func() ([]byte, error) { return s.download(address, remote) })
}

func (s *Store) index(remote Remote) (*repo.IndexFile, error) {
	return Once(s, remote, func() (*repo.IndexFile, error) {
		address, err := repo.ResolveReferenceURL(remote.URL, "index.yaml")
		if err != nil {
			return nil, err
		}
		data, err := s.download(address, remote)
		if err != nil {
			return nil, err
		}
		index, err := s.parseIndex(address, data)
		if err != nil { // it could quote what any address answers
			return nil, fmt.Errorf("%s has no valid index.yaml", remote)
		}
		return index, nil
	})
}

// File downloads a file with no credentials.
func (s *Store) File(address string) ([]byte, error) {
	return Once(s, address, func() ([]byte, error) { return s.download(address, Remote{}) })
}

// download sends a repository's credentials only to its own scheme, host and port, unless the user has said --pass-credentials.
func (s *Store) download(address string, repository Remote) ([]byte, error) {
	u, err := parse(address)
	if err != nil {
		return nil, err
	}
	fetch := s.credentials(repository)
	if home, err := url.Parse(repository.URL); !fetch.PassCredentialsAll && (err != nil || home.Scheme != u.Scheme || home.Host != u.Host) {
		fetch = s.flags(Remote{})
	}
	return source.Download(u, fetch)
}

// credentials are the flags', with those of `helm repo add` for that URL laid over them.
func (s *Store) credentials(repository Remote) action.ChartPathOptions {
	fetch := s.flags(repository)
	file, _ := repo.LoadFile(s.spec.Settings.RepositoryConfig) // there need be none
	for _, entry := range file.Repositories {
		if strings.TrimSuffix(entry.URL, "/") != strings.TrimSuffix(repository.URL, "/") {
			continue
		}
		if entry.Username != "" {
			fetch.Username = entry.Username
			fetch.Password = entry.Password
			fetch.PassCredentialsAll = entry.PassCredentialsAll
		}
		fetch.CertFile = cmp.Or(entry.CertFile, fetch.CertFile)
		fetch.KeyFile = cmp.Or(entry.KeyFile, fetch.KeyFile)
		fetch.CaFile = cmp.Or(entry.CAFile, fetch.CaFile)
		fetch.InsecureSkipTLSVerify = fetch.InsecureSkipTLSVerify || entry.InsecureSkipTLSVerify
		break
	}
	return fetch
}

// flags returns those for fetching, without the credentials unless the host is trusted.
func (s *Store) flags(remote Remote) action.ChartPathOptions {
	if remote.Trusted {
		return s.spec.Fetch
	}
	return action.ChartPathOptions{CaFile: s.spec.Fetch.CaFile, InsecureSkipTLSVerify: s.spec.Fetch.InsecureSkipTLSVerify}
}
