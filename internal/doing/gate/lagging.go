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

// An API server that lags behind a CRD prunes the new fields from each custom
// resource that it writes. The writes here are made so that it refuses them
// instead. They then conflict, and their callers look again and repeat them.

const (
	// strictFrom is the first minor version of Kubernetes with fieldValidation.
	strictFrom = 25
	// mostRepeats ends the repeating where it is admission, or the write itself, that takes a field away.
	mostRepeats = 24
)

// sendWhole is send for a custom resource.
func (w write) sendWhole(ctx context.Context, to cluster.Writer) (*unstructured.Unstructured, error) {
	if !w.applied {
		return w.g.keepWhole(ctx, to, w.next, false, func(to cluster.Writer) (*unstructured.Unstructured, error) { return w.send(ctx, to) })
	}
	// A server refuses an apply only for the fields that it names, and prunes the others.
	added := w.g.addedFields(w.next.GroupVersionKind())
	if w.live == nil || len(added(w.next.Object)) > 0 || len(added(w.live.Object)) == 0 {
		return w.send(ctx, to)
	}
	id := model.IDOf(w.next)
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
	send func(cluster.Writer) (*unstructured.Unstructured, error),
) (*unstructured.Unstructured, error) {
	id := model.IDOf(sent)
	if !g.Client.MayLag(ctx, id) {
		return send(to)
	}
	result, err := send(to.Strict())
	if apierr.UnknownField(err) {
		if g.fitsItsCRD(ctx, sent) {
			return nil, cluster.ErrLagging
		}
		return send(to)
	}
	if err != nil || g.Catalog.Minor() >= strictFrom {
		return result, err
	}
	part := maps.Clone(sent.Object)
	maps.DeleteFunc(part, func(key string, _ any) bool { return key == "metadata" || (key == "status") != ofStatus })
	if fields.Lacks(result.Object, part) && g.fitsItsCRD(ctx, sent) && g.mayRepeat(id) {
		return result, cluster.ErrLagging
	}
	return result, nil
}

// fitsItsCRD reports whether the live CRD is known to keep all of an object.
func (g *Gate) fitsItsCRD(ctx context.Context, obj *unstructured.Unstructured) bool {
	kind := obj.GroupVersionKind()
	c := g.lister()
	live, err := c.Get(ctx, model.NewID(model.CRD, "", c.Catalog.Kinds[kind.GroupKind()].Resource+"."+kind.Group), "")
	if err != nil || live == nil {
		return false
	}
	definition, err := crd.Parse(live)
	return err == nil && len(crd.Pruner(definition, kind.Version)(obj.Object)) == 0
}
