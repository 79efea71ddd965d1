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
	text, _ := json.Marshal(ToHelm(record)) // the write itself reports values that do not encode
	if len(text) < room/2 {                 // as most are, and gzip adds next to nothing
		return true
	}
	_, err := compress(text, room)
	return err == nil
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

// Encode returns a record as Helm stores it, in at most so many bytes.
func Encode(stored *helm.Release, most int) ([]byte, error) {
	text, err := json.Marshal(stored)
	if err != nil {
		return nil, err
	}
	zipped, err := compress(text, most)
	return base64.StdEncoding.AppendEncode(nil, zipped), err
}

// compress works as hard as Helm only to make a record fit. That takes many times as long, for a small saving.
func compress(text []byte, most int) ([]byte, error) {
	zip := func(w io.WriteCloser) error {
		_, err := w.Write(text)
		return cmp.Or(err, w.Close())
	}
	quick := &bounded{most: most}
	if zip(gzip.NewWriter(quick)) == nil {
		return quick.data, nil
	}
	small := &bounded{most: most}
	w, _ := helmgzip.NewWriterLevel(small, helmgzip.BestCompression) // the level is valid
	if err := zip(w); err != nil {
		return nil, err
	}
	return small.data, nil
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
