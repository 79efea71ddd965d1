package release

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Purpose is what refit keeps in Secrets beside a release's records: Undo or Backup.
type Purpose string

// Undo has a run's snapshot, and Backup its archives.
const (
	Undo   Purpose = "undo"
	Backup Purpose = "backup"
)

const partKey = "part"

// Type is that of the Secrets.
func (s Purpose) Type() corev1.SecretType { return corev1.SecretType("refit-k8s.github.io/" + s) }

// label has the release's name.
func (s Purpose) label() string { return string(s.Type()) + "-of" }

// Query selects the Secrets of a release. An empty name or namespace stands for any.
func (s Purpose) Query(id model.ReleaseID) facts.Query {
	return facts.Query{
		Kind: model.Secret, Namespace: id.Namespace,
		Labels: strings.TrimSuffix(s.label()+"="+id.Name, "="), Fields: "type=" + string(s.Type()),
	}
}

// Split is one snapshot or one archive, in as many Secrets as it takes.
type Split struct {
	Purpose Purpose
	Release model.ReleaseID
	Name    string
}

// Find returns what a Secret is a part of, and which part it is.
func (s Purpose) Find(secret metav1.Object) (_ Split, part int, found bool) {
	id := model.ReleaseID{Namespace: secret.GetNamespace(), Name: secret.GetLabels()[s.label()]}
	rest, prefixed := strings.CutPrefix(secret.GetName(), fmt.Sprintf("refit.%s.%s.", s, id.Name))
	name, number, _ := strings.Cut(rest, ".")
	part, err := strconv.Atoi(number)
	return Split{s, id, name}, part, prefixed && err == nil
}

// Part names one of the Secrets.
func (s Split) Part(i int) model.ObjectID {
	return model.NewID(model.Secret, s.Release.Namespace, fmt.Sprintf("refit.%s.%s.%s.%d", s.Purpose, s.Release.Name, s.Name, i))
}

// Parts returns how many Secrets some bytes take.
func Parts(size int) int { return max(1, (size+room-1)/room) }

// Secrets returns those that hold data.
func (s Split) Secrets(data []byte) (secrets []*corev1.Secret) {
	for part := range slices.Chunk(data, room) {
		id := s.Part(len(secrets))
		secrets = append(secrets, &corev1.Secret{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: id.Kind},
			ObjectMeta: metav1.ObjectMeta{Namespace: id.Namespace, Name: id.Name, Labels: map[string]string{s.Purpose.label(): s.Release.Name}},
			Type:       s.Purpose.Type(),
			Data:       map[string][]byte{partKey: part},
		})
	}
	return secrets
}

// Join returns the data of the parts, up to the first for which get returns nil.
func (s Split) Join(get func(model.ObjectID) (*unstructured.Unstructured, error)) (data []byte, err error) {
	for i := 0; ; i++ {
		secret, err := get(s.Part(i))
		if err != nil || secret == nil {
			return data, err
		}
		data = append(data, dataOf(secret, partKey)...)
	}
}

func dataOf(secret *unstructured.Unstructured, key string) []byte {
	data, _ := base64.StdEncoding.DecodeString(model.Text(secret.Object, "data", key)) // the server has encoded it
	return data
}
