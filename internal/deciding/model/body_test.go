package model

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestFieldsOfWorkloads(t *testing.T) {
	type fields struct {
		replicas, observed int64
		labels, selector   map[string]string
	}
	for text, want := range map[string]fields{
		"{}": {replicas: 1},
		"{spec: {replicas: 0}, status: {observedGeneration: 7}}":    {observed: 7},
		"{spec: {template: {metadata: {labels: {a: b, c: null}}}}}": {replicas: 1, labels: map[string]string{"a": "b", "c": ""}},
		"{spec: {selector: {a: b}}}":                                {replicas: 1, selector: map[string]string{"a": "b"}},
	} {
		obj := body(t, text)
		equal(t, text, fields{Replicas(obj), ObservedGeneration(obj), PodLabels(obj), ServiceSelector(obj)}, want)
	}
}

func TestWebhookServices(t *testing.T) {
	const hook = "{clientConfig: {service: {namespace: shop, name: hook}}}"
	const conversion = "conversion: {strategy: Webhook, webhook: " + hook + "}"
	service := []ObjectID{NewID(Service, "shop", "hook")}
	for text, want := range map[string][]ObjectID{
		"webhooks: [" + hook + ", " + hook + "]":                         service,
		"spec: {versions: [{name: v1}, {name: v2}], " + conversion + "}": service,
		"spec: {versions: [{name: v1}], " + conversion + "}":             nil,
		"webhooks: [text, {clientConfig: {url: 'https://example.com'}}]": nil,
	} {
		equal(t, text, WebhookServices(body(t, text)), want)
	}
}

func TestBodiesIncludeHooks(t *testing.T) {
	a, b := body(t, "kind: A"), body(t, "kind: B")
	r := Rendered{Objects: []Object{{Body: a}}, Hooks: []Hook{{Object: Object{Body: b}}}}
	equal(t, "bodies", r.Bodies(), []*unstructured.Unstructured{a, b})
}

func TestStateOf(t *testing.T) {
	const deleted = ", deletionTimestamp: '2024-01-01T00:00:00Z'"
	for _, c := range []struct {
		name  string
		kind  schema.GroupKind
		later string
		same  bool
	}{
		{"a status write", widget, "uid: u, generation: 1, resourceVersion: '2'", true},
		{"a new spec", widget, "uid: u, generation: 2", false},
		{"created again", widget, "uid: v, generation: 1", false},
		{"being deleted", widget, "uid: u, generation: 2" + deleted, true},
		{"changed and being deleted", widget, "uid: u, generation: 3" + deleted, false},
		{"a CRD being deleted", CRD, "uid: u, generation: 1" + deleted, true},
		{"a Secret's write", Secret, "uid: u, generation: 1, resourceVersion: '2'", false},
		{"a ConfigMap's write", ConfigMap, "uid: u, generation: 1, resourceVersion: '2'", false},
	} {
		before := StateOf(c.kind, body(t, "metadata: {uid: u, generation: 1, resourceVersion: '1'}"))
		equal(t, c.name, StateOf(c.kind, body(t, "metadata: {"+c.later+"}")) == before, c.same)
	}
}

func TestRemade(t *testing.T) {
	for _, c := range []struct {
		kind              schema.GroupKind
		apiVersion, owner string
		want              bool
	}{
		{Pod, "apps/v1", "ReplicaSet", true},
		{schema.GroupKind{Group: "discovery.k8s.io", Kind: "EndpointSlice"}, "v1", "Service", true},
		{PVC, "apps/v1", "StatefulSet", false},
		{Pod, "example.com/v1", "Widget", false},
		{Job, "apiextensions.k8s.io/v1", CRD.Kind, false},
	} {
		d := Dependent{ID: NewID(c.kind, "shop", "a"), Owner: metav1.OwnerReference{APIVersion: c.apiVersion, Kind: c.owner}}
		equal(t, c.kind.Kind+" of a "+c.owner, d.Remade(), c.want)
	}
}
