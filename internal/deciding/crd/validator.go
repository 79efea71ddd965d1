package crd

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apiserver/pkg/cel/common"
	"k8s.io/kube-openapi/pkg/validation/spec"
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
		openAPIFaults(validation.ValidateCustomResource(nil, obj, v.openAPI)),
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
	unchanged := common.NewCorrelatedObject(obj, current, &model.Structural{Structural: v.structural})
	return slices.Concat(
		refusals,
		openAPIFaults(validation.ValidateCustomResourceUpdate(nil, obj, current, v.openAPI, validation.WithRatcheting(unchanged))),
		v.unratchetedFaults(obj),
		v.valueRules.check(obj, current, cel.WithRatcheting(unchanged)),
	)
}

func (v *validator) duplicates(obj map[string]any) []fault {
	return duplicateFaults(listtype.ValidateListSetsAndMaps(nil, v.structural, obj))
}

func (v *validator) unratchetedFaults(obj map[string]any) []fault {
	return append(embeddedFaults(objectmeta.Validate(context.Background(), nil, obj, v.structural, false)), v.scaleFaults(obj)...)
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
