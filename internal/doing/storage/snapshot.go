package storage

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/release"
	"github.com/refit-k8s/refit/internal/doing/cluster"
)

// SaveSnapshot keeps a snapshot in Secrets, wherever the records are.
func (s Store) SaveSnapshot(ctx context.Context, id model.ReleaseID, name string, snapshot model.Snapshot) error {
	secrets, err := release.SnapshotSecrets(id, name, snapshot)
	if err != nil {
		return err
	}
	for _, secret := range secrets {
		_, err := cluster.Call(ctx, s.client, func() (*corev1.Secret, error) {
			return s.client.Typed.CoreV1().Secrets(id.Namespace).Create(ctx, secret, metav1.CreateOptions{})
		})
		if err != nil && !apierrors.IsAlreadyExists(err) { // a first attempt has landed
			return err
		}
	}
	return nil
}

// Snapshot reads one, or returns nil if it is gone.
func (s Store) Snapshot(ctx context.Context, id model.ReleaseID, name string) (model.Snapshot, error) {
	list, err := cluster.Call(ctx, s.client, func() (*corev1.SecretList, error) {
		return s.client.Typed.CoreV1().Secrets(id.Namespace).List(ctx, metav1.ListOptions{LabelSelector: snapshotsOf(id)})
	})
	if err != nil {
		return nil, err
	}
	return release.ReadSnapshot(id, name, list.Items)
}

// DropSnapshots deletes all that a release's runs have saved.
func (s Store) DropSnapshots(ctx context.Context, id model.ReleaseID) error {
	heads, err := s.client.Heads(ctx, cluster.Query{Kind: model.Secret, Namespace: id.Namespace, Labels: snapshotsOf(id), Fields: "type=" + release.SnapshotType})
	for _, head := range heads {
		err = cmp.Or(err, s.client.Write().Delete(ctx, model.NewID(model.Secret, id.Namespace, head.Name), "", metav1.Preconditions{}, metav1.DeletePropagationBackground))
	}
	return err
}

func snapshotsOf(id model.ReleaseID) string { return release.SnapshotLabel + "=" + id.Name }
