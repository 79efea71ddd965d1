package crd

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"
)

// compareKeywords compares two nodes without their children.
func (d *schemaDiff) compareKeywords(at place, old, next node) {
	if old.Description != next.Description || old.Title != next.Title ||
		!reflect.DeepEqual(old.Example, next.Example) || !reflect.DeepEqual(old.ExternalDocs, next.ExternalDocs) {
		d.docsChanged = true
	}
	d.compareBounds(at, old.props, next.props)
	d.compareFormat(at, old.props, next.props)
	d.compareEnum(at, old.props, next.props)
	d.compareJunctors(at, old.props, next.props)
	d.compareTopology(at, old.props, next.props)
	d.compareRules(at, old.props, next.props)
	d.comparePruning(at, old, next)
	if !same(otherKeywordsOf(old.props), otherKeywordsOf(next.props)) {
		d.note(at, "schema changed", true)
	}
}

// otherKeywords are those that have no comparison of their own, since a server refuses them.
type otherKeywords struct {
	ID, Schema                     string
	Ref                            *string
	UniqueItems                    bool
	Definitions, PatternProperties map[string]props
	Dependencies                   apiextensionsv1.JSONSchemaDependencies
	AdditionalItems                *apiextensionsv1.JSONSchemaPropsOrBool
	Tuple                          []props
}

func otherKeywordsOf(s *props) otherKeywords {
	other := otherKeywords{s.ID, string(s.Schema), s.Ref, s.UniqueItems, s.Definitions, s.PatternProperties, s.Dependencies, s.AdditionalItems, nil}
	if s.Items != nil {
		other.Tuple = s.Items.JSONSchemas
	}
	return other
}

func (d *schemaDiff) compareBounds(at place, old, next *props) {
	compareBound(d, at, "maximum", old.Maximum, next.Maximum, lowered)
	compareBound(d, at, "minimum", old.Minimum, next.Minimum, raised)
	compareBound(d, at, "multipleOf", old.MultipleOf, next.MultipleOf, func(_, _ *float64) bool { return true })
	compareBound(d, at, "maxLength", old.MaxLength, next.MaxLength, lowered)
	compareBound(d, at, "minLength", old.MinLength, next.MinLength, countRaised)
	compareBound(d, at, "maxItems", old.MaxItems, next.MaxItems, lowered)
	compareBound(d, at, "minItems", old.MinItems, next.MinItems, countRaised)
	compareBound(d, at, "maxProperties", old.MaxProperties, next.MaxProperties, lowered)
	compareBound(d, at, "minProperties", old.MinProperties, next.MinProperties, countRaised)
	if is := next.ExclusiveMaximum; is != old.ExclusiveMaximum {
		d.note(at, "maximum "+nowOrNoLonger(is, "exclusive"), is)
	}
	if is := next.ExclusiveMinimum; is != old.ExclusiveMinimum {
		d.note(at, "minimum "+nowOrNoLonger(is, "exclusive"), is)
	}
}

type number interface{ int64 | float64 }

// compareBound calls tightened only with a new bound.
func compareBound[T number](d *schemaDiff, at place, keyword string, was, is *T, tightened func(was, is *T) bool) {
	if !ptr.Equal(was, is) {
		d.note(at, transition(keyword, boundText(was), boundText(is)), is != nil && tightened(was, is))
	}
}

func lowered[T number](was, is *T) bool { return was == nil || *is < *was }
func raised[T number](was, is *T) bool  { return was == nil || *is > *was }
func countRaised(was, is *int64) bool   { return *is > ptr.Deref(was, 0) }

func boundText[T number](bound *T) string {
	if bound == nil {
		return ""
	}
	if whole := int64(*bound); T(whole) == *bound {
		return fmt.Sprint(whole)
	}
	return fmt.Sprint(*bound)
}

func (d *schemaDiff) compareFormat(at place, old, next *props) {
	if old.Pattern != next.Pattern {
		d.note(at, "pattern "+verb(old.Pattern != "", next.Pattern != ""), next.Pattern != "")
	}
	if old.Format != next.Format {
		widest := next.Format == "" || old.Type == "integer" && next.Format == "int64"
		// To a rule, a string's format can make it a timestamp, a duration or bytes.
		d.note(at, transition("format", old.Format, next.Format), !widest || at.ruled && old.Type == "string")
	}
}

func (d *schemaDiff) compareEnum(at place, old, next *props) {
	if has := len(next.Enum) > 0; has != (len(old.Enum) > 0) {
		d.note(at, "enum "+verb(!has, has), has)
		return
	}
	if lost := missingValues(next.Enum, old.Enum); len(lost) > 0 {
		d.note(at, "enum loses "+strings.Join(lost, ", "), true)
	}
	if gained := missingValues(old.Enum, next.Enum); len(gained) > 0 {
		d.note(at, "enum gains "+strings.Join(gained, ", "), false)
	}
}

// intOrString is the anyOf that generators write beside x-kubernetes-int-or-string.
var intOrString = []props{{Type: "integer"}, {Type: "string"}}

func (d *schemaDiff) compareJunctors(at place, old, next *props) {
	compare := func(keyword string, was, is []props, harmless bool) {
		if !same(was, is) {
			d.note(at, keyword+" "+verb(len(was) > 0, len(is) > 0), len(is) > 0 && !harmless)
		}
	}
	compare("allOf", old.AllOf, next.AllOf, covers(old.AllOf, next.AllOf))
	compare("anyOf", old.AnyOf, next.AnyOf, len(old.AnyOf) > 0 && covers(next.AnyOf, old.AnyOf) || next.XIntOrString && covers(next.AnyOf, intOrString))
	compare("oneOf", old.OneOf, next.OneOf, false)
	if !same(old.Not, next.Not) {
		d.note(at, "not "+verb(old.Not != nil, next.Not != nil), next.Not != nil)
	}
}

// covers reports whether all has every schema that some has.
func covers(all, some []props) bool {
	return !slices.ContainsFunc(some, func(wanted props) bool {
		return !slices.ContainsFunc(all, func(s props) bool { return same(&s, &wanted) })
	})
}

func listType(s *props) string { return ptr.Deref(s.XListType, "atomic") }

func (d *schemaDiff) compareTopology(at place, old, next *props) {
	// To a rule, the list type decides whether order matters in a comparison.
	was := listType(old)
	is := listType(next)
	switch {
	case !ptr.Equal(old.XListType, next.XListType):
		hurts := was != is && (is != "atomic" || at.ruled)
		d.note(at, transition("list type", ptr.Deref(old.XListType, ""), ptr.Deref(next.XListType, "")), hurts)
	case !slices.Equal(old.XListMapKeys, next.XListMapKeys):
		dropped := slices.ContainsFunc(old.XListMapKeys, func(key string) bool { return !slices.Contains(next.XListMapKeys, key) })
		d.note(at, transition("list keys", strings.Join(old.XListMapKeys, ","), strings.Join(next.XListMapKeys, ",")), dropped || at.ruled)
	}
	if !ptr.Equal(old.XMapType, next.XMapType) {
		d.note(at, transition("map type", ptr.Deref(old.XMapType, ""), ptr.Deref(next.XMapType, "")), false)
	}
}

func (d *schemaDiff) compareRules(at place, old, next *props) {
	for _, r := range next.XValidations {
		switch was := findRule(old.XValidations, r); {
		case was == nil:
			d.note(at, "rule added: "+shortRule(r), !isTransition(r))
		case !reflect.DeepEqual(*was, r):
			d.note(at, "rule reworded: "+shortRule(r), false)
		}
	}
	for _, r := range old.XValidations {
		if findRule(next.XValidations, r) == nil {
			d.note(at, "rule removed: "+shortRule(r), false)
		}
	}
}

func (d *schemaDiff) comparePruning(at place, old, next node) {
	if old.Nullable != next.Nullable {
		d.note(at, nowOrNoLonger(next.Nullable, "nullable"), old.Nullable)
	}
	if old.XEmbeddedResource != next.XEmbeddedResource {
		d.note(at, nowOrNoLonger(next.XEmbeddedResource, "an embedded resource"), true)
	}
	if is := preserves(next.props); is != preserves(old.props) {
		holdsUnknown := mayBe(old.props, "array") || old.Type == "object" && old.AdditionalProperties == nil
		d.note(at, nowOrNoLonger(is, "keeps unknown fields"), !next.open && holdsUnknown)
	}
}
