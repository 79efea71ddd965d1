package source

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"

	"helm.sh/helm/v4/pkg/action"
	helmchart "helm.sh/helm/v4/pkg/chart"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/getter"
	"helm.sh/helm/v4/pkg/registry"
	"k8s.io/client-go/transport"
)

// fetchChart finds a chart as Helm does, with the user's repositories and credentials.
func (s *Source) fetchChart(spec Spec) error {
	install := action.NewInstall(action.NewConfiguration())
	install.ChartPathOptions = spec.Fetch
	if registry.IsOCI(spec.Ref) || spec.Fetch.RepoURL != "" || !has(spec.Ref, "") {
		client, err := registryClient(spec)
		if err != nil {
			return err
		}
		install.SetRegistryClient(client)
	}
	name := spec.Ref
	if u, err := url.Parse(name); err == nil && u.User != nil {
		name = u.Redacted()
	}
	file, err := install.LocateChart(spec.Ref, spec.Settings)
	if err != nil {
		return fmt.Errorf("cannot get chart %s: %s", name, strings.ReplaceAll(err.Error(), spec.Ref, name))
	}
	if s.chart, err = loader.Load(file); err != nil {
		return fmt.Errorf("cannot load chart %s: %w", name, err)
	}
	return s.checkChart(name)
}

func registryClient(spec Spec) (*registry.Client, error) {
	fetch := spec.Fetch
	tls, err := transport.TLSConfigFor(&transport.Config{TLS: transport.TLSConfig{
		CAFile: fetch.CaFile, CertFile: fetch.CertFile, KeyFile: fetch.KeyFile, Insecure: fetch.InsecureSkipTLSVerify,
	}})
	if err != nil {
		return nil, fmt.Errorf("the registry's TLS settings: %w", err)
	}
	options := []registry.ClientOption{
		registry.ClientOptEnableCache(true),
		registry.ClientOptWriter(io.Discard),
		registry.ClientOptCredentialsFile(spec.Settings.RegistryConfig),
		registry.ClientOptBasicAuth(fetch.Username, fetch.Password),
	}
	if tls != nil {
		options = append(options, registry.ClientOptHTTPClient(&http.Client{
			Transport: &http.Transport{TLSClientConfig: tls, Proxy: http.ProxyFromEnvironment},
		}))
	} else if fetch.PlainHTTP {
		options = append(options, registry.ClientOptPlainHTTP())
	}
	return registry.NewClient(options...)
}

// download reads a URL that may hold manifests or a chart.
func (s *Source) download(spec Spec, u *url.URL) error {
	fetch := spec.Fetch
	client, err := getter.NewHTTPGetter(
		getter.WithURL(spec.Ref),
		getter.WithBasicAuth(fetch.Username, fetch.Password),
		getter.WithTLSClientConfig(fetch.CertFile, fetch.KeyFile, fetch.CaFile),
		getter.WithInsecureSkipVerifyTLS(fetch.InsecureSkipTLSVerify),
	)
	if err != nil {
		return err
	}
	data, err := client.Get(spec.Ref)
	if err != nil {
		return fmt.Errorf("cannot get the source: %s", strings.ReplaceAll(err.Error(), spec.Ref, u.Redacted()))
	}
	return s.readBytes(path.Base(u.Path), data.Bytes())
}

func (s *Source) unpackChart(name string, data []byte) (err error) {
	if s.chart, err = loader.LoadArchive(bytes.NewReader(data)); err != nil {
		return fmt.Errorf("cannot load chart %s: %w", name, err)
	}
	return s.checkChart(name)
}

func (s *Source) checkChart(name string) error {
	if kind := s.chart.Metadata.Type; kind != "" && kind != "application" {
		return fmt.Errorf("%s is a %s chart, which cannot be installed", name, kind)
	}
	var needed []helmchart.Dependency
	for _, d := range s.chart.Metadata.Dependencies {
		needed = append(needed, d)
	}
	if err := action.CheckDependencies(s.chart, needed); err != nil {
		return fmt.Errorf("chart %s lacks dependencies; run `helm dependency build`: %w", name, err)
	}
	return nil
}
