package artifact

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/fluxcd/pkg/tar"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/registry"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content"
	orasregistry "oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"

	"github.com/refit-k8s/refit/internal/doing/source"
)

// Reference is a tag or a digest by its Name, or else the highest tag in a Range among those that match a Filter.
type Reference struct{ Name, Range, Filter string }

// OfVersion returns the Reference for a chart's version or range of versions.
func OfVersion(version string) Reference {
	if _, err := semver.StrictNewVersion(strings.TrimPrefix(version, "v")); err == nil {
		return Reference{Name: strings.ReplaceAll(version, "+", "_")}
	}
	return Reference{Range: cmp.Or(version, "*")}
}

// Pull returns an OCI artifact's layer of a media type or, for "", its first, and the digest of its manifest.
func (s *Store) Pull(ctx context.Context, from Remote, reference Reference, mediaType string) (data []byte, digest string, err error) {
	type key struct {
		Remote
		Reference
		mediaType string
	}
	type pulled struct {
		data   []byte
		digest string
	}
	layer, err := Once(s, key{from, reference, mediaType}, func() (layer pulled, err error) {
		layer.data, layer.digest, err = s.pull(ctx, from, reference, mediaType)
		return layer, err
	})
	if err != nil {
		return nil, "", fmt.Errorf("pulling %s at %s: %w", from, cmp.Or(reference.Name, reference.Range), err)
	}
	return layer.data, layer.digest, nil
}

func (s *Store) pull(ctx context.Context, from Remote, reference Reference, mediaType string) ([]byte, string, error) {
	ctx, cancel := bounded(ctx)
	defer cancel()
	repository, err := s.repository(from)
	if err != nil {
		return nil, "", err
	}
	name, err := resolveTag(ctx, repository, reference)
	if err != nil {
		return nil, "", err
	}
	descriptor, data, err := oras.FetchBytes(ctx, repository, name, oras.DefaultFetchBytesOptions)
	if err != nil {
		return nil, "", err
	}
	var manifest ocispec.Manifest
	if json.Unmarshal(data, &manifest) != nil {
		return nil, "", errors.New("its manifest is not valid")
	}
	i := slices.IndexFunc(manifest.Layers, func(layer ocispec.Descriptor) bool { return mediaType == "" || layer.MediaType == mediaType })
	if i < 0 || manifest.Layers[i].Size > source.Largest {
		return nil, "", fmt.Errorf("it has no layer %s within refit's limit", mediaType)
	}
	layer := manifest.Layers[i]
	fetch := func() ([]byte, error) { return content.FetchAll(ctx, repository, layer) }
	if digest, sha256 := strings.CutPrefix(string(layer.Digest), "sha256:"); sha256 && layer.MediaType == registry.ChartLayerMediaType {
		data, err = s.cachedChart(digest, fetch)
	} else {
		data, err = fetch()
	}
	return data, descriptor.Digest.Encoded(), err
}

func resolveTag(ctx context.Context, repository *remote.Repository, reference Reference) (string, error) {
	if reference.Range == "" {
		return reference.Name, nil
	}
	filter, err := regexp.Compile(reference.Filter)
	if err != nil {
		return "", err
	}
	tags, err := orasregistry.Tags(ctx, repository)
	if err != nil {
		return "", err
	}
	return highest(slices.DeleteFunc(tags, func(tag string) bool { return !filter.MatchString(tag) }), reference.Range)
}

// repository logs in as Helm does: with the flags, with `helm registry login` or with Docker's configuration.
func (s *Store) repository(from Remote) (*remote.Repository, error) {
	repository, err := remote.NewRepository(strings.TrimPrefix(from.URL, "oci://"))
	if err != nil {
		return nil, err
	}
	fetch := s.flags(from)
	client := &auth.Client{Cache: auth.NewCache(), Header: http.Header{"User-Agent": {"refit"}}}
	client.Credential, err = s.login(repository.Reference.Host(), fetch)
	if err != nil {
		return nil, err
	}
	client.Client, err = source.HTTPClient(fetch)
	repository.Client = client
	repository.PlainHTTP = from.PlainHTTP || s.spec.Fetch.PlainHTTP
	return repository, err
}

func (s *Store) login(host string, fetch action.ChartPathOptions) (auth.CredentialFunc, error) {
	if fetch.Username != "" {
		return auth.StaticCredential(host, auth.Credential{Username: fetch.Username, Password: fetch.Password}), nil
	}
	helm, err := credentials.NewStore(s.spec.Settings.RegistryConfig, credentials.StoreOptions{})
	if err != nil {
		return nil, err
	}
	docker, err := credentials.NewStoreFromDocker(credentials.StoreOptions{})
	if err != nil {
		return nil, err
	}
	return credentials.Credential(credentials.NewStoreWithFallbacks(helm, docker)), nil
}

// Unpack returns the files of a gzipped archive, less its links.
func (s *Store) Unpack(data []byte) (Files, error) {
	files, err := s.NewFiles()
	if err != nil {
		return files, err
	}
	return files, tar.Untar(bytes.NewReader(data), files.Dir, tar.WithSkipSymlinks(), tar.WithMaxUntarSize(source.Largest))
}
