package cluster

import (
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/model"
)

// Orphans returns the ReplicaSets, pods and revisions that a workload of this
// name made and that no controller holds. They are known by how their
// controller names them, so a run that was killed needs to have noted nothing.
func (c *Client) Orphans(ctx context.Context, id model.ObjectID) ([]*unstructured.Unstructured, error) {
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
	const ordinal, revision = "statefulset.kubernetes.io/pod-name", "controller-revision-hash"
	searches := map[schema.GroupKind][]search{
		model.Deployment:  {{model.ReplicaSet, "pod-template-hash", hashed("pod-template-hash")}},
		model.DaemonSet:   {{model.Pod, revision + ",!" + ordinal, generated}, {model.Revision, revision, hashed(revision)}},
		model.StatefulSet: {{model.Pod, ordinal, generated}, {model.Revision, "controller.kubernetes.io/hash", hashed("controller.kubernetes.io/hash")}},
	}
	var orphans []*unstructured.Unstructured
	for _, s := range searches[id.GroupKind()] {
		all, err := c.List(ctx, Query{Kind: s.kind, Namespace: id.Namespace, Labels: s.labels})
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
