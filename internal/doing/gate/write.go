package gate

import (
	"context"
	"encoding/json"
	"maps"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/doing/cluster"
)

// Writer creates and changes objects as one field manager. Each write is made
// against the state that it is given, and conflicts if that is stale.
type Writer struct {
	g       *Gate
	manager string
}

// As returns the writer for a field manager.
func (g *Gate) As(manager string) Writer { return Writer{g, manager} }

// write is one request that puts next in the place of live, which may be nil.
type write struct {
	Writer
	live, next *unstructured.Unstructured
	applied    bool // on the server
}

// Create creates obj.
func (w Writer) Create(ctx context.Context, obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	return write{Writer: w, next: obj}.admit(ctx)
}

// Change patches live into next.
func (w Writer) Change(ctx context.Context, live, next *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if err := w.backUpLosses(ctx, live, next); err != nil {
		return nil, err
	}
	return write{Writer: w, live: live, next: next}.admit(ctx)
}

// checkOwner is the precondition of every write and deletion. Each is made against live's resourceVersion, so it holds until then.
func (g *Gate) checkOwner(live *unstructured.Unstructured) error {
	if live == nil {
		return nil
	}
	return g.Owners.Check(model.IDOf(live), live)
}

// admit is the way of every write that can change an object's spec.
func (w write) admit(ctx context.Context) (result *unstructured.Unstructured, err error) {
	id := model.IDOf(w.next)
	if err := w.g.checkOwner(w.live); err != nil {
		return nil, err
	}
	switch {
	case model.Is(id, model.StatefulSet):
		return w.scale(ctx)
	case model.Is(id, model.CRD) && w.live != nil:
		if err := w.g.narrow(ctx, w.live, w.next); err != nil {
			return nil, err
		}
	}
	result, err = w.sendWhole(ctx, w.g.Retrying(id).Write())
	if err == nil && manifest.IsHook(w.next) && w.live == nil {
		w.g.hooks.Store(result.GetUID(), true)
	}
	// A hook as the run wrote it holds only what the source says.
	if err == nil && manifest.IsHook(w.next) && (w.live == nil || w.g.Backups.HasExactly(w.live)) {
		w.g.Backups.MarkArchived(result)
	}
	return result, err
}

func (w write) send(ctx context.Context, to cluster.Writer) (*unstructured.Unstructured, error) {
	to = to.As(w.manager)
	switch {
	case w.applied:
		return to.Apply(ctx, w.next)
	case w.live == nil:
		return to.Create(ctx, w.next)
	}
	return to.Change(ctx, w.live, w.next)
}

// Edit changes a few fields of an object as it is now, and returns it, or nil if it is gone.
func (w Writer) Edit(ctx context.Context, id model.ObjectID, change func(*unstructured.Unstructured) error) (*unstructured.Unstructured, error) {
	c := w.g.Retrying(id)
	result, err := c.Get(ctx, id, "")
	if err != nil {
		return nil, err
	}
	err = c.RetryOnConflict(ctx, id, "", result, func(live *unstructured.Unstructured) (err error) {
		result = live
		if live == nil {
			return nil
		}
		next := live.DeepCopy()
		if err := change(next); err != nil || fields.Same(live, next) {
			return err
		}
		result, err = w.Change(ctx, live, next)
		return err
	})
	return result, err
}

// Patch is Edit with a merge patch.
func (w Writer) Patch(ctx context.Context, id model.ObjectID, patch map[string]any) error {
	change, _ := json.Marshal(patch) // it is made of JSON's types
	_, err := w.Edit(ctx, id, func(obj *unstructured.Unstructured) (err error) {
		obj.Object, err = cluster.Merge(obj, change)
		return err
	})
	return err
}

// SetManagers replaces live's managedFields.
func (w Writer) SetManagers(ctx context.Context, live *unstructured.Unstructured, entries []metav1.ManagedFieldsEntry) (*unstructured.Unstructured, error) {
	if err := w.g.checkOwner(live); err != nil {
		return nil, err
	}
	return w.g.Retrying(model.IDOf(live)).Write().As(w.manager).SetManagers(ctx, live, entries)
}

// SetStatus writes a custom resource's status, whether or not that is a subresource.
func (w Writer) SetStatus(ctx context.Context, live *unstructured.Unstructured, status any) error {
	id := model.IDOf(live)
	next := &unstructured.Unstructured{Object: maps.Clone(live.Object)}
	next.Object["status"] = status
	to := w.g.Retrying(id).Write().As(w.manager)
	_, err := w.g.keepWhole(ctx, to, next, true, func(to cluster.Writer, obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
		patch := map[string]any{"status": obj.Object["status"]}
		result, err := to.PatchSeen(ctx, live, patch, "status")
		if apierrors.IsNotFound(err) {
			return to.PatchSeen(ctx, live, patch)
		}
		return result, err
	})
	return err
}
