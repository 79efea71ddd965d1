// Package crdtest draws random schemas, changes and objects for tests. All
// values come from small pools, so that objects often sit on a schema's limits.
package crdtest

import (
	"context"
	"encoding/json"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Dice returns a number from 0 to n-1.
type Dice func(n int) int

// Map is a JSON object: a schema or a value.
type Map = map[string]any

func pick[T any](d Dice, choices ...T) T { return choices[d(len(choices))] }

// Definition makes a cluster-scoped CRD of example.com with one version, whose
// objects have those fields.
func Definition(kind, version string, properties Map) *unstructured.Unstructured {
	plural := strings.ToLower(kind) + "s"
	return &unstructured.Unstructured{Object: Map{
		"apiVersion": "apiextensions.k8s.io/v1",
		"kind":       "CustomResourceDefinition",
		"metadata":   Map{"name": plural + ".example.com"},
		"spec": Map{
			"group": "example.com",
			"scope": "Cluster",
			"names": Map{"kind": kind, "plural": plural},
			"versions": []any{Map{
				"name": version, "served": true, "storage": true,
				"schema": Map{"openAPIV3Schema": Map{"type": "object", "properties": properties}},
			}},
		},
	}}
}

// Validate returns what the API server's validation has against creating a v1 CRD.
func Validate(obj *unstructured.Unstructured) error {
	data, err := obj.MarshalJSON()
	if err != nil {
		return err
	}
	var external apiextensionsv1.CustomResourceDefinition
	if err := json.Unmarshal(data, &external); err != nil {
		return err
	}
	external.Status = apiextensionsv1.CustomResourceDefinitionStatus{}
	apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(&external)
	var internal apiextensions.CustomResourceDefinition
	if err := apiextensionsv1.Convert_v1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(&external, &internal, nil); err != nil {
		return err
	}
	return validation.ValidateCustomResourceDefinition(context.Background(), &internal).ToAggregate()
}

// Value draws a value that mostly has the types that s asks for, and heeds no
// other constraint. Now and then it holds a null or an unknown field.
func (d Dice) Value(s Map) any {
	switch s["type"] {
	case "object":
		return d.fields(s)
	case "array":
		items := []any{}
		for range d(4) {
			items = append(items, d.Value(child(s, "items")))
		}
		return items
	case "string":
		return d.text()
	case "integer":
		return d.integer()
	case "number":
		return pick[any](d, 0.5, 2.5, int64(1))
	case "boolean":
		return d(2) == 0
	}
	if s[intOrStringKey] == true {
		return pick(d, d.text, d.integer)()
	}
	return pick(d, d.text, d.integer, d.freeForm)()
}

func (d Dice) fields(s Map) Map {
	value := Map{}
	for _, name := range names {
		field := child(child(s, "properties"), name)
		if field == nil {
			field = child(s, "additionalProperties")
		}
		switch roll := d(12); {
		case roll < 8 && (field != nil || s[preserveKey] == true || roll == 7):
			value[name] = d.Value(field)
		case roll == 11:
			value[name] = nil
		}
	}
	return value
}

func (d Dice) text() any { return pick(d, "x", "y", "xy", "", "2020-01-02") }

func (d Dice) integer() any { return pick[int64](d, 0, 1, 2, -1, 1<<40) }

func (d Dice) freeForm() any {
	fields := Map{pick(d, names...): pick(d, d.text(), d.integer(), any(Map{"a": true}))}
	return pick[any](d, fields, fields, []any{fields})
}
