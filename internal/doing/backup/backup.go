// Package backup is the archive format: one .tar.gz of plain YAML files, perhaps
// encrypted with age, as docs/formats.md describes it.
package backup

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Format is the version of the layout that refit writes.
const Format = 1

const headerName, footerName = "backup.yaml", "end.yaml"

// Header is an archive's first entry.
type Header struct {
	Format    int       `json:"format"`
	Created   time.Time `json:"created"`
	Action    string    `json:"action"`
	Release   string    `json:"release,omitempty"`
	Namespace string    `json:"namespace,omitempty"`
	Groups    []string  `json:"groups,omitempty"`
	// Round orders the archives of one command, which share the rest of their header.
	Round int `json:"round,omitempty"`
}

// footer is an archive's last entry. Without it the archive is incomplete.
type footer struct {
	Objects int `json:"objects"`
}

// Writer streams objects into an archive that appears, whole, on Commit.
type Writer struct {
	path    string
	created time.Time
	file    *os.File

	mu      sync.Mutex
	cipher  io.WriteCloser
	zip     *gzip.Writer
	tar     *tar.Writer
	objects int
}

// Create starts an archive that only its owner can read. With recipients, it is encrypted on its way to the disk.
func Create(file string, header Header, recipients ...Recipient) (*Writer, error) {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return nil, err
	}
	temp, err := os.CreateTemp(filepath.Dir(file), ".refit-backup-*") // mode 0600
	if err != nil {
		return nil, err
	}
	w := &Writer{path: file, created: header.Created, file: temp}
	if w.cipher, err = encrypting(temp, recipients); err != nil {
		w.Discard()
		return nil, err
	}
	w.zip = gzip.NewWriter(w.cipher)
	w.tar = tar.NewWriter(w.zip)
	header.Format = Format
	if err := w.entry(headerName, manifest.Marshal(header)); err != nil {
		w.Discard()
		return nil, err
	}
	return w, nil
}

// Add writes one object as the server gave it, less its managedFields. It is
// safe for concurrent use.
func (w *Writer) Add(obj *unstructured.Unstructured) error {
	content := maps.Clone(obj.Object)
	if metadata, ok := content["metadata"].(map[string]any); ok {
		metadata = maps.Clone(metadata)
		delete(metadata, "managedFields")
		content["metadata"] = metadata
	}
	text := manifest.Marshal(content)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.objects++
	return w.entry(EntryName(model.IDOf(obj)), text)
}

// EntryName returns an object's path in an archive.
func EntryName(id model.ObjectID) string {
	return path.Join("objects", folderName(id.GroupKind().String()), folderName(cmp.Or(id.Namespace, "_cluster")), url.QueryEscape(id.Name)+".yaml")
}

// folderName is never "..", which would lead tar out of the folder that it unpacks into.
func folderName(name string) string {
	if strings.Trim(name, ".") == "" {
		return strings.Repeat("%2E", len(name))
	}
	return url.PathEscape(name)
}

func (w *Writer) entry(name, text string) error {
	if err := w.tar.WriteHeader(&tar.Header{Name: name, Mode: 0o600, Size: int64(len(text) + 1), ModTime: w.created}); err != nil {
		return err
	}
	_, err := io.WriteString(w.tar, text+"\n")
	return err
}

// Commit puts the archive in place and returns its path. An earlier backup may
// hold the only copy of something, so a name that is taken gets a number.
func (w *Writer) Commit() (string, error) {
	if err := errors.Join(w.entry(footerName, manifest.Marshal(footer{w.objects})), w.tar.Close(), w.zip.Close(), w.cipher.Close(), w.file.Sync(), w.file.Close()); err != nil {
		return "", err
	}
	for n := 1; ; n++ {
		name := numbered(w.path, n)
		if _, err := os.Lstat(name); errors.Is(err, fs.ErrNotExist) {
			return name, os.Rename(w.file.Name(), name)
		} else if err != nil {
			return "", err
		}
	}
}

func numbered(file string, n int) string {
	if n == 1 {
		return file
	}
	if plain, encrypted := strings.CutSuffix(file, ageEnding); encrypted {
		return numbered(plain, n) + ageEnding
	}
	ext := filepath.Ext(file)
	if stem := file[:len(file)-len(ext)]; filepath.Ext(stem) == ".tar" {
		ext = ".tar" + ext
	}
	return fmt.Sprintf("%s-%d%s", file[:len(file)-len(ext)], n, ext)
}

// Discard removes an archive that was not committed. After Commit it does nothing.
func (w *Writer) Discard() {
	_ = w.file.Close()
	_ = os.Remove(w.file.Name())
}

// DefaultPath returns a place under the user's state folder.
func DefaultPath(header Header) (string, error) {
	state := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		state = filepath.Join(home, ".local", "state")
	}
	name := header.Action + "-" + header.Created.UTC().Format("20060102T150405Z") + ".tar.gz"
	if header.Release != "" {
		name = header.Namespace + "_" + header.Release + "_" + name
	}
	return filepath.Join(state, "refit", name), nil
}
