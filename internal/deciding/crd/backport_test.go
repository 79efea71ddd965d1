package crd

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

func backported(t *testing.T, obj *unstructured.Unstructured, minor int) (spec map[string]any, lost []string) {
	t.Helper()
	fitted, losses, _, err := Backport(untouched(t, obj), minor)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "is v1beta1", fitted.GetAPIVersion() == groupV1beta1, minor != 0 && minor < 16)
	equal(t, "typos", len(Typos(fitted)), 0)
	for _, loss := range losses {
		lost = append(lost, strings.TrimSpace(loss.Field+" "+loss.Since+" "+strings.Join(loss.Paths, ",")))
	}
	return model.Table(fitted.Object, "spec"), lost
}

func TestBackportRemovesWhatAServerLacks(t *testing.T) {
	schema := object(`size: {type: integer, default: 0}, default: {type: string}, port: {x-kubernetes-int-or-string: true},
		tags: {type: array, x-kubernetes-list-type: set, items: {type: string}}`, "required: [size, default]", "x-kubernetes-map-type: atomic")
	obj := manifest(t, versions(stored("v1", schema, "deprecated: true")))
	const (
		deprecated = "deprecated 1.19 v1"
		mapType    = "x-kubernetes-map-type 1.17 v1 spec"
		listType   = "x-kubernetes-list-type 1.16 v1 spec.tags"
		defaults   = "default 1.16 v1 spec.size"
	)
	for minor, want := range map[int][]string{
		0: nil, 19: nil,
		18: {deprecated},
		16: {deprecated, mapType},
		15: {defaults, deprecated, listType, mapType},
		14: {defaults, deprecated, "preserveUnknownFields 1.15", "x-kubernetes-int-or-string 1.15 v1 spec.port", listType, mapType},
	} {
		_, lost := backported(t, obj, minor)
		equal(t, "losses", lost, want)
	}

	spec, _ := backported(t, obj, 15)
	equal(t, "pruning", spec["preserveUnknownFields"], any(false))
	equal(t, "schema", model.Table(spec, "validation", "openAPIV3Schema", "properties", "spec"), fields(t, object(
		`size: {type: integer}, default: {type: string}, port: {x-kubernetes-int-or-string: true}, tags: {type: array, items: {type: string}}`,
		"required: [default]")))
}

func TestBackportGivesAWebhookItsPort(t *testing.T) {
	spec, _ := backported(t, manifest(t, versions(stored("v1", object("")))+", "+webhook), 15)
	equal(t, "port", model.Table(spec, "conversion", "webhookClientConfig", "service")["port"], any(int64(443)))
}

func TestBackportBeforeWebhooks(t *testing.T) {
	small := object("a: {type: string}")
	large := object("a: {type: string}, b: {type: string}")
	for name, c := range map[string]struct {
		spec, lost string
		versions   int
	}{
		"alike":     {versions(served("v1", large), stored("v2", large)), "", 2},
		"different": {versions(served("v1", small), stored("v2", large)), "versions 1.15 v1", 1},
		"webhook":   {versions(served("v1", large), stored("v2", large)) + ", " + webhook, "conversion 1.15 v1", 1},
	} {
		t.Run(name, func(t *testing.T) {
			spec, lost := backported(t, manifest(t, c.spec), 14)
			equal(t, "loss", strings.Join(slices.DeleteFunc(lost, func(l string) bool { return strings.HasPrefix(l, preserveKey) }), ";"), c.lost)
			kept := spec["versions"].([]any)
			equal(t, "versions", len(kept), c.versions)
			equal(t, "the first version", spec["version"], kept[0].(map[string]any)["name"])
			equal(t, "schema", model.Table(spec, "validation", "openAPIV3Schema", "properties", "spec"), fields(t, large))
			equal(t, "conversion", spec["conversion"], nil)
		})
	}
}

func TestBackportDropsRulesWithNewFunctions(t *testing.T) {
	obj := manifest(t, versions(stored("v1", object("host: {type: string, maxLength: 40}",
		rules(`{rule: "isIP(self.host)"}, {rule: "self.host != ''"}, {rule: "noSuchFunction()"}`)))))
	for minor, want := range map[int]struct {
		rules int
		lost  []string
	}{30: {2, list("a CEL function 1.31 v1 spec")}, 31: {3, nil}} {
		spec, lost := backported(t, obj, minor)
		equal(t, "losses", lost, want.lost)
		equal(t, "rules", len(sitesOf(&unstructured.Unstructured{Object: map[string]any{"spec": spec}})[0].rules()), want.rules)
	}
}

// fieldsOf114 lists what apiextensions.k8s.io/v1beta1 had in Kubernetes 1.14,
// less what its feature gates turned off by default.
var fieldsOf114 = map[string][]string{
	"spec":    strings.Fields("group version names scope validation subresources versions additionalPrinterColumns"),
	"version": strings.Fields("name served storage"),
	"schema": strings.Fields(`description type format title maximum exclusiveMaximum minimum exclusiveMinimum maxLength minLength
		pattern maxItems minItems uniqueItems multipleOf enum maxProperties minProperties required items allOf oneOf anyOf not
		properties additionalProperties externalDocs example nullable`),
}

func TestBackportOfCorpusHoldsNothingThat114Lacks(t *testing.T) {
	for _, release := range list("v0.11.0", "v0.15.1", "v1.21.1") {
		objects := readObjects(t, corpus(t, "cert-manager", release, "crds.yaml"))
		equal(t, "CRDs of "+release, len(objects), 6)
		for _, obj := range objects {
			spec, _ := backported(t, obj, 14)
			only114(t, "spec", spec)
			for _, v := range spec["versions"].([]any) {
				only114(t, "version", v.(map[string]any))
			}
			equal(t, "has a schema", len(model.Table(spec, "validation", "openAPIV3Schema", "properties")) > 0, true)
			only114(t, "schema", model.Table(spec, "validation", "openAPIV3Schema"))
		}
	}
}

func only114(t *testing.T, part string, node map[string]any) {
	for key, value := range node {
		if !slices.Contains(fieldsOf114[part], key) {
			t.Errorf("1.14 has no %s in a %s", key, part)
		}
		var children []any
		switch key {
		case "properties":
			for _, child := range value.(map[string]any) {
				children = append(children, child)
			}
		case "items", "additionalProperties", "not":
			children = []any{value}
		case "allOf", "anyOf", "oneOf":
			children = value.([]any)
		}
		for _, child := range children {
			schema, _ := child.(map[string]any)
			only114(t, "schema", schema)
		}
	}
}
