// Package workloads reads what a workload has made: its pods, their events and logs, and its orphans.
package workloads

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/statefulset"
	"github.com/refit-k8s/refit/internal/doing/cluster"
)

// Pods returns the pods that a workload selects, or a Pod itself.
func Pods(ctx context.Context, c *cluster.Client, workload *unstructured.Unstructured) ([]corev1.Pod, error) {
	opts := metav1.ListOptions{FieldSelector: "metadata.name=" + workload.GetName()}
	if !model.Is(model.IDOf(workload), model.Pod) {
		selector, err := selectorOf(workload)
		if err != nil {
			return nil, err
		}
		opts = metav1.ListOptions{LabelSelector: selector.String()}
	}
	list, err := c.Pods(ctx, workload.GetNamespace(), opts)
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

func selectorOf(workload *unstructured.Unstructured) (labels.Selector, error) {
	if set, found, _ := unstructured.NestedStringMap(workload.Object, "spec", "selector"); found {
		return labels.SelectorFromSet(set), nil // a ReplicationController's
	}
	var selector metav1.LabelSelector
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(model.Table(workload.Object, "spec", "selector"), &selector); err != nil {
		return nil, err
	}
	return metav1.LabelSelectorAsSelector(&selector)
}

// The labels that controllers give their pods.
const ordinal, revision = "statefulset.kubernetes.io/pod-name", "controller-revision-hash"

// Orphans returns the ReplicaSets, pods and revisions that a workload of this
// name made and that no controller holds. They are known by how their
// controller names them, so a run that was killed needs to have noted nothing.
func Orphans(ctx context.Context, c *cluster.Client, id model.ObjectID) ([]*unstructured.Unstructured, error) {
	hashed := func(label string) func(*unstructured.Unstructured) bool {
		return func(obj *unstructured.Unstructured) bool {
			return obj.GetName() == id.Name+"-"+obj.GetLabels()[label]
		}
	}
	generated := func(obj *unstructured.Unstructured) bool { return obj.GetGenerateName() == id.Name+"-" }
	type search struct {
		kind   schema.GroupKind
		labels string
		ours   func(*unstructured.Unstructured) bool
	}
	searches := map[schema.GroupKind][]search{
		model.Deployment:  {{model.ReplicaSet, "pod-template-hash", hashed("pod-template-hash")}},
		model.DaemonSet:   {{model.Pod, revision + ",!" + ordinal, generated}, {model.ControllerRevision, revision, hashed(revision)}},
		model.StatefulSet: {{model.Pod, ordinal, generated}, {model.ControllerRevision, "controller.kubernetes.io/hash", hashed("controller.kubernetes.io/hash")}},
	}
	var orphans []*unstructured.Unstructured
	for _, s := range searches[id.GroupKind()] {
		all, err := c.List(ctx, cluster.Query{Kind: s.kind, Namespace: id.Namespace, Labels: s.labels})
		if err != nil {
			return nil, err
		}
		orphans = append(orphans, slices.DeleteFunc(all, func(obj *unstructured.Unstructured) bool {
			return !strings.HasPrefix(obj.GetName(), id.Name) || !s.ours(obj) ||
				metav1.GetControllerOf(obj) != nil || obj.GetDeletionTimestamp() != nil
		})...)
	}
	return orphans, nil
}

// Ordinals returns those of a StatefulSet's pods, whether or not it exists and owns them.
func Ordinals(ctx context.Context, c *cluster.Client, set model.ObjectID) ([]int64, error) {
	heads, err := c.Heads(ctx, cluster.Query{Kind: model.Pod, Namespace: set.Namespace, Labels: ordinal})
	return statefulset.Pods(set.Name, model.Map(heads, (*metav1.PartialObjectMetadata).GetName)), err
}
