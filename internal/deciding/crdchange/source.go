package crdchange

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Fit turns a source's CRD into one that Kubernetes 1.minor can hold. Its text changes too, so that plain
// Helm can apply the record's copy. No blocker among the findings can be allowed. next is nil if it does not parse.
func Fit(source model.Object, minor int) (fitted model.Object, next *crd.Definition, findings []model.Finding) {
	if typos := crd.Typos(source.Body); len(typos) > 0 {
		findings = append(findings, check.CRDTypo.At(typos[0]).Block(source.ID, "No Kubernetes has the field "+model.Few(typos)+".", "check the spelling and the indentation."))
	}
	body, notes, err := crd.ToV1(source.Body)
	if err == nil {
		if body != source.Body {
			message := strings.Join(append([]string{"It is converted from " + source.Body.GetAPIVersion() + " to v1."}, notes...), " ")
			findings = append(findings, check.CRDConverted.Note(source.ID, message))
		}
		var lost []crd.Loss
		body, lost = crd.Fit(body, minor)
		findings = append(findings, losses(source.ID, lost)...)
		next, err = crd.Parse(body)
	}
	if err != nil {
		return source, nil, append(findings, check.Final(check.Rejected.Block(source.ID, fmt.Sprintf("It is not a valid CRD: %v.", err), "correct it in the source.")))
	}
	return manifest.With(source, body), next, findings
}

func losses(id model.ObjectID, lost []crd.Loss) (findings []model.Finding) {
	for _, loss := range lost {
		findings = append(findings, check.CRDFitted.At(loss.Field).Warn(id, fmt.Sprintf("This server lacks %s, which works from Kubernetes %s. It is left out at %s: %s.",
			loss.Field, loss.Since, model.Few(loss.Paths), loss.Effect), ""))
	}
	return findings
}

// Unsupported reads from a CRD's dry run what the server cannot hold after all.
func Unsupported(id model.ObjectID, outcome facts.Outcome) []model.Finding {
	findings := losses(id, outcome.Dropped)
	for _, rule := range outcome.Rules {
		findings = append(findings, check.CELUnsupported.At(rule.Path).Block(id, fmt.Sprintf("This server cannot compile the rule %q at %s: %s", rule.Text, rule.Path, rule.Reason),
			"upgrade Kubernetes, or {option} to leave the rule out.", check.CELUnsupported.Allow()))
	}
	return findings
}

// NameClash looks for the CRD's new names among the other kinds of its group.
func (c Change) NameClash(others []model.Kind) []model.Finding {
	names := c.Next.Spec.Names
	if c.Live != nil && reflect.DeepEqual(c.Live.Spec.Names, names) {
		return nil
	}
	aliases := append([]string{names.Plural, names.Singular}, names.ShortNames...)
	for _, other := range others {
		if other.Group != c.Kind().Group || other.Resource == names.Plural {
			continue
		}
		taken := slices.DeleteFunc(append(slices.Clone(other.Aliases), other.Resource), func(name string) bool { return !slices.Contains(aliases, name) })
		if other.Kind == names.Kind {
			taken = []string{other.Kind}
		}
		if len(taken) > 0 {
			return []model.Finding{check.NameClash.Block(c.ID, fmt.Sprintf("The name %s is already used by %s.%s.", taken[0], other.Resource, other.Group), "rename it in one of the two CRDs.")}
		}
	}
	return nil
}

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
		message := "The source sets " + path + ", which the new CRD does not have."
		if mayPrune {
			v.assessor.Add(check.FieldInUse.At(path).Warn(write.ID, message, ""))
		} else {
			v.assessor.Add(check.FieldInUse.At(path).Block(write.ID, message, "remove the field, or {option} to leave it out.", check.FieldInUse.Allow()))
		}
	}
	for _, problem := range effect.Invalid {
		v.assessor.Add(check.ObjectInvalid.At(problem.Path).Block(write.ID, "The new CRD rejects it: "+problem.String()+".", "correct the object."))
	}
	return v.checker.Sanitize(write.Object)
}
