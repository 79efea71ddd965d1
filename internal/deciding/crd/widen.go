package crd

import (
	"bytes"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Widen returns a CRD with next's metadata and live's spec, to which it adds
// next's new versions, fields and enum values, and from which it takes the
// requirements that next has dropped. Objects can then hold both the old fields and the new.
func Widen(live *Definition, next *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	wanted, err := Parse(next)
	if err != nil {
		return nil, err
	}
	spec := live.Spec.DeepCopy()
	for _, v := range wanted.Spec.Versions {
		i := slices.IndexFunc(spec.Versions, func(old apiVersion) bool { return old.Name == v.Name })
		switch {
		case i >= 0:
			spec.Versions[i].Served = spec.Versions[i].Served || v.Served
			widen(schemaOf(&spec.Versions[i]), schemaOf(&v))
		case DeclaresWebhook(live) == DeclaresWebhook(wanted): // or else it would be misread
			v.Storage = false
			spec.Versions = append(spec.Versions, v)
		}
	}
	var table map[string]any
	out := next.DeepCopy()
	err = recode(spec, &table)
	out.Object["spec"] = table
	return out, err
}

// widen changes old.
func widen(old, next *props) {
	if old == nil || next == nil || old.Type != next.Type {
		return
	}
	if old.Items != nil && next.Items != nil && old.Items.Schema != nil {
		required := slices.Clone(old.Items.Schema.Required)
		widen(old.Items.Schema, next.Items.Schema)
		if len(old.XListMapKeys) > 0 {
			old.Items.Schema.Required = slices.DeleteFunc(required, func(name string) bool { // a list's keys stay required
				return !slices.Contains(old.Items.Schema.Required, name) && !slices.Contains(old.XListMapKeys, name)
			})
		}
	}
	if old.AdditionalProperties != nil && next.AdditionalProperties != nil {
		widen(old.AdditionalProperties.Schema, next.AdditionalProperties.Schema)
	}
	old.Required = slices.DeleteFunc(old.Required, func(name string) bool { return !slices.Contains(next.Required, name) })
	if len(next.Enum) == 0 {
		old.Enum = nil
	}
	for _, value := range next.Enum {
		if len(old.Enum) > 0 && !slices.ContainsFunc(old.Enum, func(other apiextensionsv1.JSON) bool { return bytes.Equal(other.Raw, value.Raw) }) {
			old.Enum = append(old.Enum, value)
		}
	}
	widenProperties(old, next)
}

func widenProperties(old, next *props) {
	// Where any field is kept already, to declare one could only narrow it.
	open := old.AdditionalProperties != nil || preserves(old)
	for name, wanted := range next.Properties {
		property, had := old.Properties[name]
		switch {
		case had:
			widen(&property, &wanted)
		case open:
			continue
		default:
			property = wanted
		}
		if old.Properties == nil {
			old.Properties = map[string]props{}
		}
		old.Properties[name] = property
	}
}
