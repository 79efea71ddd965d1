package release

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"

	helm "helm.sh/helm/v4/pkg/release/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/refit-k8s/refit/internal/model"
)

// room is what a record may take of a Secret or ConfigMap, less a margin for
// the statuses and times that a run adds.
const room = corev1.MaxSecretSize - 4096

// Fits reports whether a record fits into a Secret or ConfigMap.
func Fits(record *model.Record) bool {
	data, err := encode(toHelm(record))
	return err != nil || len(data) <= room // the write itself reports values that do not encode
}

// encode returns a record as Helm stores it. Helm always compresses hardest,
// which takes five times as long to save a few percent; this does so only to make it fit.
func encode(stored *helm.Release) (encoded []byte, err error) {
	data, err := json.Marshal(stored)
	if err != nil {
		return nil, err
	}
	for _, level := range []int{4, gzip.BestCompression} {
		var zipped bytes.Buffer
		w, _ := gzip.NewWriterLevel(&zipped, level) // the levels are valid, and a Buffer cannot fail
		_, _ = w.Write(data)
		_ = w.Close()
		if encoded = base64.StdEncoding.AppendEncode(nil, zipped.Bytes()); len(encoded) <= room {
			break
		}
	}
	return encoded, nil
}

// encodedSecrets puts a record into the Secrets that Helm's driver writes.
type encodedSecrets struct {
	typedcorev1.SecretInterface
	record []byte
}

func (s encodedSecrets) Create(ctx context.Context, secret *corev1.Secret, opts metav1.CreateOptions) (*corev1.Secret, error) {
	secret.Data["release"] = s.record
	return s.SecretInterface.Create(ctx, secret, opts)
}

func (s encodedSecrets) Update(ctx context.Context, secret *corev1.Secret, opts metav1.UpdateOptions) (*corev1.Secret, error) {
	secret.Data["release"] = s.record
	return s.SecretInterface.Update(ctx, secret, opts)
}
