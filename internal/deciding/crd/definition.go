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
	"reflect"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	helmmanifest "github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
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

var (
	servicePath = []string{"spec", "conversion", "webhook", "clientConfig", "service"}
	// CABundlePath leads to the certificate authority of a CRD's conversion webhook.
	CABundlePath = []string{"spec", "conversion", "webhook", "clientConfig", "caBundle"}
)

// UsesWebhook reports whether the server calls a conversion webhook. With one version it has nothing to convert.
func UsesWebhook(d *Definition) bool { return DeclaresWebhook(d) && len(d.Spec.Versions) > 1 }

// DeclaresWebhook is for a CRD that is yet to be written: a Bridge adds versions to it, which its webhook then converts.
func DeclaresWebhook(d *Definition) bool {
	return d.Spec.Conversion != nil && d.Spec.Conversion.Strategy == apiextensionsv1.WebhookConverter
}

// DropsWebhook reports whether next takes away a webhook that live needs.
func DropsWebhook(live, next *Definition) bool { return UsesWebhook(live) && !DeclaresWebhook(next) }

// conversionOf returns a copy of the conversion settings without the caBundle.
func conversionOf(d *Definition) *apiextensionsv1.CustomResourceConversion {
	c := d.Spec.Conversion.DeepCopy()
	if c == nil {
		return &apiextensionsv1.CustomResourceConversion{Strategy: apiextensionsv1.NoneConverter}
	}
	if c.Webhook != nil && c.Webhook.ClientConfig != nil {
		c.Webhook.ClientConfig.CABundle = nil
	}
	return c
}

// WebhookService returns the Service that a CRD declares, called or not. It is zero if there is none, or obj is nil.
func WebhookService(obj *unstructured.Unstructured) model.ObjectID {
	if obj == nil || model.Table(obj.Object, servicePath...) == nil {
		return model.ObjectID{}
	}
	service := model.Table(obj.Object, servicePath...)
	return model.NewID(model.Service, model.Text(service, "namespace"), model.Text(service, "name"))
}

// SetWebhookService changes a CRD, or a patch for one, in place.
func SetWebhookService(body map[string]any, service model.ObjectID) {
	_ = unstructured.SetNestedField(body, service.Namespace, append(servicePath, "namespace")...) // the path holds only maps
	_ = unstructured.SetNestedField(body, service.Name, append(servicePath, "name")...)
}

// WithWebhookOf returns a CRD that still uses live's webhook, and whatever
// injects that webhook's certificate authority. Both must have a WebhookService.
func WithWebhookOf(next, live *unstructured.Unstructured) *unstructured.Unstructured {
	out := next.DeepCopy()
	_ = unstructured.SetNestedMap(out.Object, model.Table(live.Object, servicePath...), servicePath...)
	if model.Text(out.Object, CABundlePath...) != "" {
		_ = unstructured.SetNestedField(out.Object, model.Text(live.Object, CABundlePath...), CABundlePath...)
	}
	for key, value := range live.GetAnnotations() {
		if strings.Contains(key, "inject-ca") {
			helmmanifest.Annotate(out, key, value)
		}
	}
	return out
}
