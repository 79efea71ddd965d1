package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"

	helmrelease "helm.sh/helm/v4/pkg/release"
	"helm.sh/helm/v4/pkg/release/common"
	helm "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage"
	"helm.sh/helm/v4/pkg/storage/driver"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/cluster"
	"github.com/refit-k8s/refit/internal/model"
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
func (s Store) use(ctx context.Context, namespace string, call func(*storage.Storage) error) error {
	var d driver.Driver
	switch core := s.client.Typed.CoreV1(); s.Kind {
	case model.Secret:
		d = driver.NewSecrets(core.Secrets(namespace))
	case model.ConfigMap:
		d = driver.NewConfigMaps(core.ConfigMaps(namespace))
	default:
		sql, err := driver.NewSQL(os.Getenv("HELM_DRIVER_SQL_CONNECTION_STRING"), namespace)
		if err != nil {
			return err
		}
		d = sql
	}
	return s.client.Do(ctx, func() error { return call(storage.Init(d)) })
}

// Heads lists a release's revisions, oldest first. It reads labels only:
// Helm's own listing decodes every revision, and passes over damaged ones in silence.
func (s Store) Heads(ctx context.Context, id model.ReleaseID) ([]model.Head, error) {
	var heads []model.Head
	var err error
	if s.Kind.Empty() {
		heads, err = s.sqlHeads(ctx, id)
	} else {
		heads, err = s.labelHeads(ctx, id)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the records of release %s: %w", id, err)
	}
	slices.SortFunc(heads, func(a, b model.Head) int { return cmp.Compare(a.Revision, b.Revision) })
	return heads, nil
}

func (s Store) labelHeads(ctx context.Context, id model.ReleaseID) ([]model.Head, error) {
	selector, err := labels.ValidatedSelectorFromSet(labels.Set{"owner": "helm", "name": id.Name})
	if err != nil {
		return nil, nil //nolint:nilerr // no record can carry such a name
	}
	objects, err := s.client.Heads(ctx, cluster.Query{Kind: s.Kind, Namespace: id.Namespace, Labels: selector.String()})
	var heads []model.Head
	for _, o := range objects {
		if revision, err := strconv.Atoi(o.Labels["version"]); err == nil {
			heads = append(heads, model.Head{Revision: revision, Status: common.Status(o.Labels["status"]), Stamp: o.ResourceVersion})
		}
	}
	return heads, err
}

func (s Store) sqlHeads(ctx context.Context, id model.ReleaseID) ([]model.Head, error) {
	var all []helmrelease.Releaser
	err := s.use(ctx, id.Namespace, func(st *storage.Storage) (err error) {
		all, err = st.History(id.Name)
		return err
	})
	var heads []model.Head
	for _, r := range all {
		if r, ok := r.(*helm.Release); ok {
			heads = append(heads, model.Head{Revision: r.Version, Status: r.Info.Status, Stamp: r.Info.LastDeployed.String()})
		}
	}
	return heads, unlessGone(err)
}

func unlessGone(err error) error {
	if errors.Is(err, driver.ErrReleaseNotFound) {
		return nil
	}
	return err
}

// Get reads one revision. Its Objects are filled by ReadObjects.
func (s Store) Get(ctx context.Context, id model.ReleaseID, revision int) (record *model.Record, err error) {
	err = s.use(ctx, id.Namespace, func(st *storage.Storage) error {
		stored, err := st.Get(id.Name, revision)
		if err == nil {
			record, err = fromHelm(stored.(*helm.Release))
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("reading revision %d of release %s: %w", revision, id, err)
	}
	return record, nil
}

// History reads the records of a release whose objects may exist.
func (s Store) History(ctx context.Context, id model.ReleaseID) (*model.History, error) {
	heads, err := s.Heads(ctx, id)
	if err != nil {
		return nil, err
	}
	h := &model.History{Release: id, Heads: heads}
	for _, head := range slices.Backward(heads) {
		ended := head.Status == common.StatusUninstalled
		if ended && len(h.Current) > 0 {
			break
		}
		record, err := s.Get(ctx, id, head.Revision)
		if err != nil {
			return nil, err
		}
		h.Current = slices.Insert(h.Current, 0, record)
		if ended || head.Status == common.StatusDeployed || head.Status == common.StatusSuperseded {
			break
		}
	}
	return h, nil
}

// Find returns the store that holds a release and its history there, looking in
// Secrets and ConfigMaps as well as in s. A release that is nowhere has no Heads.
func (s Store) Find(ctx context.Context, id model.ReleaseID) (Store, *model.History, error) {
	var failure error
	for i, kind := range []schema.GroupKind{s.Kind, model.Secret, model.ConfigMap} {
		if i > 0 && kind == s.Kind {
			continue
		}
		other := Store{kind, s.client}
		h, err := other.History(ctx, id)
		if err == nil && h.Living() {
			return other, h, nil
		}
		failure = cmp.Or(failure, err)
	}
	return s, &model.History{Release: id}, failure
}

// Create stores a new revision. That it does not exist yet is Helm's own lock.
func (s Store) Create(ctx context.Context, record *model.Record) error {
	err := s.save(ctx, record, (*storage.Storage).Create)
	if !errors.Is(err, driver.ErrReleaseExists) {
		return err
	}
	// A first attempt may have landed though its reply was lost.
	stored, err := s.Get(ctx, record.ID(), record.Version)
	if err == nil && !stored.Info.LastDeployed.Equal(record.Info.LastDeployed) {
		return fmt.Errorf("another run has just written revision %d of release %s", record.Version, record.ID())
	}
	return err
}

// Update overwrites a stored revision.
func (s Store) Update(ctx context.Context, record *model.Record) error {
	return s.save(ctx, record, (*storage.Storage).Update)
}

func (s Store) save(ctx context.Context, record *model.Record, write func(*storage.Storage, helmrelease.Releaser) error) error {
	stored := toHelm(record)
	if s.Kind != model.Secret {
		return s.use(ctx, record.Namespace, func(st *storage.Storage) error { return write(st, stored) })
	}
	data, err := encode(stored)
	if err != nil {
		return err
	}
	// Helm's driver gets only what it names and labels the Secret by.
	head := &helm.Release{Name: stored.Name, Namespace: stored.Namespace, Version: stored.Version, Info: stored.Info, Labels: stored.Labels}
	secrets := driver.NewSecrets(encodedSecrets{s.client.Typed.CoreV1().Secrets(record.Namespace), data})
	return s.client.Do(ctx, func() error { return write(storage.Init(secrets), head) })
}

// Delete removes a revision. One that is already gone counts as removed.
func (s Store) Delete(ctx context.Context, id model.ReleaseID, revision int) error {
	if !s.Kind.Empty() { // Helm's driver would decode it first
		name := fmt.Sprintf("%s.%s.v%d", storage.HelmStorageType, id.Name, revision)
		return s.client.Write().Delete(ctx, model.NewID(s.Kind, id.Namespace, name), metav1.Preconditions{}, metav1.DeletePropagationBackground)
	}
	return unlessGone(s.use(ctx, id.Namespace, func(st *storage.Storage) error {
		_, err := st.Delete(id.Name, revision)
		return err
	}))
}

// Releases lists those that have records in a namespace, or in all for "", in
// Secrets or in ConfigMaps.
func (s Store) Releases(ctx context.Context, namespace string) ([]model.ReleaseID, error) {
	var ids []model.ReleaseID
	for _, kind := range []schema.GroupKind{model.Secret, model.ConfigMap} {
		heads, err := s.client.Heads(ctx, cluster.Query{Kind: kind, Namespace: namespace, Labels: "owner=helm,name"})
		if err != nil {
			return ids, err
		}
		for _, head := range heads {
			if id := (model.ReleaseID{Namespace: head.Namespace, Name: head.Labels["name"]}); !slices.Contains(ids, id) {
				ids = append(ids, id)
			}
		}
	}
	return ids, nil
}

// EachDeployed visits the deployed record of every release in the cluster.
func (s Store) EachDeployed(ctx context.Context, visit func(*model.Record) error) error {
	if s.Kind.Empty() {
		return errors.New("SQL storage is not searched")
	}
	heads, err := s.client.Heads(ctx, cluster.Query{Kind: s.Kind, Labels: "owner=helm,status=deployed"})
	if err != nil {
		return err
	}
	var errs []error
	for _, head := range heads {
		revision, _ := strconv.Atoi(head.Labels["version"]) // Get reports the revision 0 of a damaged label
		record, err := s.Get(ctx, model.ReleaseID{Namespace: head.Namespace, Name: head.Labels["name"]}, revision)
		if err == nil {
			err = visit(record)
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}
