package crd

import (
	"fmt"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsv1beta1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1beta1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// toV1beta1 returns a v1beta1 CRD as it is. A converted one says
// preserveUnknownFields: false, which v1 implies and v1beta1 does not.
func toV1beta1(obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if obj.GetAPIVersion() == groupV1beta1 {
		return obj, nil
	}
	spec, err := v1beta1Spec(obj)
	if err != nil {
		return nil, fmt.Errorf("%s %s: converting to v1beta1: %w", definitionKind, obj.GetName(), err)
	}
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": groupV1beta1, "kind": definitionKind, "metadata": obj.Object["metadata"], "spec": spec,
	}}, nil
}

func v1beta1Spec(obj *unstructured.Unstructured) (fields map[string]any, err error) {
	// The conversion needs the defaults: it turns an absent webhook port into 0.
	d, err := Parse(obj)
	if err != nil {
		return nil, err
	}
	var (
		internal apiextensions.CustomResourceDefinitionSpec
		old      apiextensionsv1beta1.CustomResourceDefinitionSpec
	)
	if err := apiextensionsv1.Convert_v1_CustomResourceDefinitionSpec_To_apiextensions_CustomResourceDefinitionSpec(&d.Spec, &internal, nil); err != nil {
		return nil, err
	}
	if err := apiextensionsv1beta1.Convert_apiextensions_CustomResourceDefinitionSpec_To_v1beta1_CustomResourceDefinitionSpec(&internal, &old, nil); err != nil {
		return nil, err
	}
	err = recode(old, &fields)
	return fields, err
}

// beforeWebhooks fits a v1beta1 CRD to 1.14, where conversion webhooks and all
// that differs between versions are behind a feature gate that is off.
func (b backport) beforeWebhooks(obj *unstructured.Unstructured) {
	spec := mapAt(obj.Object, "spec")
	if spec[preserveKey] == false {
		b.paths[preserveKey] = nil
	}
	delete(spec, preserveKey)

	reason := ""
	if textAt(mapAt(spec, conversionKey), "strategy") == string(apiextensionsv1.WebhookConverter) {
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
			b.paths[reason] = append(b.paths[reason], textAt(v, "name"))
		}
	}
	if len(kept) > 0 {
		spec[versionsKey] = kept
		spec["version"] = textAt(kept[0].(map[string]any), "name")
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
