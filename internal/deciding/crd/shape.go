package crd

import (
	"fmt"
	"maps"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apimachinery/pkg/runtime"
)

// shape is what the server does to an object of one version as it decodes it.
type shape struct {
	version *apiVersion
	props   *apiextensions.JSONSchemaProps
	// structural is nil for a schema that is missing or not structural, which
	// only a CRD that prunes nothing can have.
	structural *schema.Structural
	unpruned   bool
}

func newShape(d *Definition, version string) (*shape, error) {
	s := &shape{version: findVersion(d, version), unpruned: d.Spec.PreserveUnknownFields}
	if s.version == nil {
		return nil, fmt.Errorf("%s %s: no version %s", definitionKind, d.Name, version)
	}
	if err := s.readSchema(); err != nil {
		return nil, fmt.Errorf("%s %s: version %s: %w", definitionKind, d.Name, version, err)
	}
	return s, nil
}

func (s *shape) readSchema() (err error) {
	s.props, err = toInternal(schemaOf(s.version))
	if err != nil {
		return err
	}
	s.structural, err = schema.NewStructural(s.props)
	switch {
	case s.unpruned:
		return nil // Like the server, do without a structural schema.
	case err != nil:
		return err
	case s.structural == nil:
		return fmt.Errorf("no schema")
	}
	return defaulting.PruneDefaults(s.structural)
}

func toInternal(s *props) (*apiextensions.JSONSchemaProps, error) {
	if s == nil {
		return nil, nil
	}
	out := &apiextensions.JSONSchemaProps{}
	return out, apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(s, out, nil)
}

func (s *shape) pruneFields(obj map[string]any) {
	if !s.unpruned {
		pruning.Prune(obj, s.structural, true)
		defaulting.PruneNonNullableNullsWithoutDefaults(obj, s.structural)
	}
}

// pruneStored prunes in place, as the server does to what it reads from storage.
func (s *shape) pruneStored(obj map[string]any) {
	s.pruneFields(obj)
	// Told to drop malformed metadata, Coerce has nothing left to fail on.
	_ = objectmeta.Coerce(nil, obj, s.structural, false, true)
}

// pruneRequest prunes in place, as the server does to the body of a create.
func (s *shape) pruneRequest(obj map[string]any) []fault {
	s.pruneFields(obj)
	if err := objectmeta.Coerce(nil, obj, s.structural, true, false); err != nil {
		return []fault{{at: err.Field, kind: "malformed", message: "has a value of the wrong type"}}
	}
	return nil
}

func (s *shape) applyDefaults(obj map[string]any) { defaulting.Default(obj, s.structural) }

// copyStored copies an object but for its managedFields, which are often its
// larger half and which no schema can see.
func copyStored(obj map[string]any) map[string]any {
	if meta, ok := obj["metadata"].(map[string]any); ok && meta["managedFields"] != nil {
		obj = maps.Clone(obj)
		meta = maps.Clone(meta)
		delete(meta, "managedFields")
		obj["metadata"] = meta
	}
	return copyMap(obj)
}

// copyMap never returns nil.
func copyMap(m map[string]any) map[string]any {
	if m == nil {
		return map[string]any{}
	}
	return runtime.DeepCopyJSON(m)
}

// isEmpty reports whether serialising a typed field would omit the value.
func isEmpty(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return len(value) == 0
	case []any:
		return len(value) == 0
	}
	return value == nil || value == "" || value == false || value == int64(0)
}
