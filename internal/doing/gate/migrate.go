package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/doing/cluster"
	"github.com/refit-k8s/refit/internal/doing/timeout"
)

// migration rewrites the objects of one CRD.
type migration struct {
	*Gate
	id model.ObjectID
	// live and definition are the CRD as the migration last read or left it.
	live       *unstructured.Unstructured
	definition *crd.Definition
	kind       schema.GroupVersionKind // in a version that is served
	c          *cluster.Client
	kept       []string // the API versions that managedFields may name
	// column proves a write. It is set when objects must leave a version, so that each needs one.
	column string
	// former list what each of the versions that objects must leave would take from one.
	former []func(map[string]any) []string
	// reencoded says that a write has changed how an object is stored, where there may be several API servers.
	reencoded atomic.Bool

	seed maphash.Seed
	mu   sync.Mutex
	done map[uint64]bool // the resourceVersions that the writes left
}

// Migrate rewrites a CRD's objects, and returns the CRD as it leaves it.
func (g *Gate) Migrate(ctx context.Context, step plan.Migrate) (*unstructured.Unstructured, error) {
	m := &migration{Gate: g, id: model.NewID(model.CRD, "", step.CRD), seed: maphash.MakeSeed(), done: map[uint64]bool{}}
	defer g.Progress.Waiting(step.CRD, "")
	err := timeout.Run(ctx, g.Timeout, func(ctx context.Context) error { return m.prepare(ctx, step) })
	// It is checked only if there is something to rewrite, and then first.
	inspect := sync.OnceValue(func() error {
		return m.inspect(ctx, m.live, m.definition, m.definition, crd.MigrationRisks(m.definition))
	})
	if err == nil {
		err = m.pass(ctx, inspect)
	}
	if err == nil && m.column != "" {
		// A write that began before the storage version changed may have landed since, or one
		// through a server that lags. These passes touch only what differs from what the last one left.
		err = inRounds(func() (bool, error) {
			m.reencoded.Store(false)
			err := m.pass(ctx, inspect)
			return m.reencoded.Load(), err
		})
	}
	if err == nil {
		err = timeout.Run(ctx, g.Timeout, m.finish)
	} else {
		m.giveUp(ctx)
	}
	return m.live, model.About(m.id, err)
}

func (m *migration) prepare(ctx context.Context, step plan.Migrate) error {
	err := m.note(m.Retrying(m.id).Get(ctx, m.id, ""))
	if err == nil && step.Removed != "" {
		err = m.reinstate(ctx, step.Removed)
	}
	if err != nil {
		return err
	}
	for _, v := range m.definition.Spec.Versions {
		if !slices.Contains(step.Dropped, v.Name) && !slices.Contains(slices.Concat(crd.Reinstated(m.definition), crd.Retired(m.definition)), v.Name) {
			m.kept = append(m.kept, step.Kind.Group+"/"+v.Name)
		}
	}
	storage := cmp.Or(step.To, crd.StorageVersion(m.definition))
	leaves := func(version string) bool {
		return version != storage && (step.To != "" || step.Dropped == nil || slices.Contains(step.Dropped, version))
	}
	if !slices.ContainsFunc(crd.Stored(m.definition), leaves) {
		return nil
	}
	for _, version := range crd.Stored(m.definition) {
		if version != storage && !crd.UsesWebhook(m.definition) {
			m.former = append(m.former, crd.Pruner(m.definition, version))
		}
	}
	if err := m.mark(ctx, storage); err != nil {
		return err
	}
	if step.Removed == "" || m.Backups.Off {
		return nil
	}
	// The plan could not read the objects, so it has backed none up.
	_, err = m.archive(ctx, m.c, "", func(a *archive) error { return cmp.Or(a.file.Add(m.live), a.addAll(m.kind)) })
	return err
}

// note takes the outcome of reading or writing the CRD.
func (m *migration) note(live *unstructured.Unstructured, err error) error {
	if err != nil || live == nil {
		return cmp.Or(err, errors.New("it was deleted"))
	}
	definition, err := crd.Parse(live)
	if err != nil {
		return err
	}
	m.live = live
	m.definition = definition
	m.kind = model.Readable(live)
	m.c = m.clientFor(live)
	return nil
}

func (m *migration) retrying() *cluster.Client { return m.Retrying(m.id).With(m.c.Catalog) }

func (m *migration) hash(obj metav1.Object) uint64 {
	return maphash.String(m.seed, string(obj.GetUID())+obj.GetResourceVersion())
}

// pass rewrites the objects that need it. Those that are new to the backup wait for a round at the end.
func (m *migration) pass(ctx context.Context, inspect func() error) error {
	reencodes := len(crd.Stored(m.definition)) > 1
	if m.kind.Version == "" && m.column != "" {
		return errors.New("it serves no version, so its objects cannot be rewritten")
	}
	group, inner := errgroup.WithContext(ctx)
	group.SetLimit(m.c.Concurrency())
	var later []*metav1.PartialObjectMetadata
	var objects []wanted
	err := m.c.EachHead(inner, cluster.Query{Kind: m.kind.GroupKind(), Version: m.kind.Version}, func(head *metav1.PartialObjectMetadata) error {
		m.mu.Lock()
		done := m.done[m.hash(head)]
		m.mu.Unlock()
		if _, stray := fields.Reversion(head.ManagedFields, m.kept, ""); done || m.column == "" && !stray {
			return nil
		}
		if err := inspect(); err != nil {
			return err
		}
		if state := model.StateOf(m.kind.GroupKind(), head); reencodes && !m.Backups.Has(state) {
			later = append(later, head)
			objects = append(objects, wanted{model.NewID(m.kind.GroupKind(), head.Namespace, head.Name), m.kind.Version, state})
		} else {
			group.Go(func() error { return m.rewrite(inner, head) })
		}
		return nil
	})
	if err := cmp.Or(group.Wait(), err); err != nil {
		return err
	}
	if _, err := m.save(ctx, m.c, "", objects); err != nil {
		return err
	}
	return cluster.ForEach(ctx, m.Client, later, func(head *metav1.PartialObjectMetadata) error { return m.rewrite(ctx, head) })
}

func (m *migration) count(result metav1.Object) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.done[m.hash(result)] = true
	if n := len(m.done); n == 1 || n%100 == 0 {
		m.Progress.Waiting(m.id.Name, model.Count(n, m.kind.Kind)+" rewritten")
	}
}

// finish takes the migration's marks off the CRD and then, last, drops the old
// versions from storedVersions. So whatever a kill leaves calls for another migration.
func (m *migration) finish(ctx context.Context) error {
	if m.column == "" {
		return m.unmark(ctx, false)
	}
	stored := crd.Stored(m.definition)
	storage := crd.StorageVersion(m.definition)
	if err := m.unmark(ctx, true); err != nil {
		return err
	}
	err := m.update(ctx, func() (*unstructured.Unstructured, error) {
		if crd.StorageVersion(m.definition) != storage || slices.ContainsFunc(crd.Stored(m.definition), func(v string) bool { return !slices.Contains(stored, v) }) {
			return nil, errMeddled
		}
		patch := map[string]any{
			"metadata": map[string]any{"resourceVersion": m.live.GetResourceVersion()},
			"status":   map[string]any{"storedVersions": []string{storage}},
		}
		return m.Retrying(m.id).Write().Patch(ctx, m.id, "", patch, "status")
	})
	if err == nil {
		m.Progress.Say(fmt.Sprintf("Migrated %s to %s", m.id.Name, storage))
	}
	return err
}
