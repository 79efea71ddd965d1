package fields

import (
	"testing"

	"sigs.k8s.io/yaml"
)

func TestInOrder(t *testing.T) {
	const want = `spec: {initContainers: [{name: a, env: [{name: HOST}, {name: URL}]}, {name: b}], volumes: [{name: v}, {name: w}]}`
	for got, ordered := range map[string]bool{
		want: true,
		`spec: {initContainers: [{name: a, env: [{name: URL}, {name: HOST}]}, {name: b}]}`:                          false,
		`spec: {initContainers: [{name: b}, {name: a, env: [{name: HOST}, {name: URL}]}]}`:                          false,
		`spec: {initContainers: [{name: mesh}, {name: a, env: [{name: HOST}, {name: X}, {name: URL}]}, {name: b}]}`: true,
		`spec: {initContainers: [{name: a, env: [{name: URL}]}], volumes: [{name: w}, {name: v}]}`:                  true,
	} {
		var a, b map[string]any
		if yaml.Unmarshal([]byte(want), &a) != nil || yaml.Unmarshal([]byte(got), &b) != nil {
			t.Fatalf("%s does not parse", got)
		}
		if InOrder(a, b) != ordered {
			t.Errorf("InOrder is %t for %s", !ordered, got)
		}
	}
}
