package run

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/doing/cluster"
)

// drain ends the pods that lack the new workload's labels. The Deployment
// controller looks for terminating pods by its own selector, so even under
// Recreate it would start new ones while these still run.
func (r replacer) drain(ctx context.Context, workload *unstructured.Unstructured, sets []*unstructured.Unstructured) error {
	sets = slices.DeleteFunc(slices.Clone(sets), func(set *unstructured.Unstructured) bool { return carries(set, model.PodLabels(workload)) })
	for _, set := range sets {
		err := r.edit(ctx, model.IDOf(set), func(set *unstructured.Unstructured) {
			_ = unstructured.SetNestedField(set.Object, int64(0), "spec", "replicas") // its spec is a map
		})
		if err != nil {
			return model.About(model.IDOf(set), err)
		}
	}
	for _, set := range sets {
		if err := r.awaitEmpty(ctx, model.IDOf(set)); err != nil {
			return err
		}
	}
	return nil
}

// awaitEmpty waits until a ReplicaSet has no running pod and will start none.
func (r replacer) awaitEmpty(ctx context.Context, id model.ObjectID) error {
	c := r.Patient(id)
	defer r.Progress.Waiting(id.String(), "")
	state := id.String() + " is not scaled down"
	err := cluster.Poll(ctx, func() (bool, error) {
		set, err := c.Get(ctx, id, "")
		if err != nil || set == nil {
			return true, err
		}
		if model.ObservedGeneration(set) < set.GetGeneration() {
			return false, nil
		}
		pods, err := c.Pods(ctx, set)
		for _, pod := range pods {
			if metav1.IsControlledBy(&pod, set) && pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed {
				state = "its old pod " + pod.Name + " has not ended"
				r.Progress.Waiting(id.String(), state)
				return false, nil
			}
		}
		return true, err
	})
	if err != nil {
		return fmt.Errorf("%s: %w", state, err)
	}
	return nil
}
