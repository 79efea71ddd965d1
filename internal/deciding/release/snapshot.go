package release

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

const snapshotFormat = 1

type storedSnapshot struct {
	Format  int            `json:"format"`
	Objects model.Snapshot `json:"objects"`
}

// EncodeSnapshot returns a snapshot as its Secrets hold it.
func EncodeSnapshot(snapshot model.Snapshot) ([]byte, error) {
	var zipped bytes.Buffer
	w, _ := gzip.NewWriterLevel(&zipped, gzip.BestSpeed) // the level is valid
	err := cmp.Or(json.NewEncoder(w).Encode(storedSnapshot{snapshotFormat, snapshot}), w.Close())
	return zipped.Bytes(), err
}

// DecodeSnapshot returns nil for one that is not there, or not whole.
func DecodeSnapshot(zipped []byte) (model.Snapshot, error) {
	var stored storedSnapshot
	r, err := gzip.NewReader(bytes.NewReader(zipped))
	if err == nil {
		err = json.NewDecoder(r).Decode(&stored)
	}
	switch {
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF): // a run was killed while it deleted the parts
		return nil, nil
	case err != nil:
		return nil, errors.New("it is damaged") // the error could quote a value
	case stored.Format > snapshotFormat:
		return nil, fmt.Errorf("a newer refit wrote it (format %d); upgrade refit", stored.Format)
	}
	return stored.Objects, nil
}
