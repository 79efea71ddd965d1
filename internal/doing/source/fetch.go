package source

import (
	"bytes"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"helm.sh/helm/v4/pkg/action"
	helmchart "helm.sh/helm/v4/pkg/chart"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/downloader"
	"helm.sh/helm/v4/pkg/getter"
	"helm.sh/helm/v4/pkg/registry"
	"k8s.io/client-go/transport"

	"github.com/refit-k8s/refit/internal/deciding/model"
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
	if err := s.loadChart(name, file); !spec.dependencyUpdate || !errors.Is(err, errDependencies) {
		return err
	}
	if err := updateDependencies(spec, file); err != nil {
		return fmt.Errorf("updating the dependencies of chart %s: %w", name, err)
	}
	return s.loadChart(name, file)
}

func (s *Source) loadChart(name, file string) error {
	return s.takeChart(name, new(chartGuard).path(file), func() (*chart.Chart, error) { return loader.Load(file) })
}

func registryClient(spec Spec) (*registry.Client, error) {
	fetch := spec.Fetch
	config, err := tlsConfig(fetch)
	if err != nil {
		return nil, err
	}
	options := []registry.ClientOption{
		registry.ClientOptEnableCache(true),
		registry.ClientOptWriter(io.Discard),
		registry.ClientOptCredentialsFile(spec.Settings.RegistryConfig),
		registry.ClientOptBasicAuth(fetch.Username, fetch.Password),
	}
	if config != nil {
		options = append(options, registry.ClientOptHTTPClient(&http.Client{
			Transport: &http.Transport{TLSClientConfig: config, Proxy: http.ProxyFromEnvironment},
		}))
	} else if fetch.PlainHTTP {
		options = append(options, registry.ClientOptPlainHTTP())
	}
	return registry.NewClient(options...)
}

func tlsConfig(fetch action.ChartPathOptions) (*tls.Config, error) {
	config, err := transport.TLSConfigFor(&transport.Config{TLS: transport.TLSConfig{
		CAFile: fetch.CaFile, CertFile: fetch.CertFile, KeyFile: fetch.KeyFile, Insecure: fetch.InsecureSkipTLSVerify,
	}})
	if err != nil {
		return nil, fmt.Errorf("the TLS settings: %w", err)
	}
	return config, nil
}

func (s *Source) unpackChart(name string, data []byte) error {
	refusal := new(chartGuard).archive("", bytes.NewReader(data), 0)
	return s.takeChart(name, refusal, func() (*chart.Chart, error) { return loader.LoadArchive(bytes.NewReader(data)) })
}

// takeChart loads and checks a chart, unless a chartGuard has refused it with err.
func (s *Source) takeChart(name string, err error, load func() (*chart.Chart, error)) error {
	if err == nil {
		s.chart, err = load()
	}
	if err != nil {
		return fmt.Errorf("cannot load chart %s: %w", name, err)
	}
	if kind := s.chart.Metadata.Type; kind != "" && kind != "application" {
		return fmt.Errorf("%s is a %s chart, which cannot be installed", name, kind)
	}
	if err := checkDefaults(s.chart); err != nil {
		return fmt.Errorf("cannot load chart %s: %w", name, err)
	}
	needed := model.Map(s.chart.Metadata.Dependencies, func(d *chart.Dependency) helmchart.Dependency { return d })
	if err := action.CheckDependencies(s.chart, needed); err != nil {
		return fmt.Errorf("chart %s %w; run `refit dependency build`, or pass --dependency-update: %w", name, errDependencies, err)
	}
	return nil
}

var errDependencies = errors.New("lacks dependencies")

// updateDependencies fills a chart folder's charts/, and writes its Chart.lock.
func updateDependencies(spec Spec, dir string) error {
	client, err := registryClient(spec)
	if err != nil {
		return err
	}
	settings := spec.Settings
	manager := downloader.Manager{
		Out: io.Discard, ChartPath: dir, Keyring: spec.Fetch.Keyring, Getters: getter.All(settings), RegistryClient: client,
		RepositoryConfig: settings.RepositoryConfig, RepositoryCache: settings.RepositoryCache, ContentCache: settings.ContentCache,
	}
	if text := os.Getenv("SOURCE_DATE_EPOCH"); text != "" {
		seconds, err := strconv.ParseInt(text, 10, 64)
		if err != nil || seconds < 0 {
			return fmt.Errorf("SOURCE_DATE_EPOCH=%s is no number of seconds", text)
		}
		manager.SourceDateEpoch = new(time.Unix(seconds, 0).UTC())
	}
	return manager.Update()
}

func isWeb(u *url.URL) bool { return u.Scheme == "http" || u.Scheme == "https" }

// HTTPClient returns one with the TLS settings of some flags.
func HTTPClient(fetch action.ChartPathOptions) (*http.Client, error) {
	if fetch.InsecureSkipTLSVerify {
		fetch.CaFile = "" // Helm takes both flags, and client-go does not
	}
	config, err := tlsConfig(fetch)
	return &http.Client{
		Timeout:   getter.DefaultHTTPTimeout * time.Second,
		Transport: &http.Transport{TLSClientConfig: config, Proxy: http.ProxyFromEnvironment, DisableCompression: true, DisableKeepAlives: true},
	}, err
}

// Download gets one file, within the limit.
func Download(u *url.URL, fetch action.ChartPathOptions) ([]byte, error) {
	return new(budget).download(u, fetch)
}

// download stands in for Helm's getter, which reads without end.
func (b *budget) download(u *url.URL, fetch action.ChartPathOptions) ([]byte, error) {
	client, err := HTTPClient(fetch)
	if err != nil {
		return nil, err
	}
	request := &http.Request{URL: u, Header: http.Header{"User-Agent": {"refit"}}}
	if fetch.Username != "" && fetch.Password != "" {
		request.SetBasicAuth(fetch.Username, fetch.Password)
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answers %s", u.Redacted(), response.Status)
	}
	return b.read(u.Redacted(), response.Body)
}
