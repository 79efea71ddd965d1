package crd

import (
	"encoding/json"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func TestWiden(t *testing.T) {
	definition := func(schema string) *unstructured.Unstructured {
		obj := &unstructured.Unstructured{}
		err := yaml.Unmarshal([]byte(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
			spec: {versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {`+schema+`}}}]}}`), obj)
		if err != nil {
			t.Fatal(err)
		}
		return obj
	}
	for name, c := range map[string]struct{ live, next, want string }{
		"a field is swapped": {
			`required: [a], properties: {a: {type: string}}`, `required: [b], properties: {b: {type: string}}`,
			`{"properties":{"a":{"type":"string"},"b":{"type":"string"}}}`,
		},
		"an enum changes": {`enum: [a, b]`, `enum: [b, c]`, `{"enum":["a","b","c"]}`},
		"a type changes":  {`properties: {a: {type: string}}`, `properties: {a: {type: integer}}`, `{"properties":{"a":{"type":"string"}}}`},
		"an open object":  {`x-kubernetes-preserve-unknown-fields: true`, `properties: {a: {type: string}}`, `{"x-kubernetes-preserve-unknown-fields":true}`},
		"a list's key": {
			`x-kubernetes-list-map-keys: [k], items: {required: [k, a]}`, `items: {properties: {b: {}}}`,
			`{"items":{"required":["k"],"properties":{"b":{}}},"x-kubernetes-list-map-keys":["k"]}`,
		},
	} {
		live, _ := Parse(definition(c.live))
		obj, err := Widen(live, definition(c.next))
		if err != nil {
			t.Fatal(err)
		}
		wide, _ := Parse(obj)
		if got, _ := json.Marshal(schemaOf(&wide.Spec.Versions[0])); string(got) != c.want || len(Risks(live, wide)) > 0 {
			t.Errorf("%s: got %s, with the risks %v", name, got, Risks(live, wide))
		}
	}
}
