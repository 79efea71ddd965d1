package crd

import (
	"fmt"
	"reflect"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// tester is what *testing.T, *testing.B and *rapid.T have in common.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
	Errorf(format string, args ...any)
}

func fields(t tester, text string) map[string]any {
	t.Helper()
	var m map[string]any
	// The marker keeps flow style from being taken for JSON.
	if err := yaml.Unmarshal([]byte("---\n"+text), &m); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return m
}

// manifest makes a CRD for Widgets from the rest of its spec, in flow style.
func manifest(t tester, spec string) *unstructured.Unstructured {
	t.Helper()
	obj := fields(t, `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com},
		spec: {group: example.com, scope: Namespaced, names: {kind: Widget, plural: widgets}}}`)
	for key, value := range fields(t, "{"+spec+"}") {
		model.Table(obj, "spec")[key] = value
	}
	return &unstructured.Unstructured{Object: obj}
}

// stored is a storage version whose objects have a spec with that schema.
func stored(name, spec string, more ...string) string {
	return entry(name, spec, append(more, "served: true", "storage: true")...)
}

func served(name, spec string) string { return entry(name, spec, "served: true", "storage: false") }

func entry(name, spec string, more ...string) string {
	text := fmt.Sprintf("{name: %s, schema: {openAPIV3Schema: {type: object, properties: {spec: %s}}}", name, spec)
	for _, field := range more {
		text += ", " + field
	}
	return text + "}"
}

func versions(entries ...string) string {
	text := "versions: ["
	for _, e := range entries {
		text += e + ","
	}
	return text + "]"
}

// object is the schema of an object with those properties and other keywords.
func object(properties string, more ...string) string {
	text := "{type: object, properties: {" + properties + "}"
	for _, keyword := range more {
		text += ", " + keyword
	}
	return text + "}"
}

const (
	keepsUnknown = "x-kubernetes-preserve-unknown-fields: true"
	webhook      = `conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {service: {namespace: a, name: b}, caBundle: Q0E=}}}`
)

func rules(list string) string { return rulesKey + ": [" + list + "]" }

func parse(t tester, obj *unstructured.Unstructured) *Definition {
	t.Helper()
	d, err := Parse(obj)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return d
}

func define(t tester, spec string) *Definition {
	t.Helper()
	return parse(t, manifest(t, spec))
}

// widgets is a CRD with one version, v1, whose objects have a spec with that schema.
func widgets(t tester, spec string) *Definition {
	t.Helper()
	return define(t, versions(stored("v1", spec)))
}

func widget(spec any) map[string]any {
	return map[string]any{"apiVersion": "example.com/v1", "kind": "Widget", "metadata": map[string]any{"name": "w"}, "spec": spec}
}

func checkerOf(t tester, old, next *Definition, minor int) *Checker {
	t.Helper()
	to := StorageVersion(next)
	from := to
	if old != nil {
		from = StorageVersion(old)
	}
	checker, err := NewChecker(old, next, from, to, minor)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return checker
}

func equal[T any](t tester, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

// untouched fails the test if obj has changed by its end.
func untouched(t *testing.T, obj *unstructured.Unstructured) *unstructured.Unstructured {
	t.Helper()
	before := obj.DeepCopy()
	t.Cleanup(func() { equal(t, "the argument", obj, before) })
	return obj
}

func list(items ...string) []string { return items }
