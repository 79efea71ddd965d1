package crd

import (
	"cmp"
	"context"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/parser"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/utils/ptr"

	"github.com/refit-k8s/refit/internal/deciding/model"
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

// ruleSet runs some of a schema's CEL rules. They are compiled on first use,
// because an old schema's are needed only once an object fails the new one.
//
// Each rule is compiled with its number in place of its message. That tells
// which rule an error is from, and keeps a messageExpression from quoting the object.
type ruleSet struct {
	rules    []rule
	compiled func() *cel.Validator
}

var ruleNumber = regexp.MustCompile(`rule#(\d+)$`)

func newRuleSet(s *schema.Structural, wanted func(rule) bool) *ruleSet {
	set := &ruleSet{}
	set.compiled = sync.OnceValue(func() *cel.Validator {
		if s == nil {
			return nil
		}
		numbered := s.DeepCopy()
		visitor := schema.Visitor{Structural: func(node *schema.Structural) bool {
			node.XValidations = set.number(node.XValidations, wanted)
			return true
		}}
		visitor.Visit(numbered)
		return cel.NewValidator(numbered, true, celconfig.PerCallLimit)
	})
	return set
}

func (set *ruleSet) number(rules []rule, wanted func(rule) bool) (numbered apiextensionsv1.ValidationRules) {
	for _, r := range rules {
		if wanted(r) {
			numbered = append(numbered, rule{Rule: r.Rule, OptionalOldSelf: r.OptionalOldSelf, Message: "rule#" + strconv.Itoa(len(set.rules))})
			set.rules = append(set.rules, r)
		}
	}
	return numbered
}

// check runs the rules for a write that replaces old, which is nil for a create.
func (set *ruleSet) check(obj, old map[string]any, options ...cel.Option) []fault {
	compiled := set.compiled()
	if compiled == nil {
		return nil
	}
	errs, _ := compiled.Validate(context.Background(), nil, nil, obj, old, celconfig.RuntimeCELCostBudget, options...)
	return model.Map(errs, set.fault)
}

func (set *ruleSet) fault(err *field.Error) fault {
	match := ruleNumber.FindStringSubmatch(err.Detail)
	if match == nil {
		// The rule does not compile, or the budget is spent. Neither text quotes the object.
		return fault{at: err.Field, kind: "rules", message: oneLine(err.Detail)}
	}
	number, _ := strconv.Atoi(match[1])
	r := set.rules[number]
	f := fault{at: err.Field, below: r.FieldPath, kind: "rule " + oneLine(r.Rule)}
	f.message = cmp.Or(oneLine(r.Message), "failed rule: "+oneLine(r.Rule))
	if err.Detail != match[0] {
		f.message = "rule cannot be evaluated: " + oneLine(r.Rule)
	}
	return f
}
