package flux

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
)

// datum is an object that only the cluster holds: a PVC, or a custom resource that is not in the repository.
type datum struct {
	*unstructured.Unstructured
	resource schema.GroupVersionResource
}

// holders are the object itself, and those that take it along when they go.
func (d datum) holders() []id {
	all := []id{idOf(d.Unstructured), {Kind: "Namespace", Name: d.GetNamespace()}}
	if d.resource != claims {
		all = append(all, id{Kind: "CustomResourceDefinition", Name: d.resource.GroupResource().String()})
	}
	return all
}

// use creates what a cluster's users would, and returns all the data.
func (w *world) use() (data []datum) {
	for kind, plural := range map[string]string{"Widget": "widgets", "Gadget": "gadgets"} {
		resource := schema.GroupVersionResource{Group: w.id + ".example.com", Version: "v1", Resource: plural}
		check(w.t, wait.PollUntilContextTimeout(w.t.Context(), 100*time.Millisecond, patience, true, func(context.Context) (bool, error) {
			_, err := client.Resource(resource).List(w.t.Context(), metav1.ListOptions{})
			return err == nil, nil
		}))
		for name, spec := range map[string]string{"small": "{size: 3, colour: red}", "large": "{size: 7, shape: round}"} {
			body := w.parse(fmt.Sprintf("{apiVersion: ID.example.com/v1, kind: %s, metadata: {name: %s, namespace: ID-apps}, spec: %s}", kind, name, spec))
			data = append(data, datum{w.create(resource, body.(document)), resource})
		}
	}
	w.create(claims, w.parse(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: by-hand, namespace: ID-data},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`).(document))
	for _, namespace := range []string{"-op", "-apps", "-data"} {
		list, err := client.Resource(claims).Namespace(w.id+namespace).List(w.t.Context(), metav1.ListOptions{})
		check(w.t, err)
		for _, claim := range list.Items {
			data = append(data, datum{&claim, claims})
		}
	}
	return data
}

// read returns nil for an object that is gone.
func (w *world) read(resource schema.GroupVersionResource, namespace, name string) *unstructured.Unstructured {
	obj, err := client.Resource(resource).Namespace(namespace).Get(w.t.Context(), name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	check(w.t, err)
	return obj
}

// vanishing reports whether some data are being deleted just now.
func (w *world) vanishing(data []datum) bool {
	resources := map[string]schema.GroupVersionResource{"Namespace": namespaces, "CustomResourceDefinition": definitions, "PersistentVolumeClaim": claims}
	seen := map[id]bool{}
	return slices.ContainsFunc(data, func(d datum) bool {
		return slices.ContainsFunc(d.holders(), func(holder id) bool {
			resource, lingers := resources[holder.Kind]
			if !lingers || seen[holder] {
				return false
			}
			seen[holder] = true
			obj := w.read(resource, holder.Namespace, holder.Name)
			return obj != nil && obj.GetDeletionTimestamp() != nil
		})
	})
}

// harm says what has become of a datum, or returns "".
func (w *world) harm(d datum) string {
	now := w.read(d.resource, d.GetNamespace(), d.GetName())
	switch {
	case now == nil || now.GetUID() != d.GetUID():
		return "deleted"
	case d.resource == claims:
		return ""
	case len(now.Object["spec"].(document)) < len(d.Object["spec"].(document)):
		return "pruned"
	}
	now.SetName("copy")
	now.SetResourceVersion("")
	_, err := client.Resource(d.resource).Namespace(d.GetNamespace()).Create(w.t.Context(), now, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	if apierrors.IsInvalid(err) {
		return "made invalid"
	}
	check(w.t, err)
	return ""
}
