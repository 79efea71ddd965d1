package source

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"time"

	"helm.sh/helm/v4/pkg/downloader"
	"helm.sh/helm/v4/pkg/getter"
)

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
