package crd

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// loosener makes a v1beta1 schema structural, in place. It only ever removes
// constraints: a field without a type stays open to every type.
type loosener struct {
	keepAll bool                // the CRD pruned nothing
	places  map[string][]string // by what was done there
}

func newLoosener(keepAll bool) *loosener {
	return &loosener{keepAll: keepAll, places: map[string][]string{}}
}

func (l *loosener) note(what, path string) {
	l.places[what] = append(l.places[what], cmp.Or(path, "the root"))
}

func (l *loosener) unchecked(keyword, path string) { l.note(keyword+" is no longer checked", path) }

func (l *loosener) notes() (notes []string) {
	const shown = 3
	if l.keepAll {
		notes = append(notes, "unknown fields are kept at every level, as they were under v1beta1")
	}
	for what, places := range l.places {
		places = sortedSet(places)
		note := what + " at " + strings.Join(places[:min(shown, len(places))], ", ")
		if len(places) > shown {
			note += fmt.Sprintf(" and %d more", len(places)-shown)
		}
		notes = append(notes, note)
	}
	return notes
}

func (l *loosener) version(v *apiVersion) {
	root := schemaOf(v)
	if root == nil {
		l.note("there was no schema, so anything is accepted", "")
		v.Schema = &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &props{Type: "object", XPreserveUnknownFields: new(true)}}
		return
	}
	root.Type = "object"
	root.Nullable = false
	l.schema("", root)
}

func (l *loosener) schema(path string, s *props) {
	isResource := path == "" || s.XEmbeddedResource
	l.dropUnsupported(path, s)
	l.settleType(path, s)
	l.settleRest(path, s, isResource)
	for name, child := range s.Properties {
		if implied := metaFields[name]; isResource && implied != nil {
			child.Type = implied.Type
			child.XIntOrString = false
		}
		if path == "" && name == "metadata" {
			child = l.rootMetadata(child)
		} else {
			l.schema(fieldPath(path, name), &child)
		}
		s.Properties[name] = child
	}
	if s.Items != nil {
		l.schema(eachPath(path), s.Items.Schema)
	} else if s.Type == "array" {
		s.Items = &apiextensionsv1.JSONSchemaPropsOrArray{Schema: anything.DeepCopy()}
	}
	l.settleJunctors(path, s)
	l.settleTopology(path, s)
}

func (l *loosener) dropUnsupported(path string, s *props) {
	drop := func(keyword string, present bool) {
		if present {
			l.unchecked(keyword, path)
		}
	}
	drop("$ref", s.Ref != nil)
	drop("uniqueItems", s.UniqueItems)
	drop("dependencies", len(s.Dependencies) > 0)
	drop("additionalItems", s.AdditionalItems != nil)
	if len(s.PatternProperties) > 0 {
		l.unchecked("patternProperties", path)
		// Left in place, it would start to apply to the fields that the patterns matched.
		s.AdditionalProperties = nil
		s.XPreserveUnknownFields = new(true)
	}
	if s.Items != nil && s.Items.Schema == nil {
		l.unchecked("a list of item schemas", path)
		s.Items = nil
	}
	if _, err := regexp.Compile(s.Pattern); err != nil {
		l.unchecked("a pattern that Go cannot compile", path)
		s.Pattern = ""
	}
	s.ID = ""
	s.Schema = ""
	s.Ref = nil
	s.UniqueItems = false
	s.Definitions = nil
	s.Dependencies = nil
	s.AdditionalItems = nil
	s.PatternProperties = nil
}

var schemaTypes = []string{"", "array", "boolean", "integer", "number", "object", "string"}

func (l *loosener) settleType(path string, s *props) {
	if !slices.Contains(schemaTypes, s.Type) {
		l.unchecked(fmt.Sprintf("the unknown type %q", s.Type), path)
		s.Type = ""
	}
	if s.XEmbeddedResource {
		s.Type = "object"
	}
	if s.Type != "" || s.XIntOrString {
		return
	}
	// Without a type, null passed validation, and nothing pruned it.
	s.Nullable = s.Nullable || l.keepAll
	switch {
	case isIntOrString(s.AnyOf):
		s.XIntOrString = true
		s.AnyOf = slices.Clone(intOrString)
	case isIntOrString(s.OneOf):
		s.XIntOrString = true
		s.OneOf = nil
	case !preserves(s):
		l.note("there was no type, so any is accepted", path)
		s.XPreserveUnknownFields = new(true)
	}
}

func isIntOrString(choices []props) bool {
	return len(choices) == 2 && covers(choices, intOrString)
}

// settleRest decides what becomes of the fields that have no schema by name.
func (l *loosener) settleRest(path string, s *props, isResource bool) {
	keep := preserves(s) || s.XEmbeddedResource && len(s.Properties) == 0
	switch extra := s.AdditionalProperties; {
	case extra == nil:
		keep = keep || l.keepAll && s.Type == "object"
	case extra.Schema == nil && extra.Allows:
		// It would keep each unknown field, but prune all that is inside it.
		if l.keepAll || isResource {
			s.AdditionalProperties = nil
			keep = true
		}
	case isResource || len(s.Properties) > 0:
		l.unchecked("additionalProperties", path)
		s.AdditionalProperties = nil
		keep = true
	case extra.Schema != nil:
		l.schema(eachPath(path), extra.Schema)
	}
	s.XPreserveUnknownFields = nil
	if keep && !s.XIntOrString {
		s.XPreserveUnknownFields = new(true)
	}
}

// rootMetadata keeps the little that v1 lets a schema say about metadata.
func (l *loosener) rootMetadata(s props) props {
	kept := props{Type: "object"}
	for _, name := range []string{"name", "generateName"} {
		if child, ok := s.Properties[name]; ok {
			child.Type = "string"
			l.schema("metadata."+name, &child)
			if kept.Properties == nil {
				kept.Properties = map[string]props{}
			}
			kept.Properties[name] = child
		}
	}
	others := len(s.Properties) > len(kept.Properties)
	s.Properties = nil
	s.Description = ""
	s.Title = ""
	s.XPreserveUnknownFields = nil
	if others || !reflect.DeepEqual(s, props{Type: "object"}) {
		l.unchecked("the schema for anything but name and generateName", "metadata")
	}
	return kept
}

func (l *loosener) settleTopology(path string, s *props) {
	if s.XMapType != nil && s.Type != "object" {
		s.XMapType = nil
	}
	if (s.XListType != nil || len(s.XListMapKeys) > 0) && !validListType(s) {
		l.note("the list type does not meet v1's conditions, so the list is atomic and may hold duplicates", path)
		s.XListType = nil
		s.XListMapKeys = nil
	}
}

func validListType(s *props) bool {
	if s.Type != "array" || (listType(s) == "map") != (len(s.XListMapKeys) > 0) {
		return false
	}
	switch item := s.Items.Schema; listType(s) {
	case "set":
		atomic := item.Type != "object" || item.XMapType != nil && *item.XMapType == "atomic"
		return !item.Nullable && atomic && listType(item) == "atomic"
	case "map":
		return !item.Nullable && item.Type == "object" && !slices.ContainsFunc(s.XListMapKeys, func(name string) bool {
			key, ok := item.Properties[name]
			return !ok || key.Nullable || key.Type == "object" || key.Type == "array" || key.Default == nil && !slices.Contains(item.Required, name)
		})
	}
	return listType(s) == "atomic"
}
