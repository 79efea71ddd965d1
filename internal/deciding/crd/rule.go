package crd

import (
	"reflect"
	"slices"
	"strings"

	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/parser"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"
)

type rule = apiextensionsv1.ValidationRule

// isTransition reports whether a rule reads oldSelf, and so validates a write
// rather than a stored object.
func isTransition(r rule) bool {
	// Only a parse tells the variable from a string or a field of that name.
	if !mentions(r, "oldSelf") {
		return false
	}
	p, err := parser.NewParser(parser.EnableOptionalSyntax(true))
	if err != nil {
		return false
	}
	tree, problems := p.Parse(common.NewTextSource(r.Rule))
	if len(problems.GetErrors()) > 0 {
		return false
	}
	found := false
	ast.PreOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		found = found || e.Kind() == ast.IdentKind && e.AsIdent() == "oldSelf"
	}))
	return found
}

func mentions(r rule, word string) bool { return strings.Contains(r.Rule, word) }

func hasValueRule(s *props) bool {
	return slices.ContainsFunc(s.XValidations, func(r rule) bool { return !isTransition(r) })
}

// findRule returns the rule that checks the same as r, best of all with the same wording.
func findRule(rules []rule, r rule) (found *rule) {
	for i, other := range rules {
		same := other.Rule == r.Rule && ptr.Deref(other.OptionalOldSelf, false) == ptr.Deref(r.OptionalOldSelf, false)
		if same && (found == nil || reflect.DeepEqual(other, r)) {
			found = &rules[i]
		}
	}
	return found
}

func shortRule(r rule) string {
	const limit = 60
	text := []rune(oneLine(r.Rule))
	if len(text) > limit {
		return string(text[:limit]) + "…"
	}
	return string(text)
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
