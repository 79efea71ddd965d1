package crd

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Oldest is the minor version of the oldest Kubernetes that Backport serves.
const Oldest = 14

const (
	structuralSince = 15
	v1Since         = 16
)

const (
	defaultKey    = "default"
	preserveKey   = "preserveUnknownFields"
	conversionKey = "conversion"
	versionsKey   = "versions"
)

// oldFeature is a feature that every server since 1.22 has. One without an
// effect is no loss.
type oldFeature struct {
	feature
	inSchema bool
}

var oldFeatures = map[string]oldFeature{
	"x-kubernetes-preserve-unknown-fields": {feature{structuralSince, ""}, true},
	"x-kubernetes-embedded-resource":       {feature{structuralSince, "the embedded object's kind and metadata are not checked"}, true},
	"x-kubernetes-int-or-string":           {feature{structuralSince, "values of other types may be accepted"}, true},
	defaultKey:                             {feature{v1Since, "these fields get no default, and are optional"}, true},
	"x-kubernetes-list-type":               {feature{v1Since, "lists may hold duplicates, and are replaced whole"}, true},
	"x-kubernetes-list-map-keys":           {feature{v1Since, ""}, true},
	"x-kubernetes-map-type":                {feature{17, "server-side apply merges these maps by key"}, true},

	preserveKey:          {feature: feature{structuralSince, "unknown fields are stored, not pruned"}},
	conversionKey:        {feature: feature{structuralSince, "only the storage version is served"}},
	versionsKey:          {feature: feature{structuralSince, "versions cannot differ, so only the storage version is served"}},
	"deprecated":         {feature: feature{19, "clients get no warning"}},
	"deprecationWarning": {feature: feature{19, ""}},
}

// Backport returns a CRD of either API version as Kubernetes 1.minor takes it,
// with no server to ask: as v1 from 1.16 on, and as v1beta1 before. A minor of
// 0 means the newest. The notes are those of ToV1.
func Backport(obj *unstructured.Unstructured, minor int) (fitted *unstructured.Unstructured, lost []Loss, notes []string, err error) {
	b := backport{server: release(minor), paths: map[string][]string{}}
	if !b.server.has(Oldest) {
		return nil, nil, nil, fmt.Errorf("CRDs cannot be fitted to a Kubernetes before 1.%d", Oldest)
	}
	if b.server.has(v1Since) || obj.GetAPIVersion() != groupV1beta1 {
		obj, notes, err = ToV1(obj)
		if err != nil {
			return nil, nil, nil, err
		}
		_, err = Parse(obj)
		if err != nil {
			return nil, nil, nil, err
		}
	}
	obj, lost = Fit(obj, minor)
	obj = obj.DeepCopy()
	lost = append(lost, dropNewFunctions(obj, b.server)...)
	b.versions(obj)
	if !b.server.has(v1Since) {
		obj, err = toV1beta1(obj)
		if err != nil {
			return nil, nil, nil, err
		}
	}
	if !b.server.has(structuralSince) {
		b.beforeWebhooks(obj)
	}
	return obj, append(lost, b.losses()...), notes, nil
}

// backport edits a CRD in place, and remembers where it removed what.
type backport struct {
	server release
	paths  map[string][]string
}

// remove reports whether the field was there and had to go.
func (b backport) remove(holder map[string]any, field, label string) bool {
	value, present := holder[field]
	if !present || b.server.has(oldFeatures[field].since) {
		return false
	}
	delete(holder, field)
	if field == defaultKey || !isEmpty(value) {
		b.paths[field] = append(b.paths[field], label)
	}
	return true
}

func (b backport) versions(obj *unstructured.Unstructured) {
	b.schema(site{schema: mapAt(obj.Object, "spec", "validation", "openAPIV3Schema")})
	for _, v := range versionsOf(obj) {
		name := textAt(v, "name")
		b.remove(v, "deprecated", name)
		b.remove(v, "deprecationWarning", name)
		b.schema(site{schema: mapAt(v, "schema", "openAPIV3Schema"), version: name})
	}
}

func (b backport) schema(s site) {
	if s.schema == nil {
		return
	}
	properties := mapAt(s.schema, "properties")
	for name := range properties {
		child := s.step(mapAt(properties, name), fieldPath(s.path, name), "")
		// An object that counted on the default must stay valid without it.
		if b.remove(child.schema, defaultKey, child.label()) {
			makeOptional(s.schema, name)
		}
		b.schema(child)
	}
	for _, keyword := range []string{"items", "additionalProperties"} {
		b.schema(s.step(mapAt(s.schema, keyword), eachPath(s.path), ""))
	}
	for _, branch := range branchesOf(s.schema) {
		b.schema(s.step(branch, s.path, ""))
	}
	for field, f := range oldFeatures {
		if f.inSchema {
			b.remove(s.schema, field, s.label())
		}
	}
}

func branchesOf(schema map[string]any) []map[string]any {
	return slices.Concat([]map[string]any{mapAt(schema, "not")}, model.Maps(schema, "allOf"), model.Maps(schema, "anyOf"), model.Maps(schema, "oneOf"))
}

func makeOptional(schema map[string]any, name string) {
	required, _ := schema["required"].([]any)
	required = slices.DeleteFunc(required, func(item any) bool { return item == name })
	schema["required"] = required
	if len(required) == 0 {
		delete(schema, "required")
	}
}

func (b backport) losses() (lost []Loss) {
	for _, field := range slices.Sorted(maps.Keys(b.paths)) {
		if f := oldFeatures[field]; f.effect != "" {
			lost = append(lost, f.loss(field, slices.DeleteFunc(b.paths[field], func(path string) bool { return strings.TrimSpace(path) == "" })))
		}
	}
	return lost
}
