package crd

import (
	"reflect"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// summary marks a change that can hurt with ! and one that removes with -.
func summary(changes []Change) (lines []string) {
	for _, c := range changes {
		line := oneLine(c.Version + " " + c.Path + " " + c.Detail)
		if c.Removes {
			line += " -"
		}
		if c.CanHurt {
			line += " !"
		}
		lines = append(lines, line)
	}
	return lines
}

func TestCompareSchemas(t *testing.T) {
	const text, size = "{type: string}", "size: {type: integer}"
	texts := func(more string) string { return "{type: array, items: {type: string}, " + more + "}" }
	positive := rules("{rule: '!has(self.size) || self.size > 0'}")
	for _, c := range []struct{ name, old, next, want string }{
		{"same", object(size), object(size), ""},
		{"descriptions", object("a: {type: string, description: x}"), object("a: "+text, "description: z"), "descriptions edited"},
		{"subtree added", object(""), object("a: " + object(size)), "spec.a added"},
		{"subtree removed", object("a: "+object(size), "required: [a]"), object(""), "spec.a removed - !"},
		{"added as required", object(""), object(size, "required: [size]"), "spec.size added as required !"},
		{"now required", object(size), object(size, "required: [size]"), "spec.size now required !"},
		{"required with a default", object(""), object("size: {type: integer, default: 1}", "required: [size]"), "spec.size added as required"},
		{"no longer required", object(size, "required: [size]"), object(size), "spec.size no longer required"},
		{"added where anything was kept", object("", keepsUnknown), object(size, keepsUnknown), "spec.size added !"},
		{"removed but kept", object(size, keepsUnknown), object("", keepsUnknown), "spec.size no longer described"},
		{"pruning starts", object("", keepsUnknown), object(""), "spec no longer keeps unknown fields !"},
		{"pruning stops", object(""), object("", keepsUnknown), "spec now keeps unknown fields"},
		{"type", text, "{type: integer, minimum: 1}", "spec type string → integer !"},
		{"wider type", "{type: integer}", "{type: number}", "spec type integer → number"},
		{"in a list", "{type: array, items: " + object(size) + "}", "{type: array, items: " + object("") + "}", "spec[*].size removed - !"},
		{"in a map", "{type: object, additionalProperties: " + object(size) + "}", "{type: object, additionalProperties: " + object("") + "}", "spec[*].size removed - !"},
		{"map to fields", "{type: object, additionalProperties: {type: integer}}", object(size), "spec.size added; spec[*] removed - !"},
		{"enum", "{type: string, enum: [a, b]}", "{type: string, enum: [c, b]}", `spec enum gains "c"; spec enum loses "a" !`},
		{"enum added", text, "{type: string, enum: [a]}", "spec enum added !"},
		{"bounds", "{type: integer, minimum: 1, maximum: 2000000}", "{type: integer, minimum: 0, maximum: 5}", "spec maximum 2000000 → 5 !; spec minimum 1 → 0"},
		{"minLength 0", text, "{type: string, minLength: 0}", "spec minLength none → 0"},
		{"pattern", "{type: string, pattern: a}", "{type: string, format: date}", "spec format none → date !; spec pattern removed"},
		{"nullable", "{type: string, nullable: true}", text, "spec no longer nullable !"},
		{"atomic spelled out", texts(""), texts("x-kubernetes-list-type: atomic"), "spec list type none → atomic"},
		{"set", texts(""), texts("x-kubernetes-list-type: set"), "spec list type none → set !"},
		{"oneOf", object(size), object(size, "oneOf: [{required: [size]}]"), "spec oneOf added !"},
		{"rule", object(size), object(size, rules("{rule: has(self.size)}")), "spec rule added: has(self.size) !"},
		{"transition rule", text, "{type: string, " + rules("{rule: self == oldSelf}") + "}", "spec rule added: self == oldSelf"},
		{"oldSelf in a string", text, "{type: string, " + rules(`{rule: "self != 'oldSelf'"}`) + "}", "spec rule added: self != 'oldSelf' !"},
		{"rule message", object(size, rules("{rule: has(self.size)}")), object(size, rules("{rule: has(self.size), message: m}")), "spec rule reworded: has(self.size)"},
		{"default", object(size), object("size: {type: integer, default: 0}"), "spec.size default added"},
		{"default under a rule", object(size, positive), object("size: {type: integer, default: 0}", positive), "spec.size default added !"},
		{"default under a count", object("", "maxProperties: 0"), object("size: {type: integer, default: 0}", "maxProperties: 0"), "spec.size added !"},
		{"default in a map", "{type: object, additionalProperties: " + object(size) + "}",
			"{type: object, additionalProperties: " + object("size: {type: integer, default: x}") + "}", "spec[*].size default added !"},
		{"default of items", texts(""), "{type: array, items: {type: string, default: x}}", "spec[*] default added"},
		{"not understood", object(""), object("", "dependencies: {a: [b]}"), "spec schema changed !"},
	} {
		got := strings.Join(summary(Compare(widgets(t, c.old), widgets(t, c.next))), "; ")
		equal(t, c.name, strings.ReplaceAll(got, "v1 ", ""), c.want)
	}
}

func TestCompareSpecs(t *testing.T) {
	small := object("")
	big := object("size: {type: integer}")
	v1 := versions(stored("v1", big))
	const scale = "subresources: {status: {}, scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size}}"
	for _, c := range []struct {
		name, old, next string
		want            []string
	}{
		{"version added", v1, versions(stored("v1", big), served("v2", small)), list("v2 added")},
		{"version replaced", v1, versions(stored("v2", big)), list("storage v1 → v2", "v1 removed -", "v2 added")},
		{"storage moves to fewer fields", v1, versions(served("v1", big), stored("v2", small)),
			list("storage v1 → v2 !", "v2 added", "v2 spec.size removed, compared with v1 - !")},
		{"unserved", versions(served("v1", big), stored("v2", big)), versions(stored("v2", big), entry("v1", big)),
			list("versions reordered", "v1 no longer served -")},
		{"identity", v1, v1 + ", scope: Cluster, names: {kind: Widget, plural: widgets, shortNames: [w]}",
			list("scope Namespaced → Cluster !", "short names none → w")},
		{"needless webhook dropped", v1 + ", " + webhook, v1, list("conversion Webhook → None")},
		{"needed webhook dropped", versions(served("v1", big), stored("v2", small)) + ", " + webhook, versions(served("v1", big), stored("v2", small)),
			list("conversion Webhook → None !")},
		{"subresources", v1, versions(stored("v1", big, scale)), list("v1 scale subresource added !", "v1 status subresource added")},
		{"presentation", v1, versions(stored("v1", big, "deprecated: true", "additionalPrinterColumns: [{name: a}]", "selectableFields: [{jsonPath: .spec.size}]")),
			list("v1 now deprecated", "v1 printer columns changed", "v1 selectable fields changed")},
		{"pruning switched on", v1 + ", preserveUnknownFields: true", v1, list("preserveUnknownFields true → false !")},
		{"metadata described", "versions: [{name: v1, storage: true, schema: {openAPIV3Schema: {type: object}}}]",
			"versions: [{name: v1, storage: true, schema: {openAPIV3Schema: " + object("kind: {type: string}, metadata: {type: object}") + "}}]",
			list("v1 kind added", "v1 metadata added")},
	} {
		equal(t, c.name, summary(Compare(define(t, c.old), define(t, c.next))), c.want)
	}
}

// A keyword that a later Kubernetes adds must not be overlooked.
func TestEveryKeywordIsCompared(t *testing.T) {
	for keyword := range reflect.TypeFor[props]().Fields() {
		var next props
		switch value := reflect.ValueOf(&next).Elem().FieldByIndex(keyword.Index); value.Interface().(type) {
		case bool:
			value.SetBool(true)
		case *bool:
			value.Set(reflect.ValueOf(new(true)))
		case *apiextensionsv1.JSONSchemaPropsOrArray:
			next.Items = &apiextensionsv1.JSONSchemaPropsOrArray{Schema: &props{Type: "string"}}
		default:
			switch kind := keyword.Type; kind.Kind() {
			case reflect.String:
				value.SetString("x")
			case reflect.Pointer:
				value.Set(reflect.New(kind.Elem()))
			case reflect.Slice:
				value.Set(reflect.MakeSlice(kind, 1, 1))
			case reflect.Map:
				value.Set(reflect.MakeMap(kind))
				value.SetMapIndex(reflect.ValueOf("x"), reflect.Zero(kind.Elem()))
			}
		}
		// A default is compared by the node above.
		in := func(s props) node { return node{props: &props{Type: "object", Properties: map[string]props{"a": s}}} }
		if len(compareSchemas("v1", in(props{}), in(next), false)) == 0 {
			t.Errorf("a change of %s is overlooked", keyword.Name)
		}
	}
}
