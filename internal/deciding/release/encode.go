package release

import (
	"bufio"
	"cmp"
	helmgzip "compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"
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
	if writeStrings(bufio.NewWriter(gzip.NewWriter(&bounded{most: 4 * room})), record.Config) != nil {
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
// hardest, which takes many times as long for a small saving; this does so only to make it fit.
func Encode(stored *helm.Release, most int) ([]byte, error) {
	quick := &bounded{most: most}
	small := &bounded{most: most}
	zip := func(w io.WriteCloser) error { return cmp.Or(json.NewEncoder(w).Encode(stored), w.Close()) }
	if zip(gzip.NewWriter(quick)) == nil {
		return base64.StdEncoding.AppendEncode(nil, quick.data), nil
	}
	w, _ := helmgzip.NewWriterLevel(small, helmgzip.BestCompression) // the level is valid
	if err := zip(w); err != nil {
		return nil, err
	}
	return base64.StdEncoding.AppendEncode(nil, small.data), nil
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
