package gate

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/ready"
	"github.com/refit-k8s/refit/internal/deciding/statefulset"
	"github.com/refit-k8s/refit/internal/doing/timeout"
	"github.com/refit-k8s/refit/internal/doing/workloads"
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
	result, err := w.send(ctx, w.g.Retrying(id).Write())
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
	c := w.g.Retrying(id)
	after, err := w.send(ctx, c.DryRun())
	if err != nil {
		return nil, err
	}
	pods, err := workloads.Ordinals(ctx, c, id)
	// Without that permission no earlier run can have begun a replacement.
	return statefulset.Condemned(w.live, after, pods), apierr.Unless(err, apierr.Denied)
}

// Settle gives each StatefulSet that keeps its PVCs for now the policy that was
// asked for, once the pods are gone. One whose pods stay keeps Retain.
func (g *Gate) Settle(ctx context.Context) {
	g.retaining.Range(func(key, asked any) bool {
		id := key.(model.ObjectID)
		err := timeout.Run(ctx, g.Timeout, func(ctx context.Context) error {
			return g.Await(ctx, id.String(), func() (ready.State, error) { return asked.(write).settle(ctx) })
		})
		g.retaining.Delete(id)
		if err != nil {
			g.Progress.Say(fmt.Sprintf("%s keeps whenScaled: Retain until the next run, since the pods that go were not seen to end: %v", id, err))
		}
		return true
	})
}

// settle makes the write that was asked for, if the pods are gone.
func (w write) settle(ctx context.Context) (state ready.State, err error) {
	id := model.IDOf(w.next)
	c := w.g.Retrying(id)
	live, err := c.Get(ctx, id, "")
	if err != nil {
		return state, err
	}
	err = c.RetryOnConflict(ctx, id, "", live, func(live *unstructured.Unstructured) error {
		if live == nil {
			state = ready.State{Phase: ready.Ready}
			return nil
		}
		pods, err := workloads.Ordinals(ctx, c, id)
		state = ready.ScaledDown(live, pods)
		if err != nil || state.Phase != ready.Ready {
			return err
		}
		w.live = live
		if w.applied {
			w.next = manifest.CopyMetadata(w.next)
			w.next.SetResourceVersion(live.GetResourceVersion())
		} else {
			w.next = live.DeepCopy()
			statefulset.SetPolicy(w.next, statefulset.WhenScaled, "Delete")
		}
		_, err = w.admit(ctx)
		_, still := w.g.retaining.Load(id)
		state = ready.Until(!still, "")
		return err
	})
	return state, err
}
