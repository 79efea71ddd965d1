package provider

import (
	"slices"
	"strings"

	"github.com/refit-k8s/refit"
)

// anyGroup is coming once a resource could not be planned, since it may bring any CRD.
const anyGroup = "*"

// expect notes the CRDs that a plan writes, which later resources will find changed.
func (p *Provider) expect(plan *refit.Result) {
	for _, change := range plan.Changes {
		if change.Object.Kind == "CustomResourceDefinition" {
			_, group, _ := strings.Cut(change.Object.Name, ".")
			p.coming.Store(group, true)
		}
	}
}

// awaitsCRD reports whether a finding is the live CRD's word on an object, and an earlier resource may change that CRD.
func (p *Provider) awaitsCRD(f refit.Finding) bool {
	_, named := p.coming.Load(f.Object.Group)
	_, unknown := p.coming.Load(anyGroup)
	return (named || unknown && strings.Contains(f.Object.Group, ".")) && slices.Contains([]string{apiVersion, rejected, immutableField, unknownField}, f.Check)
}

// deferToUpdate makes warnings of the blockers that an earlier resource may yet
// remove. A preview creates nothing, so such a program could never pass one.
func (p *Provider) deferToUpdate(findings []refit.Finding) []refit.Finding {
	out := slices.Clone(findings)
	for i, f := range out {
		switch {
		case f.Severity == refit.Blocker && (f.Check == namespaceMissing || p.awaitsCRD(f)):
			out[i].Severity = refit.Warning
			out[i].Message = strings.TrimSuffix(f.Message, ".") + ". The update is blocked unless an earlier resource provides for it."
		case p.awaitsCRD(f):
			out[i].Message += " An earlier resource may change its CRD first."
		}
	}
	return out
}
