package release

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// LargestBackup is the most bytes of one archive in the cluster.
const LargestBackup = 16 << 20

// The first part of a backup is written last and deleted first. It alone has these.
const (
	contentsAnnotation = "refit-k8s.github.io/archive"
	digestKey          = "digest"
)

// BackupOf returns where an archive in the cluster is.
func BackupOf(a model.Archive) Split {
	return Split{Backup, model.ReleaseID{Namespace: a.Namespace, Name: a.Release}, a.Name}
}

// BackupSecrets returns those that hold an archive. Equal archives have one digest.
func BackupSecrets(a model.Archive, data, digest []byte) []*corev1.Secret {
	secrets := BackupOf(a).Secrets(data)
	contents, _ := json.Marshal(a) // plain data
	secrets[0].Annotations = map[string]string{contentsAnnotation: string(contents)}
	secrets[0].Data[digestKey] = digest
	return secrets
}

// BackupDigest reads that of a backup from its first part.
func BackupDigest(first *unstructured.Unstructured) []byte { return dataOf(first, digestKey) }

// StoredBackup is a backup in the cluster, and the Secrets that there are of it.
type StoredBackup struct {
	model.Archive
	Parts []int // in order
}

// Backups returns those among some Secrets, the oldest first.
func Backups(secrets []*metav1.PartialObjectMetadata) (all []StoredBackup) {
	found := map[Split]StoredBackup{}
	for _, secret := range secrets {
		split, part, isPart := Backup.Find(secret)
		if !isPart {
			continue
		}
		b := found[split]
		b.Parts = append(b.Parts, part)
		if part == 0 {
			_ = json.Unmarshal([]byte(secret.Annotations[contentsAnnotation]), &b.Archive) // without it, the backup is incomplete
		}
		b.Created = cmp.Or(b.Created, secret.CreationTimestamp.UTC())
		found[split] = b
	}
	for split, b := range found {
		b.Path = ""
		b.Name = split.Name
		b.Namespace = split.Release.Namespace
		b.Release = split.Release.Name
		b.Incomplete = b.Size == 0 || len(b.Parts) != Parts(b.Size)
		slices.Sort(b.Parts)
		all = append(all, b)
	}
	slices.SortFunc(all, func(a, b StoredBackup) int {
		return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.String(), b.String()))
	})
	return all
}

// NoBackup is the error for a name that no backup in a namespace has or, for "", in any.
func NoBackup(name, namespace string) error {
	where := "namespace " + namespace
	if namespace == "" {
		where = "the cluster"
	}
	return fmt.Errorf("%s has no backup named %q; `refit backups -A` lists them", where, name)
}
