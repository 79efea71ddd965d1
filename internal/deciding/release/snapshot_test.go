package release

import (
	"crypto/rand"
	"reflect"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

func TestSnapshotIsSplitToFit(t *testing.T) {
	var noise strings.Builder
	for noise.Len() < 3<<20 {
		noise.WriteString(rand.Text())
	}
	large := model.NewNamespace("large")
	large.Object["noise"], large.Object["count"] = noise.String(), int64(3)
	id, want := model.ReleaseID{Namespace: "ns", Name: "op"}, model.Snapshot{{ID: model.IDOf(large), Object: large}, {ID: model.NewID(model.Secret, "ns", "absent")}}
	parts, err := SnapshotSecrets(id, "a", want)
	if err != nil || len(parts) < 2 {
		t.Fatalf("got %d parts, error %v", len(parts), err)
	}
	var secrets []corev1.Secret
	for _, part := range parts {
		if secrets = append(secrets, *part); len(part.Data[snapshotKey]) > corev1.MaxSecretSize || part.Labels["owner"] != "" {
			t.Errorf("%s is too large, or looks like Helm's", part.Name)
		}
	}
	if got, err := ReadSnapshot(id, "a", secrets); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("it does not come back whole: %v", err)
	}
	for name, some := range map[string][]corev1.Secret{"no first part": secrets[1:], "no last part": secrets[:len(secrets)-1], "none": nil} {
		if got, err := ReadSnapshot(id, "a", some); got != nil || err != nil {
			t.Errorf("%s: got %d objects, error %v", name, len(got), err)
		}
	}
	secrets[0].Data[snapshotKey] = []byte("this is not gzipped")
	if _, err := ReadSnapshot(id, "a", secrets); err == nil {
		t.Error("a damaged snapshot passes for a missing one")
	}
}
