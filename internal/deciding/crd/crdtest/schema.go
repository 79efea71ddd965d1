package crdtest

import (
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
)

const (
	preserveKey    = "x-kubernetes-preserve-unknown-fields"
	intOrStringKey = "x-kubernetes-int-or-string"
	listTypeKey    = "x-kubernetes-list-type"
	listKeysKey    = "x-kubernetes-list-map-keys"
	rulesKey       = "x-kubernetes-validations"
)

var names = []string{"a", "b", "c"}

// Schema draws the schema of an object, valid in a v1 CRD.
func (d Dice) Schema() Map {
	s := d.object(2)
	for range d(8) {
		s = d.Change(s)
	}
	return s
}

// Change returns a copy of s with one edit, still valid in a v1 CRD. It gives
// up on the edit after a few tries.
func (d Dice) Change(s Map) Map {
	for range 10 {
		next := runtime.DeepCopyJSON(s)
		d.edit(pick(d, Nodes(next)...))
		if next["type"] == "object" && next["default"] == nil && !reflect.DeepEqual(s, next) &&
			!slices.ContainsFunc(Nodes(next), hasStrayChildren) && Validate(Definition("Widget", "v1", Map{"spec": next})) == nil {
			return next
		}
	}
	return s
}

// hasStrayChildren reports a schema that describes parts which its type does
// not have. That is legal, but can crash the server's CEL code.
func hasStrayChildren(s Map) bool {
	return s["items"] != nil && s["type"] != "array" ||
		(s["properties"] != nil || s["additionalProperties"] != nil) && s["type"] != "object"
}

// Nodes lists a schema and all those below it, in a fixed order.
func Nodes(s Map) []Map {
	nodes := []Map{s}
	properties := child(s, "properties")
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		nodes = append(nodes, Nodes(child(properties, name))...)
	}
	for _, key := range []string{"items", "additionalProperties"} {
		if below := child(s, key); below != nil {
			nodes = append(nodes, Nodes(below)...)
		}
	}
	return nodes
}

// Relax returns a copy of s that prunes and defaults alike but checks only types.
func Relax(s Map) Map {
	s = runtime.DeepCopyJSON(s)
	kept := []string{"type", "properties", "items", "additionalProperties", "default", "nullable", preserveKey, intOrStringKey}
	for _, node := range Nodes(s) {
		maps.DeleteFunc(node, func(key string, _ any) bool { return !slices.Contains(kept, key) })
	}
	return s
}

func child(s Map, key string) Map {
	m, _ := s[key].(Map)
	return m
}

func (d Dice) object(depth int) Map {
	properties := Map{}
	for _, name := range names[:1+d(len(names))] {
		properties[name] = d.node(depth)
	}
	return Map{"type": "object", "properties": properties}
}

func (d Dice) node(depth int) Map {
	if depth == 0 || d(2) == 0 {
		return d.leaf()
	}
	switch d(4) {
	case 0, 1:
		return d.object(depth - 1)
	case 2:
		return Map{"type": "array", "items": pick(d, d.node, d.object)(depth - 1)}
	}
	return Map{"type": "object", "additionalProperties": d.node(depth - 1)}
}

func (d Dice) leaf() Map {
	return pick(d,
		Map{"type": "string"}, Map{"type": "integer"}, Map{"type": "string"}, Map{"type": "integer"},
		Map{"type": "number"}, Map{"type": "boolean"}, Map{intOrStringKey: true},
		Map{preserveKey: true}, Map{"type": "object", preserveKey: true},
	)
}

func (d Dice) edit(s Map) {
	properties := child(s, "properties")
	switch roll := d(12); {
	case roll < 2 && properties != nil:
		delete(properties, pick(d, names...))
	case roll < 4 && properties != nil:
		added := d.node(1)
		d.toggle(added)
		properties[pick(d, names...)] = added
	case roll == 4:
		clear(s)
		maps.Copy(s, d.node(1))
	case roll == 5:
		delete(s, "type")
		delete(s, intOrStringKey)
		maps.Copy(s, d.leaf())
	default:
		d.toggle(s)
	}
}

// toggle sets some keywords, or now and then removes them.
func (d Dice) toggle(s Map) {
	kind, _ := s["type"].(string)
	change := runtime.DeepCopyJSON(pick(d, slices.Concat(keywords[kind], keywords["all"])...))
	maps.Copy(s, change)
	if present := slices.Sorted(maps.Keys(s)); d(3) == 0 {
		delete(s, pick(d, present...))
	}
	if items := child(s, "items"); change[listKeysKey] != nil && items != nil {
		items["required"] = []any{"a"}
	}
}

func rule(text string) Map { return Map{rulesKey: []any{Map{"rule": text}}} }

func has(name string) Map { return Map{"required": []any{name}} }

var keywords = map[string][]Map{
	"all": {{"nullable": true}, {"description": "text"}, rule("self == oldSelf")},
	"string": {
		{"maxLength": int64(1)}, {"maxLength": int64(2)}, {"minLength": int64(1)}, {"minLength": int64(2)},
		{"pattern": "^x"}, {"pattern": "y$"}, {"format": "date"}, {"default": "x"}, {"default": "xy"},
		{"enum": []any{"x", "y"}}, {"enum": []any{"x", "y", "xy"}}, {"not": Map{"enum": []any{"y"}}},
		rule("self != 'x'"), rule("self != oldSelf"),
		{rulesKey: []any{Map{"rule": "self != 'y'", "messageExpression": "'no'", "reason": "FieldValueForbidden"}}},
	},
	"integer": {
		{"maximum": int64(1)}, {"maximum": int64(2)}, {"minimum": int64(0)}, {"minimum": int64(1)},
		{"maximum": int64(2), "exclusiveMaximum": true}, {"multipleOf": int64(2)}, {"format": "int32"}, {"format": "int64"},
		{"default": int64(0)}, {"default": int64(2)}, {"enum": []any{int64(0), int64(1)}},
		rule("self > 0"), rule("2 / self > 0"),
		{rulesKey: []any{Map{"rule": "!oldSelf.hasValue() || oldSelf.value() != 1", "optionalOldSelf": true}}},
	},
	"number":  {{"maximum": 1.5}, {"minimum": 0.5}, {"minimum": 0.5, "exclusiveMinimum": true}, {"default": 0.5}},
	"boolean": {{"default": true}, {"default": false}, rule("self")},
	"array": {
		{"maxItems": int64(1)}, {"maxItems": int64(2)}, {"minItems": int64(1)}, {"default": []any{}}, {preserveKey: true},
		{listTypeKey: "set"}, {listTypeKey: "atomic"}, {listTypeKey: "map", listKeysKey: []any{"a"}},
		rule("size(self) != 1"),
	},
	"object": {
		has("a"), has("b"), {"required": []any{"a", "c"}}, {preserveKey: true}, {"default": Map{}},
		{"maxProperties": int64(1)}, {"minProperties": int64(2)}, {"x-kubernetes-map-type": "atomic"},
		{"oneOf": []any{has("a"), has("b")}}, {"anyOf": []any{has("a"), has("b")}}, {"not": has("c")},
		rule("has(self.a)"), rule("!has(self.a) || !has(self.b)"), rule("!has(self.b) || self.b != 2"), rule("self.a != 'x'"),
	},
}
