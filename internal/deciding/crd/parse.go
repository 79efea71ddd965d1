package crd

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Parse reads a v1 CRD and applies the server's defaults. It keeps the status
// and ignores unknown fields, which Typos finds.
func Parse(obj *unstructured.Unstructured) (*Definition, error) {
	if obj.GetAPIVersion() != groupV1 || obj.GetKind() != definitionKind {
		return nil, fmt.Errorf("%s %s: not an %s %s", obj.GetKind(), obj.GetName(), groupV1, definitionKind)
	}
	d := &Definition{}
	outer, schemas := withoutSchemas(obj.Object)
	err := recode(outer, d)
	for i := 0; i < len(schemas) && err == nil; i++ {
		if schemas[i] != nil {
			d.Spec.Versions[i].Schema = &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &props{}}
			err = parseSchema(schemas[i], d.Spec.Versions[i].Schema.OpenAPIV3Schema)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", definitionKind, obj.GetName(), err)
	}
	apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(d)
	return d, nil
}

// withoutSchemas returns a shallow copy of a CRD, and what that lacks of each version.
func withoutSchemas(body map[string]any) (outer map[string]any, schemas []map[string]any) {
	versions, isList := model.Value(body, "spec", "versions").([]any)
	if !isList {
		return body, nil
	}
	versions = slices.Clone(versions)
	for i, entry := range versions {
		version, _ := entry.(map[string]any)
		schemas = append(schemas, model.Table(version, "schema", "openAPIV3Schema"))
		if schemas[i] != nil {
			versions[i] = with(version, "schema", nil)
		}
	}
	return with(body, "spec", with(model.Table(body, "spec"), "versions", versions)), schemas
}

func with(fields map[string]any, key string, value any) map[string]any {
	fields = maps.Clone(fields)
	fields[key] = value
	return fields
}

// parseSchema is recode, a node at a time. A whole schema would be scanned anew below each
// list, and get its own copy of the descriptions, which are most of a CRD.
func parseSchema(value any, into *props) (err error) {
	fields, isMap := value.(map[string]any)
	if !isMap {
		return recode(value, into)
	}
	rest := map[string]any{}
	for _, keyword := range slices.Sorted(maps.Keys(fields)) {
		text, isText := fields[keyword].(string)
		below, isMap := fields[keyword].(map[string]any)
		switch {
		case isText && keyword == "description":
			into.Description = text
		case isText && keyword == "type":
			into.Type = text
		case isMap && keyword == "properties":
			err = cmp.Or(err, parseProperties(below, into))
		case isMap && keyword == "items":
			into.Items = &apiextensionsv1.JSONSchemaPropsOrArray{Schema: &props{}}
			err = cmp.Or(err, parseSchema(below, into.Items.Schema))
		default:
			rest[keyword] = fields[keyword]
		}
	}
	if err != nil || len(rest) == 0 {
		return err
	}
	return recode(rest, into)
}

func parseProperties(properties map[string]any, into *props) error {
	into.Properties = make(map[string]props, len(properties))
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		var property props
		if err := parseSchema(properties[name], &property); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		into.Properties[name] = property
	}
	return nil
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
