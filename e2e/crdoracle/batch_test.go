package crdoracle_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/crd/crdtest"
)

// batch is one CRD that carries many changes, since installing a CRD is slow.
// Each change has a field of spec to itself, and each object sets one of them.
type batch struct {
	kind               string
	nextVersion        string
	relaxed, old, next crdtest.Map // schemas of spec
	objects            []*unstructured.Unstructured
}

// drawBatch makes every third batch move to a new version.
func drawBatch(d crdtest.Dice, i int) *batch {
	b := &batch{kind: fmt.Sprintf("Batch%d", i), nextVersion: "v1"}
	if i%3 == 2 {
		b.nextVersion = "v2"
	}
	old, next := crdtest.Map{}, crdtest.Map{}
	for n := range changesPerBatch {
		field, was := fmt.Sprintf("f%d", n), d.Schema()
		old[field], next[field] = was, d.Change(d.Change(d.Change(was)))
		for k := range objectsPerChange {
			b.objects = append(b.objects, b.object("v1", fmt.Sprintf("%s-%d", field, k), "spec", crdtest.Map{field: d.Value(was)}))
		}
	}
	b.old, b.next = crdtest.Map{"type": "object", "properties": old}, crdtest.Map{"type": "object", "properties": next}
	b.relaxed = crdtest.Relax(b.old)
	return b
}

func (b *batch) object(version, name, field string, value any) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: crdtest.Map{
		"apiVersion": "example.com/" + version, "kind": b.kind, "metadata": crdtest.Map{"name": name}, field: value,
	}}
}

func (b *batch) resource(version string) dynamic.ResourceInterface {
	return client.Resource(schema.GroupVersionResource{Group: "example.com", Version: version, Resource: strings.ToLower(b.kind) + "s"})
}

// install returns once the server works by the new schema, which it tells by a
// field that only this stage accepts. With a live CRD it goes to the next version.
func (b *batch) install(t *testing.T, stage string, spec crdtest.Map, live *crd.Definition) *crd.Definition {
	version := "v1"
	if live != nil {
		version = b.nextVersion
	}
	marker := crdtest.Map{"type": "string", "enum": []any{stage}}
	obj, _ := crd.Fit(crdtest.Definition(b.kind, version, crdtest.Map{"spec": spec, "stage": marker}), minor)
	var err error
	if live != nil {
		obj, err = crd.Bridge(live, obj)
		check(t, err)
	}
	applied, err := applyDefinition(t, obj, nil)
	check(t, err)
	if lost := crd.Dropped(obj, applied); len(lost) > 0 {
		t.Fatalf("the server dropped fields from a fitted CRD: %v", lost)
	}
	eventually(t, func() error {
		_, err := b.resource(version).Create(t.Context(), b.object(version, "probe", "stage", stage), metav1.CreateOptions{DryRun: dryRun})
		return err
	})
	return parse(t, applied)
}

func (b *batch) list(t *testing.T, version string) map[string]*unstructured.Unstructured {
	byName := map[string]*unstructured.Unstructured{}
	// A list may be turned away while the cache for the new schema fills.
	eventually(t, func() error {
		list, err := b.resource(version).List(t.Context(), metav1.ListOptions{})
		if err != nil {
			return err
		}
		for i := range list.Items {
			byName[list.Items[i].GetName()] = &list.Items[i]
		}
		return nil
	})
	return byName
}

// tryCreate asks what the server makes of a new object with obj's spec.
func (b *batch) tryCreate(t *testing.T, obj *unstructured.Unstructured) (*unstructured.Unstructured, []metav1.StatusCause) {
	version := obj.GroupVersionKind().Version
	created, err := b.resource(version).Create(t.Context(), b.object(version, "copy", "spec", obj.Object["spec"]), metav1.CreateOptions{DryRun: dryRun})
	return created, causesOf(t, err)
}

// describe shows one case, for a failure's message.
func (b *batch) describe(obj *unstructured.Unstructured) string {
	field, _, _ := strings.Cut(obj.GetName(), "-")
	text := func(value any) string {
		data, _ := json.Marshal(value)
		return string(data)
	}
	return fmt.Sprintf("object %s\n   old %s\n  next %s %s", text(obj.Object["spec"]), text(below(b.old, field)), b.nextVersion, text(below(b.next, field)))
}
