package release

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	helm "helm.sh/helm/v4/pkg/release/v1"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// noise returns text that takes about size bytes of a record, however well that is compressed.
func noise(size int) string {
	data := make([]byte, size*3/4)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // it never fails
	return base64.StdEncoding.EncodeToString(data)
}

func TestEncodeIsHelmsFormat(t *testing.T) {
	stored := &helm.Release{Name: "web", Manifest: noise(1000)}
	data, err := Encode(stored, room)
	if err != nil {
		t.Fatal(err)
	}
	zipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(data)))
	if err != nil {
		t.Fatal(err)
	}
	var got helm.Release
	if err := json.NewDecoder(zipped).Decode(&got); err != nil || got.Name != stored.Name || got.Manifest != stored.Manifest {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := Encode(stored, 1000); !errors.Is(err, errNoRoom) {
		t.Errorf("with too little room: got %v", err)
	}
}

func TestFits(t *testing.T) {
	for name, c := range map[string]struct {
		value any
		want  bool
	}{
		"nearly full":                  {noise(room * 95 / 100), true},
		"just too large":               {noise(room), false},
		"far too large":                {noise(5 * room), false},
		"large, but repetitive":        {strings.Repeat("a", 2*room), true},
		"left for the write to refuse": {func() {}, true},
	} {
		record := &model.Record{Release: &helm.Release{Config: map[string]any{"table": map[string]any{"value": c.value}}}}
		if got := Fits(record); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
