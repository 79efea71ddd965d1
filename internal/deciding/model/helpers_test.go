package model

import (
	"reflect"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
)

var widget = schema.GroupKind{Group: "example.com", Kind: "Widget"}

func body(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	obj := &unstructured.Unstructured{}
	// The marker keeps flow style from being taken for JSON.
	if err := yaml.Unmarshal([]byte("---\n"+text), &obj.Object); err != nil {
		t.Fatal(err)
	}
	return obj
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}
