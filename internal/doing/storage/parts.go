package storage

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/release"
	"github.com/refit-k8s/refit/internal/doing/cluster"
)

// createParts writes the first part last, so that it stands for all. After a failure it takes away what it has written.
func (s Store) createParts(ctx context.Context, secrets []*corev1.Secret) error {
	var written []model.ObjectID
	for _, secret := range slices.Backward(secrets) {
		_, err := cluster.Call(ctx, s.client, func() (*corev1.Secret, error) {
			return s.client.Typed.CoreV1().Secrets(secret.Namespace).Create(ctx, secret, metav1.CreateOptions{})
		})
		id := model.NewID(model.Secret, secret.Namespace, secret.Name)
		if err != nil && !apierrors.IsAlreadyExists(err) { // or else a first attempt has landed
			_ = s.DropParts(ctx, written) // what stays is listed as incomplete, or goes with the next run
			return err
		}
		written = append(written, id)
	}
	return nil
}

// ReadParts returns what the Secrets hold, or nothing if they are gone.
func (s Store) ReadParts(ctx context.Context, split release.Split) ([]byte, error) {
	return split.Join(func(id model.ObjectID) (*unstructured.Unstructured, error) { return s.client.Get(ctx, id, "") })
}

// DropParts deletes some of refit's own Secrets, in order.
func (s Store) DropParts(ctx context.Context, parts []model.ObjectID) error {
	for _, id := range parts {
		if err := s.client.Write().Delete(ctx, id, "", metav1.Preconditions{}, metav1.DeletePropagationBackground); err != nil {
			return err
		}
	}
	return nil
}

// SaveSnapshot keeps a snapshot in Secrets, wherever the records are.
func (s Store) SaveSnapshot(ctx context.Context, id model.ReleaseID, name string, snapshot model.Snapshot) error {
	data, err := release.EncodeSnapshot(snapshot)
	if err != nil {
		return err
	}
	return s.createParts(ctx, release.Split{Purpose: release.Undo, Release: id, Name: name}.Secrets(data))
}

// Snapshot reads one, or returns nil if it is gone.
func (s Store) Snapshot(ctx context.Context, id model.ReleaseID, name string) (model.Snapshot, error) {
	split := release.Split{Purpose: release.Undo, Release: id, Name: name}
	data, err := s.ReadParts(ctx, split)
	if err != nil {
		return nil, err
	}
	snapshot, err := release.DecodeSnapshot(data)
	return snapshot, model.About(split.Part(0), err)
}

// DropSnapshots deletes all that a release's runs have saved.
func (s Store) DropSnapshots(ctx context.Context, id model.ReleaseID) error {
	heads, err := s.client.Heads(ctx, release.Undo.Query(id))
	return cmp.Or(s.DropParts(ctx, model.IDsOf(model.Secret, heads)), err)
}

// Backups lists those of a release. An empty name or namespace stands for any.
func (s Store) Backups(ctx context.Context, id model.ReleaseID) ([]release.StoredBackup, error) {
	heads, err := s.client.Heads(ctx, release.Backup.Query(id))
	return release.Backups(heads), err
}

// SaveBackup keeps an archive in Secrets. If the release has one of that digest, it returns that in its place.
func (s Store) SaveBackup(ctx context.Context, archive model.Archive, data, digest []byte) (model.Archive, error) {
	earlier, _ := s.Backups(ctx, release.BackupOf(archive).Release) // one that is not seen is only stored twice
	for _, b := range slices.Backward(earlier) {
		if b.Incomplete || !maps.Equal(b.Objects, archive.Objects) {
			continue
		}
		first, _ := s.client.Get(ctx, release.BackupOf(b.Archive).Part(0), "")
		if first != nil && first.GetDeletionTimestamp() == nil && bytes.Equal(release.BackupDigest(first), digest) {
			return b.Archive, nil
		}
	}
	return archive, s.createParts(ctx, release.BackupSecrets(archive, data, digest))
}
