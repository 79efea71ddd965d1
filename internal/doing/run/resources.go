package run

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/ready"
	"github.com/refit-k8s/refit/internal/doing/gate"
)

func (r *Runner) awaitResource(ctx context.Context, resource plan.Resource) error {
	id := resource.ID
	defer r.Progress.Waiting(id.String(), "")
	live, err := present(r.Retrying(id).Get(ctx, id, resource.Version))
	if err != nil {
		return model.About(id, err)
	}
	state, err := r.Watch(ctx, id.String(), live, func(obj *unstructured.Unstructured, gone bool) ready.State {
		state, _ := resource.Check(obj)
		return state.UnlessGone(gone, false)
	})
	switch {
	case state.Phase == ready.Failed:
		return fmt.Errorf("%s will not become ready: %w", id, err)
	case err != nil:
		return fmt.Errorf("%s is not ready (%s): %w", id, state.Message, err)
	}
	return nil
}

func (r *Runner) reportResources(ctx context.Context, step plan.ReportResources) {
	found := make([][]model.Finding, len(step.Resources))
	_ = gate.Each(step.Resources, func(resource plan.Resource) error { // an error is a finding
		live, err := r.Client.With(r.Catalog).Get(ctx, resource.ID, resource.Version)
		found[slices.IndexFunc(step.Resources, func(other plan.Resource) bool { return other.ID == resource.ID })] = resource.Findings(resource.ID, live, err)
		return nil
	})
	r.Journal.NotReady = slices.Concat(found...)
}
