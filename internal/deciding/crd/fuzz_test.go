package crd

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/refit-k8s/refit/internal/seeded"
)

const legacyHead = "group: example.com\nscope: Namespaced\nnames: {kind: Widget, plural: widgets}\n"

// Whatever converts can be read, has the structural schemas that v1 demands,
// and fits each server. Its input stays as it was.
func FuzzToV1(f *testing.F) {
	seeded.Fuzz(f, legacyHead+`version: v1
subresources: {status: {}}
validation:
  openAPIV3Schema:
    required: [spec]
    properties:
      metadata: {type: object, properties: {name: {type: string}}}
      spec:
        type: object
        additionalProperties: false
        oneOf: [{required: [a]}, {type: string}]
        properties:
          a: {anyOf: [{type: string}, {type: integer}]}
          b: {type: array, items: [{type: string}]}
          c: {$ref: "#/x", not: {properties: {d: {nullable: true}}}}
`, legacyHead+`conversion: {strategy: Webhook, webhookClientConfig: {service: {namespace: a, name: b}}}
versions:
- {name: v1, served: true, storage: true}
- name: v2
  served: true
  additionalPrinterColumns: [{name: Age, type: date, JSONPath: .a}]
  schema:
    openAPIV3Schema:
      type: object
      properties:
        spec:
          type: array
          uniqueItems: true
          x-kubernetes-list-type: map
          x-kubernetes-list-map-keys: [a]
          x-kubernetes-embedded-resource: true
          items: {type: object, additionalProperties: {type: int, pattern: '(?!a)'}}
          patternProperties: {a: {type: string}}
          dependencies: {a: [b]}
`)
	f.Fuzz(func(t *testing.T, text string) {
		var spec map[string]any
		if yaml.Unmarshal([]byte(text), &spec) != nil {
			return
		}
		obj := untouched(t, &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": groupV1beta1, "kind": definitionKind, "metadata": map[string]any{"name": "widgets.example.com"}, "spec": spec,
		}})
		Typos(obj)
		converted, _, err := ToV1(obj)
		if err != nil {
			return
		}
		equal(t, "typos", len(Typos(converted)), 0)
		fitted, _ := Fit(converted, 22)
		d := parse(t, fitted)
		if spec["preserveUnknownFields"] == false {
			return // v1beta1 demanded structural schemas of those itself
		}
		for _, v := range d.Spec.Versions {
			if _, err := newShape(d, v.Name); err != nil {
				t.Fatal(err)
			}
		}
	})
}
