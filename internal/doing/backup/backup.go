// Package backup is the archive format: one .tar.gz of plain YAML files, perhaps
// encrypted with age, as docs/formats.md describes it.
package backup

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"errors"
	"io"
	"maps"
	"net/url"
	"path"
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
	Format    int             `json:"format"`
	Created   time.Time       `json:"created"`
	Action    string          `json:"action"`
	Release   string          `json:"release,omitempty"`
	Namespace string          `json:"namespace,omitempty"`
	Groups    []string        `json:"groups,omitempty"`
	Cluster   model.ClusterID `json:"cluster,omitzero"`
	// Round orders the archives of one command, which share the rest of their header.
	Round int `json:"round,omitempty"`
}

// footer is an archive's last entry. Without it the archive is incomplete.
type footer struct {
	Objects int `json:"objects"`
}

// Writer streams objects into an archive.
type Writer struct {
	created time.Time

	mu      sync.Mutex
	cipher  io.WriteCloser
	zip     *gzip.Writer
	tar     *tar.Writer
	objects int
}

// newWriter starts an archive. With recipients, no plain text reaches to.
func newWriter(to io.Writer, header Header, recipients []Recipient) (*Writer, error) {
	cipher, err := encrypting(to, recipients)
	if err != nil {
		return nil, err
	}
	w := &Writer{created: header.Created, cipher: cipher, zip: gzip.NewWriter(cipher)}
	w.tar = tar.NewWriter(w.zip)
	header.Format = Format
	return w, w.entry(headerName, manifest.Marshal(header))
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

func (w *Writer) close() error {
	return errors.Join(w.entry(footerName, manifest.Marshal(footer{w.objects})), w.tar.Close(), w.zip.Close(), w.cipher.Close())
}
