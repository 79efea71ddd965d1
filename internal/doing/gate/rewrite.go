package gate

import (
	"cmp"
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/ready"
	"github.com/refit-k8s/refit/internal/doing/cluster"
	"github.com/refit-k8s/refit/internal/doing/timeout"
)

// rewrite stores one object anew, again until the reply proves that it is.
func (m *migration) rewrite(ctx context.Context, head metav1.Object) error {
	id := model.NewID(m.kind.GroupKind(), head.GetNamespace(), head.GetName())
	c := m.retrying()
	look := func(ctx context.Context) (state ready.State, err error) {
		var row *cluster.Row
		if c.MayLag(ctx, id) {
			row, err = m.touchSeen(ctx, id)
		} else {
			row, err = m.touch(ctx, id, head)
		}
		if apierr.Outdated(err) && c.MayLag(ctx, id) || err == nil && !m.proves(row) {
			return state, m.stillMarked(ctx)
		}
		if err == nil {
			m.count(row.Object)
		}
		return ready.State{Phase: ready.Ready}, apierr.Unless(err, apierr.Absent)
	}
	return model.About(id, timeout.Run(ctx, m.Timeout, func(ctx context.Context) error {
		return c.RetryOnConflict(ctx, id, m.kind.Version, nil, func(live *unstructured.Unstructured) error {
			if live != nil {
				head = live
			}
			return m.Await(ctx, id.String(), func() (ready.State, error) { return look(ctx) })
		})
	}))
}

// proves reports whether a reply is from a server that has the CRD as the migration has made it.
func (m *migration) proves(row *cluster.Row) bool {
	return m.column == "" || slices.Contains(row.Columns, m.column)
}

// mending returns the patch for an object. An empty one overwrites nobody's
// change; one that mends managedFields holds only for the state that it has read.
func (m *migration) mending(obj metav1.Object) (patch metav1.ObjectMeta) {
	entries, stray := fields.Reversion(obj.GetManagedFields(), m.kept, m.kind.Group+"/"+crd.StorageVersion(m.definition))
	if stray {
		patch.ResourceVersion = obj.GetResourceVersion()
		patch.ManagedFields = entries
	}
	return patch
}

// touch is for one API server, which never goes back to a CRD once it has shown the column.
func (m *migration) touch(ctx context.Context, id model.ObjectID, head metav1.Object) (*cluster.Row, error) {
	return m.retrying().Write().Touch(ctx, id, m.kind.Version, m.mending(head))
}

// touchSeen is for several. It reads the object from one that shows the column,
// and makes a write that any server refuses which would see less of it.
func (m *migration) touchSeen(ctx context.Context, id model.ObjectID) (*cluster.Row, error) {
	c := m.retrying()
	seen, err := c.Printed(ctx, id, m.kind.Version)
	if err != nil || !m.proves(seen) {
		return seen, err
	}
	if m.column == "" { // nothing vouches for that reading
		seen.Object, err = c.Get(ctx, id, m.kind.Version)
		if err != nil || seen.Object == nil {
			return nil, cmp.Or(err, cluster.ErrLagging)
		}
	}
	patch := m.mending(seen.Object)
	if patch.ManagedFields == nil && m.storedAnew(seen.Object) {
		return seen, nil
	}
	written, err := c.Write().TouchSeen(ctx, seen.Object, patch)
	if err == nil && written.Object.GetResourceVersion() != seen.Object.GetResourceVersion() {
		m.reencoded.Store(true)
	}
	return written, err
}

// storedAnew reports whether an object has values that no former version could
// hold. A server that still stores one of those would take the write, and prune them.
func (m *migration) storedAnew(obj *unstructured.Unstructured) bool {
	for _, prunes := range m.former {
		if len(prunes(obj.Object)) == 0 {
			return false
		}
	}
	return len(m.former) > 0
}
