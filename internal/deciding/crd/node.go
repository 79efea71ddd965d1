package crd

import (
	"cmp"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"
)

// node is one place in a schema, with what its surroundings add to the way the
// server prunes there. Its children include those that no schema spells out.
type node struct {
	*props
	open     bool // unknown fields directly below are kept
	unpruned bool // nothing at any depth is pruned
	resource bool // apiVersion, kind and metadata are always kept
}

var (

	// anything stands for a value that is kept without being described.
	anything = props{XPreserveUnknownFields: new(true), Nullable: true}
	// pruneAll stands for a value of any type whose own fields are all pruned.
	pruneAll = props{Nullable: true}

	metaFields = map[string]*props{
		"apiVersion": {Type: "string"},
		"kind":       {Type: "string"},
		"metadata":   {Type: "object"},
	}
)

func rootOf(d *Definition, v *apiVersion) node {
	root := node{unpruned: d.Spec.PreserveUnknownFields}.child(cmp.Or(schemaOf(v), &props{Type: "object"}))
	root.resource = true
	return root
}

func (n node) child(s *props) node {
	return node{props: s, open: n.unpruned || preserves(s), unpruned: n.unpruned, resource: s.XEmbeddedResource}
}

func (n node) declares(name string) bool {
	_, ok := n.Properties[name]
	return ok
}

// field returns what governs a field of an object, or false if no object can hold it.
func (n node) field(name string) (node, bool) {
	implied := metaFields[name]
	isMeta := n.resource && implied != nil
	n.unpruned = n.unpruned || isMeta
	if s, ok := n.Properties[name]; ok {
		return n.child(&s), true
	}
	if isMeta {
		return n.child(implied), true
	}
	return n.rest()
}

// rest returns what governs the fields that are not declared by name.
func (n node) rest() (node, bool) {
	switch extra := n.AdditionalProperties; {
	case extra == nil:
		return n.child(&anything), n.open
	case extra.Schema != nil:
		return n.child(extra.Schema), true
	default:
		return n.child(&pruneAll), extra.Allows
	}
}

// item returns what governs the items of a list. They inherit its openness.
func (n node) item() node {
	item := n.child(cmp.Or(itemsOf(n.props), &pruneAll))
	item.open = item.open || n.open
	return item
}

func preserves(s *props) bool { return ptr.Deref(s.XPreserveUnknownFields, false) }

func clearDocs(s *props) {
	s.Description = ""
	s.Title = ""
	s.Example = nil
	s.ExternalDocs = nil
}

func typeName(s *props) string {
	switch {
	case s.XIntOrString:
		return "int-or-string"
	case s.Type == "":
		return "any"
	}
	return s.Type
}

// admits reports whether every value of narrow's type is also of wide's.
func admits(wide, narrow *props) bool {
	switch n := typeName(narrow); typeName(wide) {
	case n, "any":
		return true
	case "number":
		return n == "integer"
	case "int-or-string":
		return n == "integer" || n == "string"
	}
	return false
}

func mayBe(s *props, kind string) bool {
	name := typeName(s)
	return name == kind || name == "any"
}

// missingValues lists, as JSON, the values of want that have lacks.
func missingValues(have, want []apiextensionsv1.JSON) (missing []string) {
	for _, w := range want {
		if !slices.ContainsFunc(have, func(h apiextensionsv1.JSON) bool { return string(h.Raw) == string(w.Raw) }) {
			missing = append(missing, cmp.Or(string(w.Raw), "null"))
		}
	}
	return sortedSet(missing)
}

func fieldPath(parent, name string) string {
	if parent == "" {
		return name
	}
	return parent + "." + name
}

func eachPath(parent string) string { return parent + indexStep }

// sortedSet sorts and deduplicates in place.
func sortedSet(list []string) []string {
	slices.Sort(list)
	return slices.Compact(list)
}
