package source

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/refit-k8s/refit/internal/deciding/manifest"
)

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
