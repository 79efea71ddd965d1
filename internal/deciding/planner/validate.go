package planner

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/crd"
)

// validator checks custom resources against CRDs that the server does not have yet.
type validator struct {
	crds  map[schema.GroupKind]*crd.Definition
	minor int
	// checker is the one that was used last, for kind. Objects come sorted by kind, and
	// a checker is too slow to make for each and too large to keep for all.
	kind    schema.GroupVersionKind
	checker *crd.Checker
}

func newValidator(e env, crds objects) *validator {
	v := &validator{crds: map[schema.GroupKind]*crd.Definition{}, minor: e.Catalog.Minor()}
	for _, o := range crds {
		v.crds[o.change.kind()] = o.change.next
	}
	return v
}

func (v *validator) defines(o object) bool { return v.crds[o.ID.GroupKind()] != nil }

// validate returns the checker that it used, or nil: then the CRD's own dry run says what is wrong with its schema.
func (v *validator) validate(e env, o object) *crd.Checker {
	if kind := o.Body.GroupVersionKind(); v.kind != kind {
		v.kind = kind
		v.checker, _ = crd.NewChecker(nil, v.crds[kind.GroupKind()], kind.Version, kind.Version, v.minor)
	}
	if v.checker == nil {
		return nil
	}
	effect := v.checker.Object(o.write.Object.Object)
	for _, path := range effect.Pruned {
		message := "The source sets " + path + ", which the source's own CRD does not have."
		if goesBack(e, o) {
			e.Add(check.FieldInUse.At(path).Warn(o.ID, message, ""))
		} else {
			e.Add(check.FieldInUse.At(path).Block(o.ID, message, "remove the field, or {option} to leave it out.", check.FieldInUse.Allow()))
		}
	}
	for _, problem := range effect.Invalid {
		e.Add(check.ObjectInvalid.At(problem.Path).Block(o.ID, "The source's own CRD rejects it: "+problem.String()+".", "correct the object."))
	}
	return v.checker
}

// checkAgainstNewCRDs stands in for the dry runs of objects whose CRD is new or changes.
func checkAgainstNewCRDs(e env, objs objects) objects {
	v := newValidator(e, objs.where(func(o object) bool {
		return o.isCRD() && !o.leftAlone() && (o.change.live == nil || len(o.change.changes) > 0)
	}))
	return objs.each(func(o *object) {
		if o.validated = !o.leftAlone() && o.unread == nil && v.defines(*o); !o.validated {
			return
		}
		checker := v.validate(e, *o)
		if checker == nil {
			return
		}
		if o.write.Object, o.write.Replace = checker.Sanitize(o.write.Object), deletedFirst(*o); o.hook == nil && unedited(e, *o) {
			o.decide(unchanged, "")
		} else {
			e.Skip("The CRD is new or changes, so its objects were checked against its schema but not by admission", o.ID)
		}
	})
}
