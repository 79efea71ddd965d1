package crd

import (
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	helmmanifest "github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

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
	if obj == nil || mapAt(obj.Object, servicePath...) == nil {
		return model.ObjectID{}
	}
	service := mapAt(obj.Object, servicePath...)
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
	_ = unstructured.SetNestedMap(out.Object, mapAt(live.Object, servicePath...), servicePath...)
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
