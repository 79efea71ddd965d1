package artifact

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"

	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/downloader"
	repo "helm.sh/helm/v4/pkg/repo/v1"
)

// Helm's content cache keeps charts and parsed indexes from one command to the next. It is only ever asked for a digest:
// what a version or a tag stands for is read anew by each command. One that cannot be read or written is as good as empty.

func (s *Store) cache() *downloader.DiskCache {
	return &downloader.DiskCache{Root: s.spec.Settings.ContentCache}
}

func (s *Store) recall(key [sha256.Size]byte, kind string) []byte {
	file, _ := s.cache().Get(key, kind)
	data, _ := os.ReadFile(file)
	return data
}

func (s *Store) keep(key [sha256.Size]byte, kind string, data []byte) {
	_, _ = s.cache().Put(key, bytes.NewReader(data), kind)
}

// cachedChart returns the archive with a SHA-256 digest, which fetch gets if the cache lacks it.
func (s *Store) cachedChart(digest string, fetch func() ([]byte, error)) ([]byte, error) {
	decoded, err := hex.DecodeString(digest)
	if err != nil || len(decoded) != sha256.Size {
		return fetch()
	}
	key := [sha256.Size]byte(decoded)
	if data := s.recall(key, downloader.CacheChart); sha256.Sum256(data) == key {
		return data, nil
	}
	data, err := fetch()
	if err == nil && sha256.Sum256(data) == key {
		s.keep(key, downloader.CacheChart, data)
	}
	return data, err
}

// parsedIndex is what is kept of the last index.yaml that came from one place.
type parsedIndex struct {
	Digest [sha256.Size]byte
	Index  *repo.IndexFile
}

const cacheIndex = ".refit-index"

// parseIndex returns the versions, addresses and digests in an index.yaml.
func (s *Store) parseIndex(place string, data []byte) (*repo.IndexFile, error) {
	key := sha256.Sum256([]byte(place))
	digest := sha256.Sum256(data)
	var parsed parsedIndex
	if json.Unmarshal(s.recall(key, cacheIndex), &parsed) == nil && parsed.Digest == digest {
		return parsed.Index, nil
	}
	files, err := s.NewFiles()
	if err != nil {
		return nil, err
	}
	if err := files.Write("index.yaml", data); err != nil {
		return nil, err
	}
	index, err := repo.LoadIndexFile(filepath.Join(files.Dir, "index.yaml"))
	if err != nil {
		return nil, err
	}
	for _, versions := range index.Entries {
		for i, v := range versions {
			versions[i] = &repo.ChartVersion{Metadata: &chart.Metadata{Version: v.Version, AppVersion: v.AppVersion}, URLs: v.URLs, Digest: v.Digest}
		}
	}
	if text, err := json.Marshal(parsedIndex{digest, index}); err == nil {
		s.keep(key, cacheIndex, text)
	}
	return index, nil
}
