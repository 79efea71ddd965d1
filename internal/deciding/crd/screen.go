package crd

import (
	"reflect"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
)

// screen passes the objects that a change within one version leaves as they
// are, at a fraction of the cost of checking them. It looks only at the parts of
// an object whose schema differs: where those neither change nor have a fault,
// the rest of the schema meets the same values with the same constraints.
type screen struct {
	reach     *reach // nil if the schemas are alike
	old, next *validator
}

// reach is the part of a schema that a change touches.
type reach struct {
	// whole says that the node itself differs. Otherwise only nodes below it do.
	whole  bool
	fields map[string]*reach
	items  *reach
	// old and next are the node without what lies outside the reach. Either is
	// nil for a field that only the other schema has.
	old, next *props
}

// newScreen returns nil where only a full check will do.
func newScreen(old, next *Definition, version string, server release) *screen {
	was := findVersion(old, version)
	is := findVersion(next, version)
	if old.Spec.PreserveUnknownFields || next.Spec.PreserveUnknownFields || !reflect.DeepEqual(subresourcesOf(was).Scale, subresourcesOf(is).Scale) {
		return nil
	}
	s := &screen{reach: reachOf(schemaOf(was), schemaOf(is))}
	if s.reach == nil {
		return s
	}
	if s.reach.whole || s.reach.fields["metadata"] != nil {
		return nil
	}
	narrow := func(schema *props) *validator {
		d := &Definition{}
		d.Spec.Versions = []apiVersion{{Name: version, Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: schema}}}
		v, _ := newValidator(d, version, server) // a part of a schema that has been read; nil would only cost time
		return v
	}
	s.old = narrow(s.reach.old)
	s.next = narrow(s.reach.next)
	if s.old == nil || s.next == nil {
		return nil
	}
	return s
}

// reachOf returns nil for nodes that mean the same.
func reachOf(old, next *props) *reach {
	if old == nil && next == nil {
		return nil
	}
	whole := &reach{whole: true, old: old, next: next}
	if old == nil || next == nil || !reflect.DeepEqual(ownKeywords(old), ownKeywords(next)) {
		return whole
	}
	r := &reach{fields: map[string]*reach{}, old: bare(old), next: bare(next)}
	// A default can fill a field that an object lacks, so it concerns the node above.
	defaults := func(below *reach) bool {
		return below.old != nil && below.old.Default != nil || below.next != nil && below.next.Default != nil
	}
	for name := range sets.KeySet(old.Properties).Union(sets.KeySet(next.Properties)) {
		below := reachOf(propertyOf(old, name), propertyOf(next, name))
		if below == nil {
			continue
		}
		if defaults(below) {
			return whole
		}
		r.fields[name] = below
		for node, child := range map[*props]*props{r.old: below.old, r.next: below.next} {
			if child != nil {
				node.Properties[name] = *child
			}
		}
	}
	r.items = reachOf(itemsOf(old), itemsOf(next))
	if r.items != nil {
		if r.items.old == nil || r.items.next == nil || defaults(r.items) {
			return whole
		}
		r.old.Items = &apiextensionsv1.JSONSchemaPropsOrArray{Schema: r.items.old}
		r.next.Items = &apiextensionsv1.JSONSchemaPropsOrArray{Schema: r.items.next}
	}
	switch {
	case reachOf(valuesOf(old), valuesOf(next)) != nil:
		return whole
	case len(r.fields) == 0 && r.items == nil:
		return nil
	case len(old.XValidations) > 0, old.XEmbeddedResource, old.AdditionalProperties != nil, old.XPreserveUnknownFields != nil:
		// A rule depends on the types below it, and the others decide what becomes of a field that one schema lacks.
		return whole
	}
	return r
}

// ownKeywords returns a node without its documentation and the nodes below it.
func ownKeywords(node *props) props {
	own := *node
	clearDocs(&own)
	own.Properties = nil
	if itemsOf(node) != nil {
		own.Items = nil
	}
	if valuesOf(node) != nil {
		own.AdditionalProperties = nil
	}
	return own
}

// bare returns a node with only what decides the fate of its value.
func bare(node *props) *props {
	return &props{Type: node.Type, Nullable: node.Nullable, Default: node.Default, Properties: map[string]props{}}
}

func propertyOf(node *props, name string) *props {
	if child, found := node.Properties[name]; found {
		return &child
	}
	return nil
}

func itemsOf(node *props) *props {
	return ptr.Deref(node.Items, apiextensionsv1.JSONSchemaPropsOrArray{}).Schema
}

func valuesOf(node *props) *props {
	return ptr.Deref(node.AdditionalProperties, apiextensionsv1.JSONSchemaPropsOrBool{}).Schema
}

// cut copies what a value has within the reach, and reports whether that is anything.
func (r *reach) cut(value any) (part any, touched bool) {
	switch value := value.(type) {
	case map[string]any:
		if !r.whole && r.items == nil {
			fields := map[string]any{}
			for name, below := range r.fields {
				if child, found := value[name]; found {
					if part, touched := below.cut(child); touched {
						fields[name] = part
					}
				}
			}
			return fields, len(fields) > 0
		}
	case []any:
		if r.items != nil {
			var items []any
			for _, item := range value {
				if part, touched := r.items.cut(item); touched {
					items = append(items, part)
				}
			}
			return items, len(items) > 0
		}
	}
	return runtime.DeepCopyJSONValue(value), true
}

// passes is true only of an object that loses nothing and gets no new fault.
func (s *screen) passes(obj map[string]any) bool {
	if s.reach == nil {
		return true
	}
	part, touched := s.reach.cut(obj)
	before, _ := part.(map[string]any)
	if !touched {
		return true
	}
	s.old.pruneStored(before)
	s.old.applyDefaults(before)
	after := copyMap(before)
	s.next.pruneStored(after)
	s.next.applyDefaults(after)
	return reflect.DeepEqual(before, after) && len(s.next.faults(after)) == 0
}
