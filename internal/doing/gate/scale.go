package gate

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/statefulset"
	"github.com/refit-k8s/refit/internal/doing/cluster"
	"github.com/refit-k8s/refit/internal/doing/timeout"
)

// scale writes a StatefulSet. Where that would have PVCs deleted, it writes
// whenScaled: Retain for now, which also keeps a PVC that is made just then.
func (w write) scale(ctx context.Context) (*unstructured.Unstructured, error) {
	id := model.IDOf(w.next)
	condemned, err := w.condemned(ctx)
	if err != nil {
		return nil, err
	}
	asked := w
	if len(condemned) > 0 {
		w.next = w.next.DeepCopy()
		statefulset.SetPolicy(w.next, statefulset.WhenScaled, "Retain")
	}
	result, err := w.send(ctx, w.g.Patient(id).Write())
	if err != nil {
		return nil, err
	}
	if len(condemned) == 0 {
		w.g.retaining.Delete(id)
	} else if _, said := w.g.retaining.Swap(id, asked); !said {
		w.g.Progress.Say(fmt.Sprintf("Keeping the PVCs that %s would delete with the pods that go: %s", id, model.FewPaths(statefulset.Claims(id, result, condemned...))))
	}
	return result, nil
}

// condemned returns the ordinals whose PVCs the write would have deleted unasked.
func (w write) condemned(ctx context.Context) ([]int64, error) {
	id := model.IDOf(w.next)
	deletes := statefulset.Deletes(w.live, statefulset.WhenScaled) || statefulset.Deletes(w.next, statefulset.WhenScaled)
	if !deletes || w.g.Allow.Has(check.ClaimDeletion, id) {
		return nil, nil
	}
	// Only the server knows what an apply leaves of fields that it does not name.
	c := w.g.Patient(id)
	after, err := w.send(ctx, c.DryRun())
	if err != nil {
		return nil, err
	}
	pods, err := c.Ordinals(ctx, id)
	// Without that permission no earlier run can have begun a replacement.
	return statefulset.Condemned(w.live, after, pods), apierr.Unless(err, apierr.Denied)
}

// Settle gives each StatefulSet that keeps its PVCs for now the policy that was
// asked for, once the pods are gone. One whose pods stay keeps Retain.
func (g *Gate) Settle(ctx context.Context) {
	g.retaining.Range(func(key, asked any) bool {
		id := key.(model.ObjectID)
		g.Progress.Waiting(id.String(), "the pods that go are stopping")
		err := timeout.Run(ctx, g.Timeout, func(ctx context.Context) error {
			return cluster.Poll(ctx, func() (bool, error) { return asked.(write).settle(ctx) })
		})
		g.Progress.Waiting(id.String(), "")
		if g.retaining.Delete(id); err != nil {
			g.Progress.Say(fmt.Sprintf("%s keeps whenScaled: Retain until the next run, since the pods that go were not seen to end: %v", id, err))
		}
		return true
	})
}

func (w write) settle(ctx context.Context) (done bool, err error) {
	id := model.IDOf(w.next)
	c := w.g.Patient(id)
	if w.live, err = c.Get(ctx, id, ""); err != nil || w.live == nil {
		return true, err
	}
	pods, err := c.Ordinals(ctx, id)
	// The controller acts on its cache, and its count shows that the pods have left that too.
	counted, _, _ := unstructured.NestedInt64(w.live.Object, "status", "replicas")
	outside := func(ordinal int64) bool { return !statefulset.Ordinals(w.live).Has(ordinal) }
	if err != nil || slices.ContainsFunc(pods, outside) || model.ObservedGeneration(w.live) < w.live.GetGeneration() || counted != int64(len(pods)) {
		return false, err
	}
	if w.applied {
		w.next = manifest.CopyMetadata(w.next)
		w.next.SetResourceVersion(w.live.GetResourceVersion())
	} else {
		w.next = w.live.DeepCopy()
		statefulset.SetPolicy(w.next, statefulset.WhenScaled, "Delete")
	}
	if _, err = w.admit(ctx); apierrors.IsConflict(err) {
		return false, nil
	}
	_, still := w.g.retaining.Load(id)
	return !still, err
}
