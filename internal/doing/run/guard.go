package run

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/guard"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/doing/cluster"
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
func (r waiter) awaitGuard(ctx context.Context, step plan.AwaitGuard) error {
	subject, state := "the guard of "+step.Group, "is not in force yet"
	if step.Lifted {
		state = "is still in force"
	}
	defer r.Progress.Waiting(subject, "")
	r.Progress.Waiting(subject, "it "+state)
	err := cluster.Poll(ctx, func() (bool, error) {
		refusal := r.tryGuard(ctx, step)
		switch refuser := guard.Refuser(refusal); {
		case refuser == step.Group:
			return !step.Lifted, nil
		case refusal != nil && refuser == "":
			state = fmt.Sprintf("could not be tried (%v)", refusal)
			r.Progress.Waiting(subject, "it "+state)
			return false, nil
		}
		return step.Lifted, nil
	})
	if err != nil {
		return fmt.Errorf("%s %s: %w", subject, state, err)
	}
	return nil
}

// tryGuard falls back on the probe where another policy refuses the deletion, since the server names only one.
func (r waiter) tryGuard(ctx context.Context, step plan.AwaitGuard) error {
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
