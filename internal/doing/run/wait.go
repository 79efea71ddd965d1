package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/doing/cluster"
	"github.com/refit-k8s/refit/internal/doing/gate"
	"github.com/refit-k8s/refit/internal/doing/timeout"
)

// waiter carries out the steps that wait.
type waiter struct{ *Runner }

func (r waiter) awaitReady(ctx context.Context, step plan.AwaitReady) error {
	return gate.Each(step.IDs, func(id model.ObjectID) error { return r.awaitWorkload(ctx, id, step.Unstick) })
}

func (r waiter) awaitWorkload(ctx context.Context, id model.ObjectID, unstick bool) error {
	c := r.Patient(id)
	defer r.Progress.Waiting(id.String(), "")
	last, err := c.Get(ctx, id, "")
	if err != nil || last == nil {
		return model.About(id, cmp.Or(err, errors.New("it was deleted")))
	}
	var state string
	err = c.Follow(ctx, last, func(obj *unstructured.Unstructured, gone bool) (bool, error) {
		if gone {
			return false, errors.New("it was deleted")
		}
		result, err := status.Compute(obj)
		if err != nil {
			return false, err
		}
		last, state = obj, result.Message
		r.Progress.Waiting(id.String(), state)
		if result.Status != status.CurrentStatus && unstick && model.Is(id, model.StatefulSet) {
			return false, r.unstick(ctx, obj)
		}
		return result.Status == status.CurrentStatus, nil
	})
	if err != nil {
		return r.diagnosed(ctx, last, fmt.Errorf("%s is not ready (%s): %w", id, state, err))
	}
	return nil
}

// diagnosed adds to err what the workload's pods, events and logs say.
func (r waiter) diagnosed(ctx context.Context, workload *unstructured.Unstructured, err error) error {
	if ctx.Err() != nil && !errors.Is(context.Cause(ctx), timeout.Err) {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	if lines := r.Client.Diagnose(ctx, workload); len(lines) > 0 {
		return fmt.Errorf("%w\n  %s", err, strings.Join(lines, "\n  "))
	}
	return err
}

// unstick deletes the pods of an abandoned revision that never became Ready.
// The StatefulSet controller waits for those instead of replacing them.
func (r waiter) unstick(ctx context.Context, set *unstructured.Unstructured) error {
	partition, _, _ := unstructured.NestedInt64(set.Object, "spec", "updateStrategy", "rollingUpdate", "partition")
	if model.ObservedGeneration(set) < set.GetGeneration() || partition > 0 || model.Text(set.Object, "spec", "updateStrategy", "type") == "OnDelete" {
		return nil
	}
	c := r.Patient(model.IDOf(set))
	pods, err := c.Pods(ctx, set)
	if apierr.Denied(err) {
		return nil // the wait then says which pod is stuck
	}
	if err != nil {
		return err
	}
	var stuck []*unstructured.Unstructured
	for _, pod := range pods {
		outdated := pod.Labels["controller-revision-hash"] != model.Text(set.Object, "status", "updateRevision")
		if outdated && metav1.IsControlledBy(&pod, set) && !cluster.PodReady(&pod) && pod.DeletionTimestamp == nil {
			obj := &unstructured.Unstructured{}
			obj.SetGroupVersionKind(model.Pod.WithVersion("v1"))
			obj.SetNamespace(pod.Namespace)
			obj.SetName(pod.Name)
			obj.SetUID(pod.UID)
			stuck = append(stuck, obj)
		}
	}
	return r.deleteMade(ctx, stuck)
}

func (r waiter) awaitGone(ctx context.Context, step plan.AwaitGone) error {
	return gate.Each(step.IDs, func(id model.ObjectID) error {
		live, err := r.Patient(id).Get(ctx, id, "")
		if err != nil || live == nil || live.GetDeletionTimestamp() == nil {
			return model.About(id, err)
		}
		return r.AwaitGone(ctx, live)
	})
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
	state, started := "not established", time.Now()
	err := cluster.Poll(ctx, func() (bool, error) {
		for len(kind.Versions) > 0 {
			if resource, err := c.Discovered(ctx, kind.WithVersion(kind.Versions[0])); err != nil {
				return false, err
			} else if resource == nil || resource.Name != kind.Resource {
				break
			}
			kind.Versions = kind.Versions[1:]
		}
		if len(kind.Versions) == 0 || time.Since(started) < 3*time.Second {
			return len(kind.Versions) == 0, nil
		}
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
	return nil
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
