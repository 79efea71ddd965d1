package crd

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Validate returns what the API server has against creating a CRD or, unless live is nil, against updating live to it.
// A live without a status is taken to have been established, and to have stored only its storage version.
func Validate(next, live *Definition) field.ErrorList {
	obj, err := asInternal(next)
	if err != nil {
		return field.ErrorList{field.InternalError(nil, err)}
	}
	obj.Status = apiextensions.CustomResourceDefinitionStatus{}
	if live == nil {
		noteStorage(obj)
		return validation.ValidateCustomResourceDefinition(context.Background(), obj)
	}
	old, err := asInternal(live)
	if err != nil {
		return field.ErrorList{field.InternalError(nil, err)}
	}
	if old.ResourceVersion == "" {
		old.ResourceVersion = "1"
		apiextensions.SetCRDCondition(old, apiextensions.CustomResourceDefinitionCondition{Type: apiextensions.Established, Status: apiextensions.ConditionTrue})
		noteStorage(old)
	}
	obj.ResourceVersion = old.ResourceVersion
	obj.UID = old.UID
	obj.Generation = old.Generation
	obj.CreationTimestamp = old.CreationTimestamp
	obj.Status = *old.Status.DeepCopy()
	noteStorage(obj)
	return validation.ValidateCustomResourceDefinitionUpdate(context.Background(), obj, old)
}

func asInternal(d *Definition) (*apiextensions.CustomResourceDefinition, error) {
	out := &apiextensions.CustomResourceDefinition{}
	err := apiextensionsv1.Convert_v1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(d, out, nil)
	out.Status = *out.Status.DeepCopy() // which is changed here, and was shared
	out.ManagedFields = nil
	return out, err
}

func noteStorage(d *apiextensions.CustomResourceDefinition) {
	if name, err := apiextensions.GetCRDStorageVersion(d); err == nil && !apiextensions.IsStoredVersion(d, name) {
		d.Status.StoredVersions = append(d.Status.StoredVersions, name)
	}
}

// TooNew returns the errors of Kubernetes 1.minor for the rules of a v1 CRD that only a newer server compiles.
func TooNew(obj *unstructured.Unstructured, minor int) (errs field.ErrorList) {
	if minor < rulesSince {
		return nil
	}
	for _, s := range sitesOf(obj) {
		for i, result := range s.compileOn(release(minor)) {
			if compiled(result) || !s.compiles(i) {
				continue
			}
			rule := field.NewPath(fmt.Sprintf("spec.versions[%d].schema.openAPIV3Schema%s", s.index, s.pointer), rulesKey).Index(i)
			if result.Error != nil {
				errs = append(errs, field.Invalid(rule.Child("rule"), field.OmitValueType{}, result.Error.Detail))
			} else {
				errs = append(errs, field.Invalid(rule.Child(expressionKey), field.OmitValueType{}, result.MessageExpressionError.Detail))
			}
		}
	}
	return errs
}

// Decode returns a copy of an object as the server holds it once it has pruned
// it and applied the defaults, and the paths of the unknown fields that went.
func (c *Checker) Decode(obj map[string]any) (decoded map[string]any, unknown []string, malformed *field.Error) {
	decoded = copyStored(obj)
	if !c.next.unpruned {
		unknown = pruning.PruneWithOptions(decoded, c.next.structural, true, schema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
	}
	c.next.pruneFields(decoded)
	malformed, inMetadata := objectmeta.CoerceWithOptions(nil, decoded, c.next.structural, true, objectmeta.CoerceOptions{ReturnUnknownFieldPaths: true})
	c.next.applyDefaults(decoded)
	return decoded, append(unknown, inMetadata...), malformed
}

// Refusals says why the server would refuse to write obj over live, which is nil for a create. Both
// come from Decode. Where the status is a subresource, obj gets that of live. No error quotes a value.
func (c *Checker) Refusals(obj, live map[string]any) field.ErrorList {
	if subresourcesOf(c.next.version).Status != nil {
		delete(obj, "status")
		if status, found := live["status"]; found {
			obj["status"] = status
		}
	}
	faults := c.next.faults(obj)
	if live == nil {
		faults = slices.Concat(faults, c.next.transitionRules.check(obj, nil))
	} else {
		faults = c.next.refusals(obj, live, faults)
	}
	return model.Map(faults, func(f fault) *field.Error {
		return &field.Error{Type: field.ErrorTypeInvalid, Field: f.at + f.below, BadValue: field.OmitValueType{}, Detail: f.message}
	})
}
