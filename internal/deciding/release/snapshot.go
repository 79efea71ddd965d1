package release

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

const (
	// SnapshotType is that of the Secrets that hold a snapshot.
	SnapshotType = "refit-k8s.github.io/undo"
	// SnapshotLabel has the release's name.
	SnapshotLabel = "refit-k8s.github.io/undo-of"

	snapshotFormat = 1
	snapshotKey    = "part"
)

type storedSnapshot struct {
	Format  int            `json:"format"`
	Objects model.Snapshot `json:"objects"`
}

func partName(id model.ReleaseID, name string, i int) string {
	return fmt.Sprintf("refit.undo.%s.%s.%d", id.Name, name, i)
}

// SnapshotSecrets returns the Secrets that hold a snapshot under a name.
func SnapshotSecrets(id model.ReleaseID, name string, snapshot model.Snapshot) (secrets []*corev1.Secret, err error) {
	var zipped bytes.Buffer
	w, _ := gzip.NewWriterLevel(&zipped, gzip.BestSpeed) // the level is valid
	if err := cmp.Or(json.NewEncoder(w).Encode(storedSnapshot{snapshotFormat, snapshot}), w.Close()); err != nil {
		return nil, err
	}
	for part := range slices.Chunk(zipped.Bytes(), room) {
		secrets = append(secrets, &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: id.Namespace, Name: partName(id, name, len(secrets)), Labels: map[string]string{SnapshotLabel: id.Name}},
			Type:       SnapshotType, Data: map[string][]byte{snapshotKey: part},
		})
	}
	return secrets, nil
}

// ReadSnapshot finds the snapshot of that name among a release's. It returns nil if that is not there, or not whole.
func ReadSnapshot(id model.ReleaseID, name string, secrets []corev1.Secret) (model.Snapshot, error) {
	parts := map[string][]byte{}
	for _, secret := range secrets {
		parts[secret.Name] = secret.Data[snapshotKey]
	}
	var zipped bytes.Buffer
	for i := 0; parts[partName(id, name, i)] != nil; i++ {
		zipped.Write(parts[partName(id, name, i)])
	}
	var stored storedSnapshot
	r, err := gzip.NewReader(&zipped)
	if err == nil {
		err = json.NewDecoder(r).Decode(&stored)
	}
	switch {
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF): // a run was killed while it deleted the parts
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("the Secret %s is damaged", partName(id, name, 0)) // the error could quote a value
	case stored.Format > snapshotFormat:
		return nil, fmt.Errorf("a newer refit wrote the Secret %s (format %d); upgrade refit", partName(id, name, 0), stored.Format)
	}
	return stored.Objects, nil
}
