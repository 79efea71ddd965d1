package cluster

import (
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/statefulset"
)

// The labels that controllers give their pods.
const ordinal, revision = "statefulset.kubernetes.io/pod-name", "controller-revision-hash"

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
	searches := map[schema.GroupKind][]search{
		model.Deployment:  {{model.ReplicaSet, "pod-template-hash", hashed("pod-template-hash")}},
		model.DaemonSet:   {{model.Pod, revision + ",!" + ordinal, generated}, {model.ControllerRevision, revision, hashed(revision)}},
		model.StatefulSet: {{model.Pod, ordinal, generated}, {model.ControllerRevision, "controller.kubernetes.io/hash", hashed("controller.kubernetes.io/hash")}},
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

// Ordinals returns those of a StatefulSet's pods, whether or not it exists and owns them.
func (c *Client) Ordinals(ctx context.Context, set model.ObjectID) ([]int64, error) {
	heads, err := c.Heads(ctx, Query{Kind: model.Pod, Namespace: set.Namespace, Labels: ordinal})
	names := make([]string, len(heads))
	for i, head := range heads {
		names[i] = head.Name
	}
	return statefulset.Pods(set.Name, names), err
}
