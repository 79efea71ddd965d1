// Package storage keeps release records where Helm does.
package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	helmrelease "helm.sh/helm/v4/pkg/release"
	helm "helm.sh/helm/v4/pkg/release/v1"
	helmstorage "helm.sh/helm/v4/pkg/storage"
	"helm.sh/helm/v4/pkg/storage/driver"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/release"
	"github.com/refit-k8s/refit/internal/doing/cluster"
)

// Store holds release records, through Helm's own storage drivers.
type Store struct {
	// Kind is the kind of object that holds a record, and zero for SQL.
	Kind   schema.GroupKind
	client *cluster.Client
}

// Open returns the store that a value of HELM_DRIVER names.
func Open(client *cluster.Client, driverName string) (Store, error) {
	switch driverName {
	case "", "secret", "secrets":
		return Store{model.Secret, client}, nil
	case "configmap", "configmaps":
		return Store{model.ConfigMap, client}, nil
	case "sql":
		return Store{client: client}, nil
	}
	return Store{}, fmt.Errorf("HELM_DRIVER=%s keeps no lasting records; use secret, configmap or sql", driverName)
}

// With returns the same store over another client.
func (s Store) With(client *cluster.Client) Store { return Store{s.Kind, client} }

// use runs one call of Helm's storage with the client's retries.
func (s Store) use(ctx context.Context, namespace string, call func(*helmstorage.Storage) error) error {
	var d driver.Driver
	switch core := s.client.Typed.CoreV1(); s.Kind {
	case model.Secret:
		d = driver.NewSecrets(core.Secrets(namespace))
	case model.ConfigMap:
		d = driver.NewConfigMaps(core.ConfigMaps(namespace))
	default:
		return s.client.Do(ctx, func() error { return useSQL(namespace, call) })
	}
	return s.client.Do(ctx, func() error { return call(helmstorage.Init(d)) })
}

func unlessGone(err error) error {
	if errors.Is(err, driver.ErrReleaseNotFound) {
		return nil
	}
	return err
}

// Get reads one revision. Its Objects are filled by ReadObjects.
func (s Store) Get(ctx context.Context, id model.ReleaseID, revision int) (record *model.Record, err error) {
	err = s.use(ctx, id.Namespace, func(st *helmstorage.Storage) error {
		stored, err := st.Get(id.Name, revision)
		if err == nil {
			record, err = release.FromHelm(stored.(*helm.Release))
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("reading revision %d of release %s: %w", revision, id, err)
	}
	record.StorageNamespace = id.Namespace
	record.Namespace = cmp.Or(record.Namespace, id.Namespace)
	return record, nil
}

// Create stores a new revision. That it does not exist yet is Helm's own lock.
func (s Store) Create(ctx context.Context, record *model.Record) error {
	err := s.save(ctx, record, (*helmstorage.Storage).Create)
	if !errors.Is(err, driver.ErrReleaseExists) {
		return err
	}
	// A first attempt may have landed though its reply was lost.
	stored, err := s.Get(ctx, record.Stored(), record.Version)
	if err == nil && !stored.Info.LastDeployed.Equal(record.Info.LastDeployed) {
		return fmt.Errorf("another run has just written revision %d of release %s", record.Version, record.ID())
	}
	return err
}

// Update overwrites a stored revision.
func (s Store) Update(ctx context.Context, record *model.Record) error {
	return s.save(ctx, record, (*helmstorage.Storage).Update)
}

func (s Store) save(ctx context.Context, record *model.Record, write func(*helmstorage.Storage, helmrelease.Releaser) error) error {
	stored := release.ToHelm(record)
	if s.Kind != model.Secret {
		return s.use(ctx, record.Stored().Namespace, func(st *helmstorage.Storage) error { return write(st, stored) })
	}
	data, err := release.Encode(stored, corev1.MaxSecretSize)
	if err != nil {
		return err
	}
	// Helm's driver gets only what it names and labels the Secret by.
	head := &helm.Release{Name: stored.Name, Namespace: stored.Namespace, Version: stored.Version, Info: stored.Info, Labels: stored.Labels}
	secrets := driver.NewSecrets(encodedSecrets{s.client.Typed.CoreV1().Secrets(record.Stored().Namespace), data})
	return s.client.Do(ctx, func() error { return write(helmstorage.Init(secrets), head) })
}

// Holder names the Secret or ConfigMap of a revision.
func (s Store) Holder(id model.ReleaseID, revision int) model.ObjectID {
	return model.NewID(s.Kind, id.Namespace, fmt.Sprintf("%s.%s.v%d", helmstorage.HelmStorageType, id.Name, revision))
}

// Delete removes a revision. One that is already gone counts as removed.
func (s Store) Delete(ctx context.Context, id model.ReleaseID, revision int) error {
	if !s.Kind.Empty() { // Helm's driver would decode it first
		return s.client.Write().Delete(ctx, s.Holder(id, revision), "", metav1.Preconditions{}, metav1.DeletePropagationBackground)
	}
	return unlessGone(s.use(ctx, id.Namespace, func(st *helmstorage.Storage) error { return deleteRow(st, id.Name, revision) }))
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
