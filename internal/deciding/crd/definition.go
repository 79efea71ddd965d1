// Package crd converts CustomResourceDefinitions, fits them to a server,
// compares them, and scans objects for what a change does to them.
//
// It does no I/O, and leaves pruning, defaulting and validation to the API
// server's own code. No function changes its arguments unless it says so, and all output is
// sorted. Field paths read like spec.items[*].name, where [*] stands for any
// index of a list and, in a schema, for any key of a map.
package crd

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"
)

// Definition is a v1 CustomResourceDefinition.
type Definition = apiextensionsv1.CustomResourceDefinition

type (
	apiVersion    = apiextensionsv1.CustomResourceDefinitionVersion
	printerColumn = apiextensionsv1.CustomResourceColumnDefinition
	props         = apiextensionsv1.JSONSchemaProps
)

const (
	definitionKind = "CustomResourceDefinition"
	groupV1        = "apiextensions.k8s.io/v1"
	groupV1beta1   = "apiextensions.k8s.io/v1beta1"
)

// Parse reads a v1 CRD and applies the server's defaults. It keeps the status
// and ignores unknown fields, which Typos finds.
func Parse(obj *unstructured.Unstructured) (*Definition, error) {
	if obj.GetAPIVersion() != groupV1 || obj.GetKind() != definitionKind {
		return nil, fmt.Errorf("%s %s: not an %s %s", obj.GetKind(), obj.GetName(), groupV1, definitionKind)
	}
	d := &Definition{}
	if err := recode(obj.Object, d); err != nil {
		return nil, fmt.Errorf("%s %s: %w", definitionKind, obj.GetName(), err)
	}
	apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(d)
	return d, nil
}

// recode goes through JSON with the server's decoder, which minds case and
// keeps integers apart from floats.
func recode(from, into any) error {
	data, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

// StorageVersion names the version that new writes are stored in.
func StorageVersion(d *Definition) string {
	return cmp.Or(versionsWhere(d, func(v *apiVersion) bool { return v.Storage })...)
}

// Serves reports whether clients can use that version.
func Serves(d *Definition, version string) bool {
	v := findVersion(d, version)
	return v != nil && v.Served
}

// SameSpec reports whether two specs mean the same. It ignores the conversion
// webhook's caBundle, which a controller usually injects.
func SameSpec(a, b *Definition) bool {
	x := a.Spec
	y := b.Spec
	x.Conversion = conversionOf(a)
	y.Conversion = conversionOf(b)
	return same(&x, &y)
}

// same takes an empty list for an absent one. The first comparison is much quicker, and settles most.
func same(a, b any) bool { return reflect.DeepEqual(a, b) || equality.Semantic.DeepEqual(a, b) }

// Kind returns the kind that a CRD defines.
func Kind(d *Definition) schema.GroupKind {
	return schema.GroupKind{Group: d.Spec.Group, Kind: d.Spec.Names.Kind}
}

func findVersion(d *Definition, name string) *apiVersion {
	i := slices.IndexFunc(d.Spec.Versions, func(v apiVersion) bool { return v.Name == name })
	if i < 0 {
		return nil
	}
	return &d.Spec.Versions[i]
}

// Versions returns the names of all, served or not.
func Versions(d *Definition) []string {
	return versionsWhere(d, func(*apiVersion) bool { return true })
}

func versionsWhere(d *Definition, matches func(*apiVersion) bool) (names []string) {
	for i, v := range d.Spec.Versions {
		if matches(&d.Spec.Versions[i]) {
			names = append(names, v.Name)
		}
	}
	return names
}

func subresourcesOf(v *apiVersion) apiextensionsv1.CustomResourceSubresources {
	return ptr.Deref(v.Subresources, apiextensionsv1.CustomResourceSubresources{})
}

// schemaOf returns nil for a version without a schema, which only a CRD born
// as v1beta1 can have.
func schemaOf(v *apiVersion) *props {
	return ptr.Deref(v.Schema, apiextensionsv1.CustomResourceValidation{}).OpenAPIV3Schema
}
