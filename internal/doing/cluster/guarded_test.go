package cluster

import (
	"reflect"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestAGuardedPatchFailsOnAPrunedObject(t *testing.T) {
	const whole = `{"kind":"Widget","metadata":{"labels":{"a":"1","b":"2"},"resourceVersion":"7"},` +
		`"spec":{"a/b~":1,"items":[{"new":true,"old":null},null],"rule":"x \u003e 1","size":3},"status":{"phase":"up"}}`
	parse := func(text string) *unstructured.Unstructured {
		obj := &unstructured.Unstructured{}
		if err := obj.UnmarshalJSON([]byte(text)); err != nil {
			t.Fatal(err)
		}
		return obj
	}
	data, err := guardedPatch(parse(whole), map[string]any{
		"metadata": map[string]any{"labels": map[string]any{"a": nil}, "finalizers": nil},
		"spec":     map[string]any{"size": 4},
	})
	if err != nil {
		t.Fatal(err)
	}
	patch, err := jsonpatch.DecodePatch(data)
	if err != nil {
		t.Fatal(err)
	}

	want := strings.NewReplacer(`"a":"1",`, "", `"size":3`, `"size":4`).Replace(whole)
	if got, err := patch.Apply([]byte(whole)); err != nil || !reflect.DeepEqual(parse(string(got)), parse(want)) {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
	for _, field := range []string{`"a/b~":1,`, `"new":true,`, `"rule":"x \u003e 1",`, `"phase":"up"`, `,"status":{"phase":"up"}`} {
		if _, err := patch.Apply([]byte(strings.Replace(whole, field, "", 1))); err == nil {
			t.Errorf("it passes without %s", field)
		}
	}
}
