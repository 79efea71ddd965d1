package model

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Value returns what is at path, without copying it, or nil.
func Value(obj map[string]any, path ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(obj, path...)
	return value
}

// Table returns the map at path, without copying it, or nil.
func Table(obj map[string]any, path ...string) map[string]any {
	for _, key := range path {
		obj, _ = obj[key].(map[string]any)
	}
	return obj
}

// Maps returns the maps of the list at path, without copying them.
func Maps(obj map[string]any, path ...string) []map[string]any {
	list, _ := Value(obj, path...).([]any)
	var out []map[string]any
	for _, item := range list {
		if m, ok := item.(map[string]any); ok {
			out = append(out, m)
		}
	}
	return out
}

// Text returns the string at path, or "".
func Text(obj map[string]any, path ...string) string {
	s, _, _ := unstructured.NestedString(obj, path...)
	return s
}

// Int returns the whole number at path, or 0.
func Int(obj map[string]any, path ...string) int64 {
	n, _ := Value(obj, path...).(int64)
	return n
}

// PodLabels returns the labels of a workload's pod template.
func PodLabels(workload *unstructured.Unstructured) map[string]string {
	labels, _, _ := unstructured.NestedNullCoercingStringMap(workload.Object, "spec", "template", "metadata", "labels")
	return labels
}

// PodSpec returns the spec of a Pod, or of the pods that an object makes, without copying it.
func PodSpec(obj *unstructured.Unstructured) map[string]any {
	for _, path := range [][]string{{"spec", "template", "spec"}, {"spec", "jobTemplate", "spec", "template", "spec"}, {"spec"}} {
		if spec := Table(obj.Object, path...); spec["containers"] != nil {
			return spec
		}
	}
	return nil
}

// Replicas returns how many pods a workload asks for.
func Replicas(workload *unstructured.Unstructured) int64 {
	if n, found, _ := unstructured.NestedInt64(workload.Object, "spec", "replicas"); found {
		return n
	}
	return 1
}

// ObservedGeneration is the last generation that a workload's controller has acted on.
func ObservedGeneration(workload *unstructured.Unstructured) int64 {
	return Int(workload.Object, "status", "observedGeneration")
}

// ServiceSelector returns the labels that a Service selects.
func ServiceSelector(service *unstructured.Unstructured) map[string]string {
	selector, _, _ := unstructured.NestedNullCoercingStringMap(service.Object, "spec", "selector")
	return selector
}

// Converts reports whether the server calls a CRD's conversion webhook. With one version it has nothing to convert.
func Converts(crd *unstructured.Unstructured) bool {
	return Text(crd.Object, "spec", "conversion", "strategy") == "Webhook" && len(Maps(crd.Object, "spec", "versions")) > 1
}

// WebhookServices returns the Services that a webhook configuration or a CRD calls.
func WebhookServices(caller *unstructured.Unstructured) []ObjectID {
	webhooks := Maps(caller.Object, "webhooks")
	if webhook := Table(caller.Object, "spec", "conversion", "webhook"); webhook != nil && Converts(caller) {
		webhooks = append(webhooks, webhook)
	}
	var services []ObjectID
	for _, webhook := range webhooks {
		id := NewID(Service, Text(webhook, "clientConfig", "service", "namespace"), Text(webhook, "clientConfig", "service", "name"))
		if id.Name != "" && !slices.Contains(services, id) {
			services = append(services, id)
		}
	}
	return services
}

// MustAnswer returns a webhook configuration without the webhooks whose failures are ignored.
func MustAnswer(caller *unstructured.Unstructured) *unstructured.Unstructured {
	var webhooks []any
	for _, webhook := range Maps(caller.Object, "webhooks") {
		if Text(webhook, "failurePolicy") != "Ignore" {
			webhooks = append(webhooks, webhook)
		}
	}
	return &unstructured.Unstructured{Object: map[string]any{"spec": caller.Object["spec"], "webhooks": webhooks}}
}

// NewNamespace returns a bare Namespace.
func NewNamespace(name string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": Namespace.Kind, "metadata": map[string]any{"name": name}}}
}

// RoleOf returns the role that a binding names.
func RoleOf(binding ObjectID, body map[string]any) ObjectID {
	name := Text(body, "roleRef", "name")
	if Text(body, "roleRef", "kind") == Role.Kind {
		return NewID(Role, binding.Namespace, name)
	}
	return NewID(ClusterRole, "", name)
}

// ImageRepository is an image without its tag and digest.
func ImageRepository(image string) string {
	image, _, _ = strings.Cut(image, "@")
	if colon := strings.LastIndex(image, ":"); colon > strings.LastIndex(image, "/") {
		return image[:colon]
	}
	return image
}
