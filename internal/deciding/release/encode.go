package release

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"strings"

	helm "helm.sh/helm/v4/pkg/release/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// room is what a record may take of a Secret or ConfigMap, less a margin for
// the statuses and times that a run adds.
const room = corev1.MaxSecretSize - 4096

// Fits reports whether a record fits into a Secret or ConfigMap.
func Fits(record *model.Record) bool {
	// JSON is made in memory, so values that are far too large are found without it.
	w, _ := gzip.NewWriterLevel(&bounded{most: 4 * room}, 4) // the level is valid
	if writeStrings(bufio.NewWriter(w), record.Config) != nil {
		return false
	}
	_, err := Encode(ToHelm(record), room)
	return !errors.Is(err, errNoRoom) // the write itself reports values that do not encode
}

func writeStrings(w *bufio.Writer, values map[string]any) (err error) {
	for _, value := range values {
		if table, ok := value.(map[string]any); ok {
			err = cmp.Or(err, writeStrings(w, table))
		} else if text, ok := value.(string); ok && len(text) > room {
			_, err = w.WriteString(text)
		}
	}
	return err
}

var errNoRoom = errors.New("the record would pass 1 MiB")

// bounded takes what fits into a record once it is base64.
type bounded struct {
	data []byte
	most int
}

func (b *bounded) Write(p []byte) (int, error) {
	if base64.StdEncoding.EncodedLen(len(b.data)+len(p)) > b.most {
		return 0, errNoRoom
	}
	b.data = append(b.data, p...)
	return len(p), nil
}

// Encode returns a record as Helm stores it, in at most so many bytes. Helm always compresses
// hardest, which takes five times as long to save a few percent; this does so only to make it fit.
func Encode(stored *helm.Release, most int) (_ []byte, err error) {
	for _, level := range []int{4, gzip.BestCompression} {
		zipped := &bounded{most: most}
		w, _ := gzip.NewWriterLevel(zipped, level) // the levels are valid
		if err = cmp.Or(json.NewEncoder(w).Encode(stored), w.Close()); err == nil {
			return base64.StdEncoding.AppendEncode(nil, zipped.data), nil
		}
	}
	return nil, err
}

// DecodeManifest reads a record's names and Manifest from the Secret or ConfigMap that holds it, and passes over its chart.
func DecodeManifest(holder *unstructured.Unstructured) (*model.Record, error) {
	var text io.Reader = strings.NewReader(model.Text(holder.Object, "data", "release"))
	if model.Is(model.IDOf(holder), model.Secret) {
		text = base64.NewDecoder(base64.StdEncoding, text)
	}
	unzipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, text))
	if err != nil {
		return nil, err
	}
	var stored struct {
		Name, Namespace, Manifest string
		Version                   int
	}
	err = json.NewDecoder(unzipped).Decode(&stored)
	return &model.Record{StorageNamespace: holder.GetNamespace(), Release: &helm.Release{
		Name: stored.Name, Namespace: cmp.Or(stored.Namespace, holder.GetNamespace()), Version: stored.Version, Manifest: stored.Manifest,
	}}, err
}
