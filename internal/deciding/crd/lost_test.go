package crd

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestDeclared(t *testing.T) {
	const embedded = "{type: object, x-kubernetes-embedded-resource: true, " + keepsUnknown + "}"
	d := widgets(t, object("size: {type: integer}, colour: {type: string, default: red}, free: {type: object, "+keepsUnknown+"}, pod: "+embedded))
	read := func(version, rest string) *unstructured.Unstructured {
		return &unstructured.Unstructured{Object: fields(t, "{apiVersion: example.com/"+version+", kind: Widget, "+rest+"}")}
	}
	for _, c := range []struct{ name, version, sent, want string }{
		{"a misspelt field goes", "v1", "metadata: {name: w}, spec: {size: 1, color: blue}", "metadata: {name: w}, spec: {size: 1}"},
		{"so does one without a value", "v1", "metadata: {name: w}, spec: {weight: null}", "metadata: {name: w}, spec: {}"},
		{"so does one in the metadata", "v1", "metadata: {name: w, lables: {a: b}}", "metadata: {name: w}"},
		{
			"so does one in an embedded object's metadata", "v1",
			"metadata: {name: w}, spec: {pod: {apiVersion: v1, kind: Pod, metadata: {name: p, lables: {a: b}}}}",
			"metadata: {name: w}, spec: {pod: {apiVersion: v1, kind: Pod, metadata: {name: p}}}",
		},
		{"a known field's null stays, for a patch", "v1", "metadata: {name: w}, spec: {size: null}", "metadata: {name: w}, spec: {size: null}"},
		{"a free-form field stays", "v1", "metadata: {name: w}, spec: {free: {a: 1}}", "metadata: {name: w}, spec: {free: {a: 1}}"},
		{
			"what a write is made against stays", "v1",
			"metadata: {name: w, resourceVersion: '7', managedFields: [{manager: helm}]}",
			"metadata: {name: w, resourceVersion: '7', managedFields: [{manager: helm}]}",
		},
		{"malformed metadata is for the server to name", "v1", "metadata: {name: w, labels: {a: 1}}", ""},
		{"the CRD lacks the version", "v2", "metadata: {name: w}", ""},
	} {
		var want *unstructured.Unstructured
		if c.want != "" {
			want = read(c.version, c.want)
		}
		equal(t, c.name, Declared(d, untouched(t, read(c.version, c.sent))), want)
	}
}
