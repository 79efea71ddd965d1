package crdchange

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Validator checks a source's custom resources against CRDs that the server does not have yet.
type Validator struct {
	assessor Assessor
	crds     map[schema.GroupKind]*crd.Definition
	// checker is the one that was used last, for kind. Objects come sorted by kind, and
	// a checker is too slow to make for each and too large to keep for all.
	kind    schema.GroupVersionKind
	checker *crd.Checker
}

// Validator returns one for the next CRDs of some changes.
func (a Assessor) Validator(changes []Change) *Validator {
	v := &Validator{assessor: a, crds: map[schema.GroupKind]*crd.Definition{}}
	for _, c := range changes {
		v.crds[c.Kind()] = c.Next
	}
	return v
}

// Defines reports whether it has an object's CRD.
func (v *Validator) Defines(id model.ObjectID) bool { return v.crds[id.GroupKind()] != nil }

// Validate returns the object without what a create would drop, which only warns if mayPrune. It returns
// nil if the schema cannot be read: then the CRD's own dry run says what is wrong.
func (v *Validator) Validate(write model.Write, mayPrune bool) *unstructured.Unstructured {
	if kind := write.Object.GroupVersionKind(); v.kind != kind {
		v.kind = kind
		v.checker, _ = crd.NewChecker(nil, v.crds[kind.GroupKind()], kind.Version, kind.Version, v.assessor.Catalog.Minor())
	}
	if v.checker == nil {
		return nil
	}
	effect := v.checker.Object(write.Object.Object)
	for _, path := range effect.Pruned {
		message := "The source sets " + path + ", which the source's own CRD does not have."
		if mayPrune {
			v.assessor.Add(check.FieldInUse.At(path).Warn(write.ID, message, ""))
		} else {
			v.assessor.Add(check.FieldInUse.At(path).Block(write.ID, message, "remove the field, or {option} to leave it out.", check.FieldInUse.Allow()))
		}
	}
	for _, problem := range effect.Invalid {
		v.assessor.Add(check.ObjectInvalid.At(problem.Path).Block(write.ID, "The source's own CRD rejects it: "+problem.String()+".", "correct the object."))
	}
	return v.checker.Sanitize(write.Object)
}
