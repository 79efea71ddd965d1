package release

import (
	"crypto/rand"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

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
	split := Split{Undo, id, "a"}
	data, err := EncodeSnapshot(want)
	secrets := split.Secrets(data)
	if err != nil || len(secrets) < 2 {
		t.Fatalf("got %d parts, error %v", len(secrets), err)
	}
	for i, secret := range secrets {
		if len(secret.Data[partKey]) > corev1.MaxSecretSize || secret.Labels["owner"] != "" {
			t.Errorf("%s is too large, or looks like Helm's", secret.Name)
		}
		if got, part, found := Undo.Find(secret); got != split || part != i || !found {
			t.Errorf("%s is taken for part %d of %v", secret.Name, part, got)
		}
	}
	read := func(some []*corev1.Secret) (model.Snapshot, error) {
		data, _ := split.Join(func(id model.ObjectID) (*unstructured.Unstructured, error) {
			i := slices.IndexFunc(some, func(secret *corev1.Secret) bool { return secret.Name == id.Name })
			if i < 0 {
				return nil, nil
			}
			body, err := runtime.DefaultUnstructuredConverter.ToUnstructured(some[i])
			return &unstructured.Unstructured{Object: body}, err
		})
		return DecodeSnapshot(data)
	}
	if got, err := read(secrets); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("it does not come back whole: %v", err)
	}
	for name, some := range map[string][]*corev1.Secret{"no first part": secrets[1:], "no last part": secrets[:len(secrets)-1], "none": nil} {
		if got, err := read(some); got != nil || err != nil {
			t.Errorf("%s: got %d objects, error %v", name, len(got), err)
		}
	}
	secrets[0].Data[partKey] = []byte("this is not gzipped")
	if _, err := read(secrets); err == nil {
		t.Error("a damaged snapshot passes for a missing one")
	}
}

func TestBackupsAreListedFromTheirSecrets(t *testing.T) {
	heads := func(name string, day, size int) (all []*metav1.PartialObjectMetadata) {
		a := model.Archive{Name: name, Namespace: "ns", Release: "op.v2", Size: size, Created: time.Date(2030, 1, day, 0, 0, 0, 0, time.UTC)}
		for _, secret := range BackupSecrets(a, make([]byte, size), nil) {
			secret.CreationTimestamp.Time = a.Created
			all = append(all, &metav1.PartialObjectMetadata{ObjectMeta: secret.ObjectMeta})
		}
		return all
	}
	other := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: "login", Namespace: "ns"}}
	var got []string
	for _, b := range Backups(append(slices.Concat(heads("half-written", 3, 2<<20)[1:], heads("small", 2, 10), heads("large", 1, 2<<20), heads("cut", 4, 2<<20)[:2]), other)) {
		got = append(got, fmt.Sprint(b.Release, " ", b.Name, " ", b.Parts, " ", b.Incomplete))
	}
	want := []string{"op.v2 large [0 1 2] false", "op.v2 small [0] false", "op.v2 half-written [1 2] true", "op.v2 cut [0 1] true"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
