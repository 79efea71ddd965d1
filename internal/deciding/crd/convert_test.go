package crd

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/crd/crdtest"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

func legacy(t tester, spec string) *unstructured.Unstructured {
	t.Helper()
	obj := manifest(t, "version: v1, "+spec)
	obj.SetAPIVersion(groupV1beta1)
	return obj
}

// convert also checks that the server's validation accepts the result.
func convert(t tester, obj *unstructured.Unstructured) (*unstructured.Unstructured, []string) {
	t.Helper()
	converted, notes, err := ToV1(obj)
	if err != nil {
		t.Fatalf("%v", err)
	}
	if err := crdtest.Validate(converted); err != nil {
		t.Fatalf("%s is refused: %v", obj.GetName(), err)
	}
	return converted, notes
}

func TestToV1Schemas(t *testing.T) {
	const (
		keeps = ", " + keepsUnknown
		free  = "{nullable: true" + keeps + "}"
		a     = "a: {type: string}"
	)
	for _, c := range []struct{ name, old, want, note string }{
		{"every level", object("a: {type: array, items: {type: object}}"), object("a: {type: array, items: {type: object"+keeps+"}}", keepsUnknown), "kept at every level"},
		{"no type", "{properties: {" + a + "}}", "{nullable: true, properties: {" + a + "}" + keeps + "}", "there was no type, so any is accepted at spec"},
		{"unknown type", "{type: int}", free, `type "int"`},
		{"no items", "{type: array}", "{type: array, items: " + free + "}", ""},
		{"int or string", "{anyOf: [{type: string}, {type: integer}]}", "{nullable: true, x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}]}", ""},
		{"any values", "{type: object, additionalProperties: true}", "{type: object" + keeps + "}", ""},
		{"closed", object(a, "additionalProperties: false"), object(a, keepsUnknown), "additionalProperties is no longer checked at spec"},
		{"plain oneOf", object(a, "oneOf: [{type: object, required: [a]}]"), object(a, keepsUnknown, "oneOf: [{required: [a]}]"), ""},
		{"typed oneOf", "{oneOf: [{type: boolean}, {type: string}]}", free, "oneOf is no longer checked at spec"},
		{"allOf", "{type: string, allOf: [{nullable: true}, {type: string, minLength: 1}]}", "{type: string, allOf: [{minLength: 1}]}", "part of allOf"},
		{"optional list key", "{type: array, items: " + object(a) + ", x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a]}",
			"{type: array, items: " + object(a, keepsUnknown) + "}", "may hold duplicates"},
		{"pattern", "{type: string, pattern: '(?!a)'}", "{type: string}", "pattern"},
	} {
		t.Run(c.name, func(t *testing.T) {
			converted, notes := convert(t, untouched(t, legacy(t, "validation: {openAPIV3Schema: {properties: {spec: "+c.old+"}}}")))
			equal(t, "schema", model.Table(versionsOf(converted)[0], "schema", "openAPIV3Schema"), fields(t, object("spec: "+c.want, keepsUnknown)))
			if all := strings.Join(notes, "\n"); !strings.Contains(all, c.note) {
				t.Errorf("no note says %q:\n%s", c.note, all)
			}
		})
	}
}

func TestToV1Spec(t *testing.T) {
	obj := legacy(t, `versions: [{name: v1, served: true, storage: true}, {name: v2, served: true}], subresources: {status: {}},
		additionalPrinterColumns: [{name: Age, type: date, JSONPath: .a}], preserveUnknownFields: false,
		conversion: {strategy: Webhook, webhookClientConfig: {service: {namespace: a, name: b}}},
		validation: {openAPIV3Schema: `+object("spec: {type: object}, metadata: "+object("labels: {type: object}"))+"}")
	obj.Object["status"] = fields(t, "storedVersions: []")
	obj.Object["metadata"] = fields(t, "{name: widgets.example.com, creationTimestamp: null}")
	converted, notes := convert(t, untouched(t, obj))

	const shared = `served: true, subresources: {status: {}}, additionalPrinterColumns: [{name: Age, type: date, jsonPath: .a}],
		schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object}, metadata: {type: object}}}}`
	equal(t, "converted", converted, manifest(t, `versions: [{name: v1, storage: true, `+shared+`}, {name: v2, storage: false, `+shared+`}],
		names: {kind: Widget, listKind: WidgetList, plural: widgets, singular: widget},
		conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1beta1], clientConfig: {service: {namespace: a, name: b, port: 443}}}}`))
	equal(t, "notes", notes, list("the schema for anything but name and generateName is no longer checked at metadata"))
}

func TestToV1ReservedGroup(t *testing.T) {
	obj := legacy(t, "group: example.k8s.io")
	obj.SetName("widgets.example.k8s.io")
	converted, notes := convert(t, untouched(t, obj))
	if !strings.Contains(strings.Join(notes, "\n"), "api-approved") {
		t.Errorf("no note about the annotation in %q", notes)
	}
	if same, notes, err := ToV1(converted); same != converted || notes != nil || err != nil {
		t.Errorf("v1 was not returned as it is: %v, %v", notes, err)
	}
}

func TestToV1Refuses(t *testing.T) {
	future := manifest(t, "")
	unversioned := manifest(t, "")
	future.SetAPIVersion("apiextensions.k8s.io/v2")
	unversioned.SetAPIVersion(groupV1beta1)
	for _, obj := range []*unstructured.Unstructured{future, unversioned, legacy(t, "validation: 1")} {
		if _, _, err := ToV1(obj); err == nil {
			t.Errorf("converted %v", obj)
		}
	}
}

func TestBridge(t *testing.T) {
	was := object("a: {type: string}")
	is := object("b: {type: string}")
	both := versions(stored("v2", is), served("v1", was))
	other := strings.Replace(webhook, "name: b", "name: c", 1)
	for _, c := range []struct{ name, live, next, want string }{
		{"dropped", versions(stored("v1", was)), versions(stored("v2", is)), both},
		{"no longer served", versions(stored("v1", was)), versions(stored("v2", is), entry("v1", is)), both},
		{"dropped and unserved", versions(stored("v2", is), entry("v1", was)), versions(stored("v2", is)),
			versions(stored("v2", is), entry("v1", was, "served: false", "storage: false"))},
		{"unserved storage", versions(stored("v1", was)), versions(entry("v1", is, "storage: true")), versions(stored("v1", is))},
		{"webhook kept", both + ", " + webhook, versions(stored("v2", is)), both + ", " + webhook},
		{"webhook removed, and a version added", both + ", " + webhook, versions(served("v2", is), stored("v3", is)),
			versions(served("v2", is), stored("v3", is), entry("v1", was, "served: false", "storage: false"))},
		{"webhook removed that had nothing to do", versions(stored("v2", is), served("v1", is)) + ", " + webhook, versions(served("v2", is), stored("v3", is)),
			versions(served("v2", is), stored("v3", is), served("v1", is))},
		{"webhook replaced", both + ", " + webhook, versions(stored("v2", is)) + ", " + other, both + ", " + other},
		{"born as v1beta1", "preserveUnknownFields: true, versions: [{name: v1, served: true, storage: true}]", versions(stored("v2", is)),
			versions(stored("v2", is), "{name: v1, served: true, schema: {openAPIV3Schema: {type: object, "+keepsUnknown+"}}}")},
	} {
		live := define(t, c.live)
		bridge, err := Bridge(live, untouched(t, manifest(t, c.next)))
		if err != nil {
			t.Fatal(err)
		}
		equal(t, c.name, parse(t, bridge).Spec, define(t, c.want).Spec)
		equal(t, c.name+", objections", crdtest.Validate(bridge), nil)
		equal(t, c.name+", live", live, define(t, c.live))
	}
	next := manifest(t, both)
	if bridge, err := Bridge(define(t, both+", "+webhook), next); bridge != next || err != nil {
		t.Errorf("with nothing to keep, got a copy or %v", err)
	}
}
