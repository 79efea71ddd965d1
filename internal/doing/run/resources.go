package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/ready"
	"github.com/refit-k8s/refit/internal/doing/gate"
)

func (r waiter) awaitResources(ctx context.Context, step plan.AwaitResources) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	return gate.Each(step.Resources, func(resource plan.Resource) error {
		err := r.awaitResource(ctx, resource)
		if errors.Is(context.Cause(ctx), errSibling) {
			return nil
		}
		if err != nil && ctx.Err() == nil { // nothing can mend it, so the others need not be waited for
			stop(errSibling)
		}
		return err
	})
}

func (r waiter) awaitResource(ctx context.Context, resource plan.Resource) error {
	id, c := resource.ID, r.Patient(resource.ID)
	defer r.Progress.Waiting(id.String(), "")
	live, err := c.Get(ctx, id, resource.Version)
	if err != nil || live == nil {
		return model.About(id, cmp.Or(err, errors.New("it was deleted")))
	}
	var state ready.State
	err = c.Follow(ctx, live, func(obj *unstructured.Unstructured, gone bool) (bool, error) {
		if gone {
			return false, errors.New("it was deleted")
		}
		state, _ = resource.Check(obj)
		r.Progress.Waiting(id.String(), state.Message)
		return state.Phase != ready.Waiting, nil
	})
	switch {
	case err != nil:
		return fmt.Errorf("%s is not ready (%s): %w", id, state.Message, err)
	case state.Phase == ready.Failed:
		return fmt.Errorf("%s will not become ready: %s", id, state.Message)
	}
	return nil
}

func (r waiter) reportResources(ctx context.Context, step plan.ReportResources) {
	found, c := make([][]model.Finding, len(step.Resources)), r.Client.With(r.Catalog)
	_ = gate.Each(step.Resources, func(resource plan.Resource) error { // an error is a finding
		live, err := c.Get(ctx, resource.ID, resource.Version)
		found[slices.IndexFunc(step.Resources, func(other plan.Resource) bool { return other.ID == resource.ID })] = resource.Findings(resource.ID, live, err)
		return nil
	})
	r.Journal.NotReady = slices.Concat(found...)
}
