package run

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/ready"
	"github.com/refit-k8s/refit/internal/doing/cluster"
	"github.com/refit-k8s/refit/internal/doing/gate"
	"github.com/refit-k8s/refit/internal/doing/workloads"
)

func (r *Runner) awaitGone(ctx context.Context, step plan.AwaitGone) error {
	err := gate.Each(step.IDs, func(id model.ObjectID) error {
		live, err := r.Retrying(id).Get(ctx, id, "")
		if err != nil || live == nil || live.GetDeletionTimestamp() == nil {
			return model.About(id, err)
		}
		return r.AwaitGone(ctx, live)
	})
	if err != nil && step.ForOperator {
		return fmt.Errorf("%w\nThe workloads stay until then, since one may be its operator; to go on without waiting, pass %s", err, check.Finalizers.AllowFor(step.IDs...).Flag())
	}
	return err
}

// awaitKind waits for something else to register an object's kind, and returns the step as it is for that kind's scope.
func (r *Runner) awaitKind(ctx context.Context, step plan.Apply) (plan.Apply, error) {
	kind := step.Object.GroupVersionKind()
	var resource *metav1.APIResource
	err := r.Await(ctx, step.ID.String(), func() (_ ready.State, err error) {
		resource, err = r.Retrying(step.ID).Discovered(ctx, kind)
		return ready.Until(resource != nil, "its kind is not served in "+step.Object.GetAPIVersion()), err
	})
	if err != nil {
		return step, err
	}
	r.Learn(model.Kind{GroupKind: kind.GroupKind(), Resource: resource.Name, Namespaced: resource.Namespaced, Versions: []string{kind.Version}, Deletable: true})
	if !resource.Namespaced {
		step.ID.Namespace = ""
		step.Object = manifest.CopyMetadata(step.Object)
		step.Object.SetNamespace("")
	}
	return step, nil
}

// awaitStopped waits until a deleted workload's pods are gone.
func (r *Runner) awaitStopped(ctx context.Context, step plan.AwaitStopped) error {
	id := model.IDOf(step.Workload)
	return r.Await(ctx, id.String(), func() (ready.State, error) {
		pods, err := workloads.Pods(ctx, r.Retrying(id), step.Workload)
		return ready.Stopped(step.Workload, pods), err
	})
}

// awaitServed waits until discovery shows a CRD's kind, which it does once the
// CRD is established. The CRD itself is large, so it is read only to explain a long wait.
func (r *Runner) awaitServed(ctx context.Context, step plan.AwaitServed) error {
	id := model.IDOf(step.CRD)
	kind := model.KindOf(step.CRD)
	c := r.Retrying(id)
	var state ready.State
	looked := time.Now()
	err := r.Await(ctx, id.String(), func() (ready.State, error) {
		for _, version := range kind.Versions {
			resource, err := c.Discovered(ctx, kind.WithVersion(version))
			if resource != nil && resource.Name == kind.Resource {
				kind.Versions = kind.Versions[1:]
				continue
			}
			if err != nil || time.Since(looked) < 3*time.Second {
				return state, err
			}
			looked = time.Now()
			live, err := c.Get(ctx, id, "")
			state = ready.Unserved(live)
			return state, err
		}
		return ready.State{Phase: ready.Ready}, nil
	})
	if err != nil {
		return err
	}
	return c.AwaitCaughtUp(ctx, id.Name)
}

// awaitConversion reads every object in a new version. The retrying client
// waits out a webhook that is still starting.
func (r *Runner) awaitConversion(ctx context.Context, step plan.AwaitConversion) error {
	id := model.NewID(step.Kind.GroupKind(), "", "")
	q := cluster.Query{Kind: step.Kind.GroupKind(), Version: step.Kind.Version}
	if err := r.Retrying(id).EachHead(ctx, q, func(*metav1.PartialObjectMetadata) error { return nil }); err != nil {
		return fmt.Errorf("reading %s as %s: %w", model.Plural(step.Kind.Kind), step.Kind.Version, err)
	}
	return nil
}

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
	found, _ := cluster.Map(ctx, r.Client, step.Resources, func(resource plan.Resource) ([]model.Finding, error) {
		live, err := r.Client.With(r.Catalog).Get(ctx, resource.ID, resource.Version)
		return resource.Findings(resource.ID, live, err), nil // an error is a finding
	})
	r.Journal.NotReady = slices.Concat(found...)
}
