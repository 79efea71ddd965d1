package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/doing/cluster"
	"github.com/refit-k8s/refit/internal/doing/gate"
)

// waiter carries out the steps that wait.
type waiter struct{ *Runner }

func (r waiter) awaitGone(ctx context.Context, step plan.AwaitGone) error {
	err := gate.Each(step.IDs, func(id model.ObjectID) error {
		live, err := r.Patient(id).Get(ctx, id, "")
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
func (r waiter) awaitKind(ctx context.Context, step plan.Apply) (plan.Apply, error) {
	kind, state := step.Object.GroupVersionKind(), "its kind is not served in "+step.Object.GetAPIVersion()
	var resource *metav1.APIResource
	err := cluster.Poll(ctx, func() (_ bool, err error) {
		if resource, err = r.Patient(step.ID).Discovered(ctx, kind); resource == nil {
			r.Progress.Waiting(step.ID.String(), state)
		}
		return resource != nil, err
	})
	if err != nil {
		return step, fmt.Errorf("%s: %w", state, err)
	}
	r.Progress.Waiting(step.ID.String(), "")
	r.Learn(model.Kind{GroupKind: kind.GroupKind(), Resource: resource.Name, Namespaced: resource.Namespaced, Versions: []string{kind.Version}, Deletable: true})
	if !resource.Namespaced {
		step.ID.Namespace, step.Object = "", manifest.CopyMetadata(step.Object)
		step.Object.SetNamespace("")
	}
	return step, nil
}

// awaitStopped waits until a deleted workload's pods are gone.
func (r waiter) awaitStopped(ctx context.Context, step plan.AwaitStopped) error {
	id := model.IDOf(step.Workload)
	r.Progress.Waiting(id.String(), "its pods are stopping")
	defer r.Progress.Waiting(id.String(), "")
	return cluster.Poll(ctx, func() (bool, error) {
		pods, err := r.Patient(id).Pods(ctx, step.Workload)
		return len(pods) == 0, err
	})
}

// awaitServed waits until discovery shows a CRD's kind, which it does once the
// CRD is established. The CRD itself is large, so it is read only to explain a long wait.
func (r waiter) awaitServed(ctx context.Context, step plan.AwaitServed) error {
	id, kind := model.IDOf(step.CRD), model.KindOf(step.CRD)
	c := r.Patient(id)
	defer r.Progress.Waiting(id.String(), "")
	state, looked := "not established", time.Now()
	err := cluster.Poll(ctx, func() (bool, error) {
		for len(kind.Versions) > 0 {
			if resource, err := c.Discovered(ctx, kind.WithVersion(kind.Versions[0])); err != nil {
				return false, err
			} else if resource == nil || resource.Name != kind.Resource {
				break
			}
			kind.Versions = kind.Versions[1:]
		}
		if len(kind.Versions) == 0 || time.Since(looked) < 3*time.Second {
			return len(kind.Versions) == 0, nil
		}
		looked = time.Now()
		live, err := c.Get(ctx, id, "")
		if err != nil || live == nil {
			return false, cmp.Or(err, errors.New("it was deleted"))
		}
		for _, condition := range model.Maps(live.Object, "status", "conditions") {
			if condition["type"] == "NamesAccepted" && condition["status"] == "False" {
				state = "its names are not accepted: " + model.Text(condition, "message")
			}
		}
		r.Progress.Waiting(id.String(), state)
		return false, nil
	})
	if err != nil {
		return fmt.Errorf("%s: %w", state, err)
	}
	return c.AwaitCaughtUp(ctx, id.Name)
}

// awaitConversion reads every object in a new version. The patient client
// waits out a webhook that is still starting.
func (r waiter) awaitConversion(ctx context.Context, step plan.AwaitConversion) error {
	id := model.NewID(step.Kind.GroupKind(), "", "")
	q := cluster.Query{Kind: step.Kind.GroupKind(), Version: step.Kind.Version}
	if err := r.Patient(id).EachHead(ctx, q, func(*metav1.PartialObjectMetadata) error { return nil }); err != nil {
		return fmt.Errorf("reading %s as %s: %w", model.Plural(step.Kind.Kind), step.Kind.Version, err)
	}
	return nil
}
