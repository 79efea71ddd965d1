package crd

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	celmodel "k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apiserver/pkg/cel/common"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// validator checks objects of one version as one release of the server does.
// It leaves out the root's metadata, which no CRD changes the rules for.
type validator struct {
	*shape
	server                      release
	openAPI                     validation.SchemaValidator
	valueRules, transitionRules *ruleSet
}

func newValidator(d *Definition, name string, server release) (*validator, error) {
	s, err := newShape(d, name)
	if err != nil {
		return nil, err
	}
	v := &validator{shape: s, server: server}
	v.openAPI, err = newOpenAPIValidator(s.props, server)
	if err != nil {
		return nil, fmt.Errorf("%s %s: version %s: %w", definitionKind, d.Name, name, err)
	}
	v.valueRules = newRuleSet(s.structural, func(r rule) bool { return server.runs(r) && !isTransition(r) })
	v.transitionRules = newRuleSet(s.structural, func(r rule) bool { return server.runs(r) && isTransition(r) })
	return v, nil
}

func newOpenAPIValidator(s *apiextensions.JSONSchemaProps, server release) (validation.SchemaValidator, error) {
	converted := &spec.Schema{}
	stripFormats := validation.StripUnsupportedFormatsPostProcessorForVersion(formatsOf(server))
	err := validation.ConvertJSONSchemaPropsWithPostProcess(s, converted, func(node *spec.Schema) error {
		// The library knows when each string format arrived, but not this.
		if !server.has(numberFormatsSince) && (slices.Equal(node.Type, []string{"integer"}) || slices.Equal(node.Type, []string{"number"})) {
			node.Format = ""
		}
		return stripFormats(node)
	})
	return validation.NewSchemaValidatorFromOpenAPI(converted), err
}

// formatsOf is the version whose formats a server checks: the one before its
// own, so that it can be rolled back.
func formatsOf(server release) *version.Version {
	if server <= 0 {
		return version.MajorMinor(1, math.MaxInt16)
	}
	return version.MajorMinor(1, uint(server-1))
}

// faults lists all that is wrong with an object at rest. Unlike the server it
// runs the rules even after other faults, which might be old and hide new ones.
func (v *validator) faults(obj map[string]any) []fault {
	return slices.Concat(
		model.Map(validation.ValidateCustomResource(nil, obj, v.openAPI), openAPIFault),
		v.duplicates(obj),
		v.unratchetedFaults(obj),
		v.valueRules.check(obj, nil),
	)
}

// refusals says why the server would refuse to replace current by obj, which has those faults.
func (v *validator) refusals(obj, current map[string]any, faults []fault) []fault {
	refusals := v.transitionRules.check(obj, current)
	if len(faults) == 0 {
		return refusals
	}
	// Every release stops looking for duplicates in an object that has some.
	if len(listtype.ValidateListSetsAndMaps(nil, v.structural, current)) == 0 {
		refusals = append(refusals, v.duplicates(obj)...)
	}
	if !v.server.has(ratchetingSince) || v.structural == nil {
		return append(refusals, slices.DeleteFunc(slices.Clone(faults), func(f fault) bool { return f.kind == duplicate })...)
	}
	unchanged := common.NewCorrelatedObject(obj, current, &celmodel.Structural{Structural: v.structural})
	return slices.Concat(
		refusals,
		model.Map(validation.ValidateCustomResourceUpdate(nil, obj, current, v.openAPI, validation.WithRatcheting(unchanged)), openAPIFault),
		v.unratchetedFaults(obj),
		v.valueRules.check(obj, current, cel.WithRatcheting(unchanged)),
	)
}

func (v *validator) duplicates(obj map[string]any) []fault {
	return model.Map(listtype.ValidateListSetsAndMaps(nil, v.structural, obj), duplicateFault)
}

func (v *validator) unratchetedFaults(obj map[string]any) []fault {
	return append(model.Map(objectmeta.Validate(context.Background(), nil, obj, v.structural, false), embeddedFault), v.scaleFaults(obj)...)
}

// scaleFaults repeats a check that the server keeps private.
func (v *validator) scaleFaults(obj map[string]any) (faults []fault) {
	scale := subresourcesOf(v.version).Scale
	if scale == nil {
		return nil
	}
	add := func(path, want string) {
		faults = append(faults, fault{at: strings.TrimPrefix(path, "."), kind: "scale", message: "must be " + want + " for the scale subresource"})
	}
	for _, path := range []string{scale.SpecReplicasPath, scale.StatusReplicasPath} {
		if n, _, err := unstructured.NestedInt64(obj, splitJSONPath(path)...); err != nil || n < 0 || n > math.MaxInt32 {
			add(path, "a count of replicas")
		}
	}
	if path := scale.LabelSelectorPath; path != nil {
		if _, _, err := unstructured.NestedString(obj, splitJSONPath(*path)...); err != nil {
			add(*path, "a string")
		}
	}
	return faults
}

func splitJSONPath(path string) []string {
	return strings.Split(strings.TrimPrefix(path, "."), ".")
}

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
