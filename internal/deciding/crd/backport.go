package crd

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsv1beta1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1beta1"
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

// oldFeatures are those that every server since 1.22 has. One without an effect is no loss.
var oldFeatures = map[string]feature{
	"x-kubernetes-preserve-unknown-fields": {structuralSince, ""},
	"x-kubernetes-embedded-resource":       {structuralSince, "the embedded object's kind and metadata are not checked"},
	"x-kubernetes-int-or-string":           {structuralSince, "values of other types may be accepted"},
	defaultKey:                             {v1Since, "these fields get no default, and are optional"},
	"x-kubernetes-list-type":               {v1Since, "lists may hold duplicates, and are replaced whole"},
	"x-kubernetes-list-map-keys":           {v1Since, ""},
	"x-kubernetes-map-type":                {17, "server-side apply merges these maps by key"},

	preserveKey:          {structuralSince, "unknown fields are stored, not pruned"},
	conversionKey:        {structuralSince, "only the storage version is served"},
	versionsKey:          {structuralSince, "versions cannot differ, so only the storage version is served"},
	"deprecated":         {19, "clients get no warning"},
	"deprecationWarning": {19, ""},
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
		if err == nil {
			_, err = Parse(obj)
		}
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
	b.schema(site{schema: model.Table(obj.Object, "spec", "validation", "openAPIV3Schema")})
	for _, v := range versionsOf(obj) {
		name := model.Text(v, "name")
		b.remove(v, "deprecated", name)
		b.remove(v, "deprecationWarning", name)
		b.schema(site{schema: model.Table(v, "schema", "openAPIV3Schema"), version: name})
	}
}

func (b backport) schema(s site) {
	if s.schema == nil {
		return
	}
	properties := model.Table(s.schema, "properties")
	for name := range properties {
		child := s.step(model.Table(properties, name), fieldPath(s.path, name), "")
		// An object that counted on the default must stay valid without it.
		if b.remove(child.schema, defaultKey, child.label()) {
			required, _ := s.schema["required"].([]any)
			setList(s.schema, "required", slices.DeleteFunc(required, func(item any) bool { return item == name }))
		}
		b.schema(child)
	}
	for _, keyword := range []string{"items", "additionalProperties"} {
		b.schema(s.step(model.Table(s.schema, keyword), eachPath(s.path), ""))
	}
	for _, branch := range branchesOf(s.schema) {
		b.schema(s.step(branch, s.path, ""))
	}
	for field := range oldFeatures {
		if field == defaultKey || strings.HasPrefix(field, "x-kubernetes-") {
			b.remove(s.schema, field, s.label())
		}
	}
}

func branchesOf(schema map[string]any) []map[string]any {
	return slices.Concat([]map[string]any{model.Table(schema, "not")}, model.Maps(schema, "allOf"), model.Maps(schema, "anyOf"), model.Maps(schema, "oneOf"))
}

func (b backport) losses() (lost []Loss) {
	for _, field := range slices.Sorted(maps.Keys(b.paths)) {
		if f := oldFeatures[field]; f.effect != "" {
			lost = append(lost, f.loss(field, slices.DeleteFunc(b.paths[field], func(path string) bool { return strings.TrimSpace(path) == "" })))
		}
	}
	return lost
}

// toV1beta1 returns a v1beta1 CRD as it is. A converted one says
// preserveUnknownFields: false, which v1 implies and v1beta1 does not.
func toV1beta1(obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if obj.GetAPIVersion() == groupV1beta1 {
		return obj, nil
	}
	var old apiextensionsv1beta1.CustomResourceDefinitionSpec
	var spec map[string]any
	d, err := Parse(obj) // The conversion needs the defaults: it turns an absent webhook port into 0.
	if err == nil {
		err = convertAPI(&d.Spec, &old)
	}
	if err == nil {
		err = recode(old, &spec)
	}
	if err != nil {
		return nil, fmt.Errorf("%s %s: converting to v1beta1: %w", definitionKind, obj.GetName(), err)
	}
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": groupV1beta1, "kind": definitionKind, "metadata": obj.Object["metadata"], "spec": spec,
	}}, nil
}

// beforeWebhooks fits a v1beta1 CRD to 1.14, where conversion webhooks and all
// that differs between versions are behind a feature gate that is off.
func (b backport) beforeWebhooks(obj *unstructured.Unstructured) {
	spec := model.Table(obj.Object, "spec")
	if spec[preserveKey] == false {
		b.paths[preserveKey] = nil
	}
	delete(spec, preserveKey)

	reason := ""
	if model.Text(model.Table(spec, conversionKey), "strategy") == string(apiextensionsv1.WebhookConverter) {
		reason = conversionKey
	} else if slices.ContainsFunc(versionsOf(obj), func(v map[string]any) bool { return v["schema"] != nil || v["subresources"] != nil }) {
		reason = versionsKey
	}
	delete(spec, conversionKey)

	var kept []any
	for _, v := range versionsOf(obj) {
		hoist(v, spec)
		if reason == "" || v["storage"] == true {
			kept = append(kept, v)
		} else {
			b.paths[reason] = append(b.paths[reason], model.Text(v, "name"))
		}
	}
	if len(kept) > 0 {
		spec[versionsKey] = kept
		spec["version"] = model.Text(kept[0].(map[string]any), "name")
	}
}

// hoist empties a version of its own settings. The storage version's become those of all.
func hoist(version, spec map[string]any) {
	for own, shared := range map[string]string{
		"schema": "validation", "subresources": "subresources", "additionalPrinterColumns": "additionalPrinterColumns",
	} {
		if version[own] != nil && version["storage"] == true {
			spec[shared] = version[own]
		}
		delete(version, own)
	}
}
