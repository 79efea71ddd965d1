package check

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Allowances are the user's overrides.
type Allowances []allowance

type allowance struct{ check, object string }

// With adds the override of a check for one object or risk, as a fix spells that, or for all if that is empty.
func (all Allowances) With(c Check, subject string) Allowances {
	return append(all, allowance{c.Name, decode(subject)})
}

// fragile matches what would not come back from a report as it is, or could start a second override.
var fragile = regexp.MustCompile(`[%,#"\pC\p{Zl}\p{Zp}]|[^\P{Zs} ]| {2,}| $`)

// encode writes those characters as a URL does. No object's name can hold a percent sign.
func encode(object string) string { return fragile.ReplaceAllStringFunc(object, url.PathEscape) }

func decode(object string) string {
	if decoded, err := url.PathUnescape(object); err == nil {
		return decoded
	}
	return object
}

// Has reports whether the check is overridden for its risk, or for the object.
func (all Allowances) Has(c Check, id model.ObjectID) bool {
	return slices.ContainsFunc(all, func(a allowance) bool {
		return a.check == c.Name && (a.object == "" || a.object == c.risk || names(a.object, id))
	})
}

// Lifts reports whether a finding is overridden.
func (all Allowances) Lifts(f model.Finding) bool {
	return !f.Final && all.Has(Check{Name: f.Check, risk: f.Risk}, f.Object)
}

// Without returns the overrides of all other checks.
func (all Allowances) Without(c Check) Allowances {
	return slices.DeleteFunc(slices.Clone(all), func(a allowance) bool { return a.check == c.Name })
}

// names reports whether text is [KIND/][NAMESPACE/]NAME for id. A space may
// stand for the slash after the kind, as it does in a finding.
func names(text string, id model.ObjectID) bool {
	if text == id.Name || text == model.Path(id) {
		return true
	}
	kind, rest, _ := strings.Cut(strings.Replace(text, id.Kind+" ", id.Kind+"/", 1), "/")
	known := strings.EqualFold(kind, id.Kind) || strings.EqualFold(kind, id.GroupKind().String()) ||
		strings.EqualFold(kind, "crd") && model.Is(id, model.CRD)
	return known && (rest == id.Name || rest == model.Path(id))
}

// Settle turns overridden blockers into warnings, and sorts the findings with
// the gravest first.
func (all Allowances) Settle(findings []model.Finding) []model.Finding {
	out := append([]model.Finding{}, findings...)
	for i, f := range out {
		if f.Severity == model.Blocker && all.Lifts(f) {
			out[i].Severity = model.Warning
			out[i].Allowed = true
			out[i].Fix = ""
			out[i].Remedy = model.Remedy{}
		}
	}
	gravity := []model.Severity{model.Blocker, model.Warning, model.Note}
	slices.SortStableFunc(out, func(a, b model.Finding) int {
		return cmp.Or(cmp.Compare(slices.Index(gravity, a.Severity), slices.Index(gravity, b.Severity)),
			cmp.Compare(a.Check, b.Check), model.CompareIDs(a.Object, b.Object))
	})
	return out
}

// Subject is an object as an override names it.
func Subject(id model.ObjectID) string {
	if model.Is(id, model.CRD) {
		return encode("crd/" + id.Name)
	}
	return encode(id.Kind + "/" + model.Path(id))
}
