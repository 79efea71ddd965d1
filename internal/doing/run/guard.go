package run

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/guard"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/ready"
	"github.com/refit-k8s/refit/internal/doing/gate"
)

func (r *Runner) unguard(ctx context.Context, step plan.Unguard) error {
	leaving, err := r.Delete(ctx, gate.Target{ID: model.IDOf(step.Live), Approve: func(*unstructured.Unstructured) (bool, error) { return true, nil }})
	if err != nil {
		return err
	}
	return r.AwaitGone(ctx, leaving...)
}

// awaitGuard asks the server itself, which takes a moment to load a policy that it has stored.
func (r *Runner) awaitGuard(ctx context.Context, step plan.AwaitGuard) error {
	subject := "the guard of " + step.Group
	err := r.Await(ctx, subject, func() (ready.State, error) {
		refusal := r.tryGuard(ctx, step)
		return ready.Guard(step.Group, step.Lifted, guard.Refuser(refusal), refusal), nil
	})
	if err != nil {
		return fmt.Errorf("%s: %w", subject, err)
	}
	return nil
}

// tryGuard falls back on the probe where another policy refuses the deletion, since the server names only one.
func (r *Runner) tryGuard(ctx context.Context, step plan.AwaitGuard) error {
	dry := r.Client.DryRun()
	if step.CRD != "" {
		err := dry.Delete(ctx, model.NewID(model.CRD, "", step.CRD), "", metav1.Preconditions{}, metav1.DeletePropagationBackground)
		if err == nil || guard.Refuser(err) == step.Group {
			return err
		}
	}
	_, err := dry.Create(ctx, guard.Probe(step.Group))
	return err
}
