package crd

import (
	"reflect"
	"slices"
)

// schemaDiff collects the changes between two schemas.
type schemaDiff struct {
	version     string
	changes     []Change
	docsChanged bool
}

// place is a field path and the constraints above it that see its value. They
// can turn a change that is harmless by itself, such as a new default, into harm.
type place struct {
	path string
	// ruled means that a CEL rule sees the value, and with it its type, format and list type.
	ruled bool
	// contentMatters means that some other constraint depends on which fields are set and to what.
	contentMatters bool
	// inMap means below additionalProperties, where the server does not validate defaults.
	inMap bool
}

func (p place) field(name string) place { return p.below(fieldPath(p.path, name)) }
func (p place) each() place             { return p.below(eachPath(p.path)) }
func (p place) below(path string) place { return place{path, p.ruled, p.contentMatters, p.inMap} }

// compareSchemas compares two roots. Relabelled objects also change their apiVersion.
func compareSchemas(version string, old, next node, relabelled bool) []Change {
	d := schemaDiff{version: version}
	d.compare(place{}, old, next)
	if relabelled && constrainsAPIVersion(next) {
		d.note(place{path: "apiVersion"}, "constrained", true)
	}
	if d.docsChanged {
		d.note(place{}, "descriptions edited", false)
	}
	return d.changes
}

func (d *schemaDiff) note(at place, detail string, hurts bool) {
	d.changes = append(d.changes, Change{Version: d.version, Path: at.path, Detail: detail, CanHurt: hurts})
}

// couldHurt compares two subtrees that are reported as one change.
func couldHurt(at place, old, next node) bool {
	var d schemaDiff
	d.compare(at, old, next)
	return old.unpruned && !next.unpruned || CanHurt(d.changes)
}

func (d *schemaDiff) compare(at place, old, next node) {
	at.ruled = at.ruled || hasValueRule(next.props)
	was := typeName(old.props)
	is := typeName(next.props)
	if was != is {
		widened := admits(next.props, old.props)
		d.note(at, transition("type", was, is), !widened || at.ruled)
		if !widened {
			return
		}
	}
	d.compareKeywords(at, old, next)
	at.contentMatters = at.contentMatters || dependsOnContent(next.props)
	d.compareFields(at, old, next)
	d.compareRest(at, old, next)
	if old.Items != nil || next.Items != nil && mayBe(old.props, "array") {
		d.compare(at.each(), old.item(), next.item())
		d.compareDefault(at.each(), old.item(), next.item(), false)
	}
}

func (d *schemaDiff) compareFields(at place, old, next node) {
	for name := range old.Properties {
		was, _ := old.field(name)
		is, kept := next.field(name)
		switch here := at.field(name); {
		case next.declares(name):
			d.compare(here, was, is)
			d.compareDefault(here, was, is, slices.Contains(next.Required, name))
		case kept:
			d.note(here, "no longer described", couldHurt(here, was, is))
		default:
			d.changes = append(d.changes, Change{Version: d.version, Path: here.path, Detail: "removed", Removes: true, CanHurt: true})
		}
	}
	for name := range next.Properties {
		if !old.declares(name) {
			d.addField(at.field(name), old, next, name)
		}
	}
	d.compareRequired(at, old, next)
}

func (d *schemaDiff) addField(at place, old, next node, name string) {
	is, _ := next.field(name)
	was, held := old.field(name)
	hurts := held && couldHurt(at, was, is) || is.Default != nil && defaultCanHurt(at, is.props)
	if slices.Contains(next.Required, name) && !slices.Contains(old.Required, name) {
		d.note(at, "added as required", hurts || is.Default == nil)
		return
	}
	d.note(at, "added", hurts)
}

// compareRequired leaves out the fields that were reported as added or removed.
func (d *schemaDiff) compareRequired(at place, old, next node) {
	for _, name := range next.Required {
		if added := next.declares(name) && !old.declares(name); !added && !slices.Contains(old.Required, name) {
			d.note(at.field(name), "now required", next.Properties[name].Default == nil)
		}
	}
	for _, name := range old.Required {
		if removed := old.declares(name) && !next.declares(name); !removed && !slices.Contains(next.Required, name) {
			d.note(at.field(name), "no longer required", false)
		}
	}
}

// compareDefault minds that a stored object may never have had the old default written to it.
func (d *schemaDiff) compareDefault(at place, old, next node, required bool) {
	if reflect.DeepEqual(old.Default, next.Default) {
		return
	}
	hurts := defaultCanHurt(at, next.props) || required && next.Default == nil
	d.note(at, "default "+verb(old.Default != nil, next.Default != nil), hurts)
}

// compareRest compares what becomes of the fields that neither side declares by name.
func (d *schemaDiff) compareRest(at place, old, next node) {
	had := old.AdditionalProperties
	has := next.AdditionalProperties
	if had == nil && has == nil {
		return
	}
	at.inMap = true
	was, held := old.rest()
	is, kept := next.rest()
	at = at.each()
	switch {
	case had != nil && has != nil && held && kept:
		d.compare(at, was, is)
		d.compareDefault(at, was, is, false)
	case held && !kept:
		d.changes = append(d.changes, Change{Version: d.version, Path: at.path, Detail: "removed", Removes: true, CanHurt: true})
	case had == nil || has == nil || held != kept:
		d.note(at, verb(had != nil, has != nil), held && couldHurt(at, was, is))
	}
}

// dependsOnContent reports whether a constraint other than a rule can fail
// because a field somewhere below gains or changes a value.
func dependsOnContent(s *props) bool {
	return len(s.Enum) > 0 || s.MaxProperties != nil || s.MinProperties != nil || s.UniqueItems || s.XEmbeddedResource ||
		hasJunctor(s) || len(s.Dependencies) > 0 || listType(s) == "set"
}

func hasJunctor(s *props) bool {
	return len(s.AllOf)+len(s.AnyOf)+len(s.OneOf) > 0 || s.Not != nil
}

// defaultCanHurt relies on the server having validated the default against its
// own schema, though not with the defaults inside it filled in.
func defaultCanHurt(at place, s *props) bool {
	if at.ruled || at.contentMatters {
		return true
	}
	return s.Default != nil && (at.inMap || (s.Type == "object" || s.Type == "array") && constrainsContent(s))
}

func constrainsContent(s *props) bool {
	if dependsOnContent(s) || hasValueRule(s) || listType(s) == "map" {
		return true
	}
	for name := range s.Properties {
		if child := s.Properties[name]; constrainsContent(&child) {
			return true
		}
	}
	return s.AdditionalProperties != nil || s.Items != nil && s.Items.Schema != nil && constrainsContent(s.Items.Schema)
}

func constrainsAPIVersion(root node) bool {
	s, _ := root.field("apiVersion")
	return couldHurt(place{}, node{props: metaFields["apiVersion"]}, s) ||
		slices.ContainsFunc(root.XValidations, func(r rule) bool { return mentions(r, "apiVersion") })
}
