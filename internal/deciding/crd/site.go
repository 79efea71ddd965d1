package crd

import (
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// site is a place in an unstructured CRD that has CEL rules. Edits are made on
// unstructured data so that all else in the author's text stays as it is.
type site struct {
	schema  map[string]any
	version string
	index   int    // of the version
	path    string // in an object
	pointer string // in the schema, as the server writes it
}

// label reads like "v1 spec.size".
func (s site) label() string { return strings.TrimSpace(s.version + " " + s.path) }

func (s site) rules() []any {
	rules, _ := s.schema[rulesKey].([]any)
	return rules
}

// setList leaves an empty list out, as the server does.
func setList(m map[string]any, key string, list []any) {
	m[key] = list
	if len(list) == 0 {
		delete(m, key)
	}
}

// dropRules takes from each rule the part that drop names: all of it, only its messageExpression, or for "" nothing.
func (s site) dropRules(drop func(i int, rule map[string]any) (part string)) {
	var kept []any
	for i, r := range s.rules() {
		fields, _ := r.(map[string]any)
		part := drop(i, fields)
		if part == expressionKey {
			delete(fields, part)
		}
		if part == expressionKey || part == "" {
			kept = append(kept, r)
		}
	}
	if len(kept) < len(s.rules()) {
		setList(s.schema, rulesKey, kept)
	}
}

// versionsOf returns the entries of spec.versions themselves.
func versionsOf(obj *unstructured.Unstructured) []map[string]any {
	return model.Maps(obj.Object, "spec", "versions")
}

func sitesOf(obj *unstructured.Unstructured) (sites []site) {
	for i, v := range versionsOf(obj) {
		root := site{schema: model.Table(v, "schema", "openAPIV3Schema"), version: model.Text(v, "name"), index: i}
		sites = root.collect(sites)
	}
	return sites
}

// collect skips allOf and its kin, in which no server allows rules.
func (s site) collect(sites []site) []site {
	if _, ok := s.schema[rulesKey]; ok {
		sites = append(sites, s)
	}
	properties := model.Table(s.schema, "properties")
	for name := range properties {
		sites = s.step(model.Table(properties, name), fieldPath(s.path, name), ".properties["+name+"]").collect(sites)
	}
	for _, keyword := range []string{"items", "additionalProperties"} {
		if child := model.Table(s.schema, keyword); child != nil {
			sites = s.step(child, eachPath(s.path), "."+keyword).collect(sites)
		}
	}
	return sites
}

func (s site) step(schema map[string]any, path, pointer string) site {
	return site{schema: schema, version: s.version, index: s.index, path: path, pointer: s.pointer + pointer}
}
