package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/owner"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/doing/gate"
)

// prune deletes objects, but for those that have changed hands since the plan.
func (r *Runner) prune(ctx context.Context, step plan.Delete) error {
	targets := map[metav1.DeletionPropagation][]gate.Target{}
	for _, d := range step.Objects {
		id := model.IDOf(d.Live)
		policy := cmp.Or(d.Cascade, metav1.DeletePropagationBackground)
		targets[policy] = append(targets[policy], gate.Target{ID: id, Planned: &d, Approve: func(live *unstructured.Unstructured) (bool, error) {
			r.Journal.Writes.Sending(id, live, false)
			return true, nil
		}})
	}
	for policy, some := range targets {
		leaving, err := r.Cascade(ctx, policy, some)
		if err == nil {
			r.logDeleted(leaving)
		}
		if r.bestEffort && errors.Is(err, gate.ErrNoBackup) { // only those that need one are left
			err = gate.Each(some, func(t gate.Target) error {
				_, err := r.Cascade(ctx, policy, []gate.Target{t})
				return model.About(t.ID, err)
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *Runner) logDeleted(objects []*unstructured.Unstructured) {
	for _, obj := range objects {
		r.Journal.Writes.Wrote(model.IDOf(obj), nil)
	}
}

// clear deletes an object to make room for its successor, and waits until it is gone. It returns what it has deleted, if anything.
func (r *Runner) clear(ctx context.Context, step plan.Apply) (old *unstructured.Unstructured, err error) {
	remove := r.Delete
	if model.RollsPods(step.ID) && !manifest.IsHook(step.Object) {
		remove = r.Orphan
	}
	leaving, err := remove(ctx, gate.Target{ID: step.ID, Hook: manifest.IsHook(step.Object), Approve: func(live *unstructured.Unstructured) (bool, error) {
		old = live
		refusal := step.Accepts(live)
		if refusal == nil && succeeds(step) {
			refusal = r.CheckConflict(live, r.Known.Successor(live, step.Object))
		}
		if refusal == nil {
			r.Journal.Writes.Sending(step.ID, live, step.AfterHooks)
		}
		return true, refusal
	}})
	if err != nil {
		return nil, err
	}
	r.logDeleted(leaving)
	return old, r.AwaitGone(ctx, leaving...)
}

// succeeds reports whether a step's object takes up what others wrote into the one that it
// replaces. A hook starts afresh, and an object that is put back has all that already.
func succeeds(step plan.Apply) bool { return !manifest.IsHook(step.Object) && step.Restores == nil }

// deleteMade deletes pods, ReplicaSets or revisions that a workload made.
func (r *Runner) deleteMade(ctx context.Context, objects []*unstructured.Unstructured) error {
	targets := model.Map(objects, func(obj *unstructured.Unstructured) gate.Target { return gate.Target{ID: model.IDOf(obj), Listed: obj} })
	_, err := r.Delete(ctx, targets...)
	return err
}

// purge stops at an object of another living release.
func (r *Runner) purge(ctx context.Context, step plan.Purge) gate.Purge {
	var ended sync.Map // of releases
	return gate.Purge{Gate: r.Gate, Purge: step, Approve: func(live metav1.Object) error {
		other := owner.Of(live, nil).Release
		if _, gone := ended.Load(other); gone || other.Name == "" || other == step.Release {
			return nil
		}
		if _, history, err := r.Store.Find(ctx, other); err != nil || history.Living() {
			return errors.Join(fmt.Errorf("it has come since the plan was made, and belongs to release %s", other), err)
		}
		ended.Store(other, true)
		return nil
	}}
}
