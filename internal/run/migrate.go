package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/apierr"
	"github.com/refit-k8s/refit/internal/cluster"
	"github.com/refit-k8s/refit/internal/crd"
	"github.com/refit-k8s/refit/internal/fields"
	"github.com/refit-k8s/refit/internal/model"
)

// migration rewrites the objects of one CRD.
type migration struct {
	*Runner
	id      model.ObjectID
	c       *cluster.Client
	kind    schema.GroupVersionKind // in a version that is served
	storage string
	kept    []string // the API versions that managedFields may name
	// all says that objects may be encoded in another version, so each needs a write.
	all bool

	mu   sync.Mutex
	seed maphash.Seed
	done map[uint64]bool // the states that the writes left
}

func (r *Runner) migrate(ctx context.Context, step model.Migrate) error {
	id := model.NewID(model.CRD, "", step.CRD)
	m := &migration{Runner: r, id: id, c: r.client(id), seed: maphash.MakeSeed(), done: map[uint64]bool{}}
	defer r.waiting(step.CRD, "")
	err := r.timed(ctx, func(ctx context.Context) error { return m.prepare(ctx, step) })
	if err == nil {
		err = m.pass(ctx)
	}
	if err == nil && m.all {
		// A write that began before the storage version changed may have landed
		// since. This pass touches only what differs from what the first one left.
		if err = m.pass(ctx); err == nil {
			err = r.timed(ctx, m.trim)
		}
	}
	return about(id, err)
}

func (m *migration) read(ctx context.Context) (*unstructured.Unstructured, *crd.Definition, error) {
	obj, err := m.c.Get(ctx, m.id, "")
	if err != nil || obj == nil {
		return nil, nil, cmp.Or(err, errors.New("it was deleted"))
	}
	definition, err := crd.Parse(obj)
	return obj, definition, err
}

// prepare switches the storage version, and waits until the server writes in it.
func (m *migration) prepare(ctx context.Context, step model.Migrate) error {
	if step.To != "" {
		err := m.edit(ctx, m.id, func(obj *unstructured.Unstructured) {
			for _, v := range model.Maps(obj.Object, "spec", "versions") {
				v["storage"] = v["name"] == step.To
			}
		})
		if err != nil {
			return err
		}
	}
	obj, live, err := m.read(ctx)
	if err != nil {
		return err
	}
	m.written.Store(m.id, obj)
	m.storage = crd.StorageVersion(live)
	m.all = !slices.Equal(live.Status.StoredVersions, []string{m.storage})
	m.kind = model.Readable(obj)
	for _, v := range live.Spec.Versions {
		if !slices.Contains(step.Dropped, v.Name) {
			m.kept = append(m.kept, step.Kind.Group+"/"+v.Name)
		}
	}
	if !m.all {
		return nil
	}
	m.waiting(step.CRD, "the server does not store "+m.storage+" yet")
	return errors.Join(cluster.Poll(ctx, func() (bool, error) {
		resource, err := m.c.Discovered(ctx, m.kind)
		return resource != nil && resource.StorageVersionHash == crd.StorageHash(step.Kind.Group, m.storage, step.Kind.Kind), err
	}), cluster.Sleep(ctx, propagation)) // for other API servers than the one that answered
}

func (m *migration) state(obj metav1.Object) uint64 {
	return maphash.String(m.seed, string(obj.GetUID())+obj.GetResourceVersion())
}

func (m *migration) pass(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(m.c.Concurrency())
	q := cluster.Query{Kind: m.kind.GroupKind(), Version: m.kind.Version}
	// Listing is not patient, since nothing else would bound it.
	err := m.Client.With(m.Catalog).EachHead(ctx, q, func(head *metav1.PartialObjectMetadata) error {
		m.mu.Lock()
		done := m.done[m.state(head)]
		m.mu.Unlock()
		if _, stray := fields.Reversion(head.ManagedFields, m.kept, ""); !done && (m.all || stray) {
			id := model.NewID(q.Kind, head.Namespace, head.Name)
			group.Go(func() error {
				return about(id, m.timed(ctx, func(ctx context.Context) error { return m.rewrite(ctx, id, head) }))
			})
		}
		return nil
	})
	return cmp.Or(group.Wait(), err)
}

// rewrite stores one object anew. An empty patch overwrites nobody's change;
// one that mends managedFields is made only against the state that it has read.
func (m *migration) rewrite(ctx context.Context, id model.ObjectID, head metav1.Object) error {
	return cluster.Poll(ctx, func() (bool, error) {
		var patch metav1.ObjectMeta
		if entries, stray := fields.Reversion(head.GetManagedFields(), m.kept, m.kind.Group+"/"+m.storage); stray {
			patch.ResourceVersion, patch.ManagedFields = head.GetResourceVersion(), entries
		}
		result, err := m.c.Write().Touch(ctx, id, m.kind.Version, patch)
		switch {
		case apierrors.IsConflict(err):
			fresh, err := m.c.Get(ctx, id, m.kind.Version)
			head = fresh
			return fresh == nil, err
		case apierr.Absent(err):
			return true, nil
		case err == nil:
			m.count(result)
		}
		return true, err
	})
}

func (m *migration) count(result metav1.Object) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.done[m.state(result)] = true
	if n := len(m.done); n == 1 || n%100 == 0 {
		m.waiting(m.id.Name, model.Count(n, m.kind.Kind)+" rewritten")
	}
}

// trim drops the old versions from storedVersions, unless the storage version
// has moved on under the migration.
func (m *migration) trim(ctx context.Context) error {
	return cluster.Poll(ctx, func() (bool, error) {
		obj, live, err := m.read(ctx)
		if err != nil {
			return false, err
		}
		if before := m.known(model.Apply{ID: m.id}); !sameSpec(before, obj) || crd.StorageVersion(live) != m.storage {
			return false, errors.New("somebody changed it during the migration; run this again")
		}
		patch := map[string]any{
			"metadata": map[string]any{"resourceVersion": obj.GetResourceVersion()},
			"status":   map[string]any{"storedVersions": []string{m.storage}},
		}
		if _, err = m.c.Write().Patch(ctx, m.id, "", patch, "status"); apierrors.IsConflict(err) {
			return false, nil
		}
		if err == nil {
			m.say(fmt.Sprintf("Migrated %s to %s", m.id.Name, m.storage))
		}
		return true, err
	})
}
