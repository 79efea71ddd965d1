package fields

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
)

func TestAbsent(t *testing.T) {
	const owned = `{"f:metadata": {"f:labels": {}}, "f:spec": {".": {}, "f:size": {}, "f:ports": {"k:{\"port\":80}": {".": {}, "f:name": {}}}}}`
	for spec, want := range map[string][]string{
		`{size: 1, ports: [{port: 80, name: web}]}`:             nil,
		`{size: null, ports: []}`:                               nil,
		`{ports: [{port: 80, name: web}]}`:                      {"spec.size"},
		`{size: 1, ports: [{port: 81, name: web}, {port: 80}]}`: {"spec.ports[*].name"},
		`{}`: {"spec.ports", "spec.size"},
	} {
		obj := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(`{metadata: {managedFields: [{fieldsV1: `+owned+`}]}, spec: `+spec+`}`), &obj.Object); err != nil {
			t.Fatal(err)
		}
		if got := Absent(obj); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", spec, got, want)
		}
	}
}

func TestLacks(t *testing.T) {
	for pair, want := range map[string]bool{
		`[{a: 1}, {a: 2}]`:                     false,
		`[{a: 1, b: 2}, {a: 1}]`:               false,
		`[{}, {a: null}]`:                      false,
		`[{a: {}}, {a: {b: false}}]`:           true,
		`[{a: [{b: 1}]}, {a: [{b: 1, c: 2}]}]`: true,
	} {
		var values []any
		if err := yaml.Unmarshal([]byte(pair), &values); err != nil {
			t.Fatal(err)
		}
		if Lacks(values[0], values[1]) != want {
			t.Errorf("%s: want %t", pair, want)
		}
	}
}
