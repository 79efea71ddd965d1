package crd

import (
	"regexp"
	"slices"
)

// settleJunctors drops each of allOf, anyOf, oneOf and not that a structural
// schema cannot hold. They go whole, because loosening one branch of a oneOf or
// a not would tighten the schema. The children of s must be settled already.
func (l *loosener) settleJunctors(path string, s *props) {
	s.AllOf = slices.DeleteFunc(s.AllOf, func(branch props) bool {
		generated := s.XIntOrString && same(branch, props{AnyOf: intOrString})
		if !generated && !simplify(branch.DeepCopy(), s) {
			l.unchecked("part of allOf", path)
			return true
		}
		return generated
	})
	simplifyAll(s.AllOf, s)
	if s.XIntOrString && isIntOrString(s.AnyOf) {
		s.AnyOf = slices.Clone(intOrString)
	} else if !simplifyAll(s.AnyOf, s) {
		l.unchecked("anyOf", path)
		s.AnyOf = nil
	}
	if !simplifyAll(s.OneOf, s) {
		l.unchecked("oneOf", path)
		s.OneOf = nil
	}
	if s.Not != nil && !simplify(s.Not, s) {
		l.unchecked("not", path)
		s.Not = nil
	}
}

func simplifyAll(branches []props, outer *props) bool {
	for i := range branches {
		if !simplify(&branches[i], outer) {
			return false
		}
	}
	return true
}

// simplify removes from a branch what has no effect, and reports whether a
// structural schema allows the rest.
func simplify(branch, outer *props) bool {
	clearDocs(branch)
	if branch.Type == outer.Type && !outer.Nullable {
		branch.Type = ""
	}
	for name, child := range branch.Properties {
		declared, ok := outer.Properties[name]
		if !ok || name == "metadata" || !simplify(&child, &declared) {
			return false
		}
		branch.Properties[name] = child
	}
	if items := branch.Items; items != nil && (items.Schema == nil || outer.Items == nil || !simplify(items.Schema, outer.Items.Schema)) {
		return false
	}
	return onlyChecksValues(branch) && (branch.Not == nil || simplify(branch.Not, outer)) &&
		simplifyAll(branch.AllOf, outer) && simplifyAll(branch.AnyOf, outer) && simplifyAll(branch.OneOf, outer)
}

func onlyChecksValues(s *props) bool {
	_, err := regexp.Compile(s.Pattern)
	return err == nil && same(s, &props{
		Format: s.Format, Pattern: s.Pattern, Enum: s.Enum, Required: s.Required, MultipleOf: s.MultipleOf,
		Maximum: s.Maximum, ExclusiveMaximum: s.ExclusiveMaximum, Minimum: s.Minimum, ExclusiveMinimum: s.ExclusiveMinimum,
		MaxLength: s.MaxLength, MinLength: s.MinLength, MaxItems: s.MaxItems, MinItems: s.MinItems,
		MaxProperties: s.MaxProperties, MinProperties: s.MinProperties, Properties: s.Properties, Items: s.Items,
		AllOf: s.AllOf, AnyOf: s.AnyOf, OneOf: s.OneOf, Not: s.Not,
	})
}
