package crd

import (
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"
)

// decoded is Parse by the server's decoder alone.
func decoded(t tester, obj *unstructured.Unstructured) *Definition {
	t.Helper()
	d := &Definition{}
	if err := recode(obj.Object, d); err != nil {
		t.Fatalf("%v", err)
	}
	apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(d)
	return d
}

func TestParseAgreesWithTheServersDecoder(t *testing.T) {
	for _, spec := range []string{
		"null", "{}", "{properties: {}}", "{properties: null, items: null, type: null}", "{properties: {a: null}}", "{Description: x, Type: string}",
		"{items: [{type: string}]}", "{items: {}}", "{additionalProperties: false}", "{additionalProperties: {properties: {a: {default: 1}}}}",
		"{properties: {type: {type: string}, properties: {description: x}, items: {items: {maximum: 1.5}}}}",
	} {
		obj := manifest(t, versions(stored("v1", spec), "{name: v2}", "{name: v3, schema: {}}", "null"))
		equal(t, spec, parse(t, untouched(t, obj)), decoded(t, obj))
	}
	rapid.Check(t, func(t *rapid.T) {
		obj := drawn("v1", diceOf(t).Schema())
		equal(t, "a drawn schema", parse(t, obj), decoded(t, obj))
	})
}

func TestParseNamesAMalformedProperty(t *testing.T) {
	for _, schema := range []string{"{type: [string]}", "{description: 1}", "{properties: []}", "{items: {maxLength: x}}", "3"} {
		_, err := Parse(manifest(t, versions(stored("v1", object("size: "+schema)))))
		if err == nil || !strings.Contains(err.Error(), "spec: size: ") {
			t.Errorf("%s: got %v", schema, err)
		}
	}
}
