package redact

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestValuesAreHiddenInEveryForm(t *testing.T) {
	object := func(kind, table, value string) *unstructured.Unstructured {
		return &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": kind, table: map[string]any{"k": value}}}
	}
	var s Secrets
	s.Learn(nil, object("Secret", "data", "aHVudGVyMg=="), object("Secret", "stringData", "hunter2 \"b\"\n"),
		object("Secret", "stringData", "true"), object("ConfigMap", "data", "visible"))
	for text, want := range map[string]string{
		"a hunter2 b":          "a (hidden) b",
		"aHVudGVyMg==":         "(hidden)",
		`"hunter2 \"b\"\n"`:    `"(hidden)"`,
		`hunter2 "b" at last`:  "(hidden) at last",
		"true, visible, and k": "true, visible, and k",
	} {
		if got := s.Text(text); got != want {
			t.Errorf("%q: got %q", text, got)
		}
	}
	err := s.Error(fmt.Errorf("hunter2: %w", context.Canceled))
	if err.Error() != "(hidden): context canceled" || !errors.Is(err, context.Canceled) || errors.Unwrap(err) != nil {
		t.Errorf("got %v", err)
	}
}
