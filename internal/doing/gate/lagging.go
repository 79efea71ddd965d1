package gate

import (
	"context"
	"maps"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/doing/cluster"
)

// An API server that lags behind a CRD, as even the only one does when it is busy,
// prunes the new fields from each custom resource that it writes. The writes here are made
// so that it refuses them instead. They then conflict, and their callers look again and repeat them.

const (
	// strictFrom is the first minor version of Kubernetes with fieldValidation.
	strictFrom = 25
	// mostRepeats ends the repeating where it is admission, or the write itself, that takes a field away.
	mostRepeats = 24
)

// sendWhole is send, in such a way that no field of a custom resource is pruned.
func (w write) sendWhole(ctx context.Context, to cluster.Writer) (*unstructured.Unstructured, error) {
	if !w.applied {
		return w.g.keepWhole(ctx, to, w.next, false, func(to cluster.Writer, obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
			return write{Writer: w.Writer, live: w.live, next: obj}.send(ctx, to)
		})
	}
	// A server refuses an apply only for the fields that it names, and prunes the others. The only server knows all that live has.
	id := model.IDOf(w.next)
	if w.live == nil || !w.g.Client.MayLag(ctx, id) {
		return w.send(ctx, to)
	}
	added := w.g.addedFields(w.next.GroupVersionKind())
	if len(added(w.next.Object)) > 0 || len(added(w.live.Object)) == 0 {
		return w.send(ctx, to)
	}
	outcome, err := w.send(ctx, w.g.Retrying(id).DryRun())
	if err != nil {
		return nil, err
	}
	pruned := len(fields.Absent(outcome)) > len(fields.Absent(w.live))
	if pruned || len(added(outcome.Object)) < len(added(w.live.Object)) && w.g.mayRepeat(id) {
		return nil, cluster.ErrLagging
	}
	changed, err := to.As(w.manager).Change(ctx, w.live, outcome)
	if err != nil {
		return nil, err
	}
	return w.SetManagers(ctx, changed, outcome.GetManagedFields())
}

// addedFields returns a function that lists an object's values for which the run has made room in its CRD.
func (g *Gate) addedFields(kind schema.GroupVersionKind) func(map[string]any) []string {
	if earlier, changed := g.earlier.Load(kind.GroupKind()); changed {
		if definition, err := crd.Parse(earlier.(*unstructured.Unstructured)); err == nil {
			return crd.Pruner(definition, kind.Version)
		}
	}
	return func(map[string]any) []string { return nil }
}

// mayRepeat counts one more write of an object that came out with less than was expected.
func (g *Gate) mayRepeat(id model.ObjectID) bool {
	repeats, _ := g.repeats.LoadOrStore(id, &atomic.Int64{})
	return repeats.(*atomic.Int64).Add(1) <= mostRepeats
}

// keepWhole makes a create or a patch that is to leave sent's status, or else the rest of it, in the
// cluster. A server without fieldValidation has made the write when it returns a result with its conflict.
func (g *Gate) keepWhole(ctx context.Context, to cluster.Writer, sent *unstructured.Unstructured, ofStatus bool,
	send func(cluster.Writer, *unstructured.Unstructured) (*unstructured.Unstructured, error),
) (*unstructured.Unstructured, error) {
	id := model.IDOf(sent)
	if !model.Custom(id) {
		return send(to, sent)
	}
	result, err := send(to.Strict(), sent)
	if apierr.UnknownField(err) {
		declared := g.declared(ctx, sent)
		if declared == nil {
			return send(to, sent)
		}
		result, err = send(to.Strict(), declared)
		if apierr.UnknownField(err) {
			return nil, cluster.ErrLagging
		}
	}
	if err != nil || g.Catalog.Minor() >= strictFrom {
		return result, err
	}
	lacks := func(obj *unstructured.Unstructured) bool {
		part := maps.Clone(obj.Object)
		maps.DeleteFunc(part, func(key string, _ any) bool { return key == "metadata" || (key == "status") != ofStatus })
		return fields.Lacks(result.Object, part)
	}
	if lacks(sent) {
		if declared := g.declared(ctx, sent); declared != nil && lacks(declared) && g.mayRepeat(id) {
			return result, cluster.ErrLagging
		}
	}
	return result, nil
}

// declared returns an object without the fields that its live CRD does not know, or nil if that cannot be read.
func (g *Gate) declared(ctx context.Context, obj *unstructured.Unstructured) *unstructured.Unstructured {
	c := g.lister()
	live, err := c.Get(ctx, c.Catalog.CRDOf(obj.GroupVersionKind().GroupKind()), "")
	if err != nil || live == nil {
		return nil
	}
	definition, err := crd.Parse(live)
	if err != nil {
		return nil
	}
	return crd.Declared(definition, obj)
}
