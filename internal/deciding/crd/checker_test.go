package crd

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

func texts(problems []Problem) string {
	var lines []string
	for _, p := range problems {
		lines = append(lines, p.Path+": "+p.Message)
	}
	return strings.Join(lines, "; ")
}

func effectOn(t *testing.T, checker *Checker, spec string) Effect {
	t.Helper()
	obj := &unstructured.Unstructured{Object: widget(fields(t, "spec: "+spec)["spec"])}
	return checker.Object(untouched(t, obj).Object)
}

func TestCheckerPruned(t *testing.T) {
	const size = "size: {type: integer}"
	each := func(s string) string { return "{type: array, items: " + s + "}" }
	for _, c := range []struct {
		name, old, next, spec string
		want                  []string
	}{
		{"unused", object(size), object(""), "{}", nil},
		{"zero", object(size), object(""), "{size: 0}", list("spec.size")},
		{"topmost", object("a: " + object(size)), object(""), "{a: {size: 1}}", list("spec.a")},
		{"empty object", object("a: " + object("")), object(""), "{a: {}}", list("spec.a")},
		{"list", each(object(size)), each(object("")), "[{size: 1}, {}, {size: 2}]", list("spec[*].size")},
		{"preserved before", object("", keepsUnknown), object(size), "{size: 1, b: 2, a: 3}", list("spec.a", "spec.b")},
		{"never stored", object(""), object(""), "{size: 1}", nil},
		{"null", object("size: {type: integer, nullable: true}"), object(""), "{size: null}", nil},
		{"default", object("size: {type: integer, default: 3}"), object(""), "{size: 3}", nil},
		{"not the default", object("size: {type: integer, default: 3}"), object(""), "{size: 4}", list("spec.size")},
		{"nested defaults", object("a: " + object("size: {type: integer, default: 3}", "default: {}")), object(""), "{a: {size: 3}}", nil},
		{"embedded metadata", object("", keepsUnknown), object("", keepsUnknown, "x-kubernetes-embedded-resource: true"),
			"{metadata: {name: a, labels: {}, colour: red}}", list("spec.metadata.colour")},
	} {
		equal(t, c.name, effectOn(t, checkerOf(t, widgets(t, c.old), widgets(t, c.next), 34), c.spec).Pruned, c.want)
	}
}

// Every value here is "secret", which no message may quote.
func TestCheckerInvalid(t *testing.T) {
	text := func(more string) string { return object("a: {type: string, " + more + "}") }
	items := func(item, more string) string {
		return "{type: array, items: {type: string, " + item + "}, " + more + "}"
	}
	keyed := func(value string) string {
		return "{type: object, additionalProperties: {type: string, " + value + "}}"
	}
	const a = "{a: secret}"
	for _, c := range []struct{ name, old, next, spec, want string }{
		{"type", text(""), object("a: {type: integer}"), a, "spec.a: must be of type integer"},
		{"format", text(""), text("format: date-time"), a, "spec.a: must be of type date-time"},
		{"enum", text(""), text("enum: [x]"), a, `spec.a: supported values: "x"`},
		{"pattern", text(""), text("pattern: '^x'"), a, "spec.a: should match '^x'"},
		{"too short", text(""), text("minLength: 9"), a, "spec.a: should be at least 9 chars long"},
		{"too long", text(""), text("maxLength: 2"), a, "spec.a: may not be more than 2 bytes"},
		{"required", text(""), object("a: {type: string}", "required: [a]"), "{}", "spec.a: is required"},
		{"required with a default", text(""), object("a: {type: string, default: x}", "required: [a]"), "{}", ""},
		{"not", text(""), text("not: {minLength: 1}"), a, "spec.a: must not validate the schema (not)"},
		{"list", items("", ""), items("pattern: x", ""), "[secret, secret]", "spec[*]: should match 'x'"},
		{"set", items("", ""), items("", "x-kubernetes-list-type: set"), "[secret, secret]", "spec[*]: duplicates an earlier item"},
		{"rule", text(""), text(rules("{rule: size(self) < 2}")), a, "spec.a: failed rule: size(self) < 2"},
		{"rule in a map", keyed(""), keyed(rules("{rule: 'false', message: m}")), a, "spec.a: m"},
		{"rule with a path", text(""), object("a: {type: string}", rules("{rule: 'false', message: m, fieldPath: .a}")), a, "spec.a: m"},
		{"messageExpression", text(""), text(rules("{rule: 'false', messageExpression: self}")), a, "spec.a: failed rule: false"},
		{"rule that errs", text(""), text(rules("{rule: int(self) > 0}")), a, "spec.a: rule cannot be evaluated: int(self) > 0"},
		{"transition rule", text(""), text(rules("{rule: self != oldSelf}")), a, ""},
		{"optional transition rule", text(""), text(rules("{rule: oldSelf.hasValue(), optionalOldSelf: true}")), a, ""},
		{"too long already", text("maxLength: 3"), text("maxLength: 2"), a, ""},
		{"rule broken already", text(rules("{rule: 'false', message: m}")), text(rules("{rule: 'false', message: o}")), a, ""},
		{"new fault behind an old one", text("maxLength: 2"), text("maxLength: 2, " + rules("{rule: 'false', message: m}")), a, "spec.a: m"},
		{"another item", items("maxLength: 6", ""), items("maxLength: 5", ""), "[secret, secrets]", "spec[*]: may not be more than 5 bytes"},
		{"embedded", object("", keepsUnknown), object("", keepsUnknown, "x-kubernetes-embedded-resource: true"), "{apiVersion: a/b/secret}",
			"spec.apiVersion: is not valid in an embedded resource; spec.kind: is required in an embedded resource"},
	} {
		equal(t, c.name, texts(effectOn(t, checkerOf(t, widgets(t, c.old), widgets(t, c.next), 34), c.spec).Invalid), c.want)
	}
}

func TestCheckerRefused(t *testing.T) {
	for _, c := range []struct {
		name, schema, spec string
		refusedOn          []int
	}{
		{"old fault", "{type: string, maxLength: 1}", "abc", []int{24, 29}},
		{"rule", "{type: string, " + rules("{rule: 'false'}") + "}", "abc", []int{29}},
		{"transition rule", "{type: integer, " + rules("{rule: self > oldSelf}") + "}", "1", []int{29, 30, 0}},
		{"immutable", "{type: integer, " + rules("{rule: self == oldSelf}") + "}", "1", nil},
		{"duplicates", "{type: array, items: {type: string}, x-kubernetes-list-type: set}", "[a, a]", nil},
	} {
		d := widgets(t, c.schema)
		var refusedOn []int
		for _, minor := range []int{24, 29, 30, 0} {
			v := effectOn(t, checkerOf(t, d, d, minor), c.spec)
			equal(t, c.name+", invalid", v.Invalid, nil)
			if len(v.Refused) > 0 {
				refusedOn = append(refusedOn, minor)
			}
		}
		equal(t, c.name, refusedOn, c.refusedOn)
	}
}

func TestCheckerNumberFormats(t *testing.T) {
	old := widgets(t, "{type: integer}")
	next := widgets(t, "{type: integer, format: int32}")
	for minor, want := range map[int]string{34: "", 37: "spec: must be of type integer with format int32"} {
		equal(t, fmt.Sprint(minor), texts(effectOn(t, checkerOf(t, old, next, minor), "3000000000").Invalid), want)
	}
}

func TestCheckerScale(t *testing.T) {
	spec := object("size: {type: integer}")
	next := define(t, versions(stored("v1", spec, "subresources: {scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size}}")))
	checker := checkerOf(t, widgets(t, spec), next, 34)
	equal(t, "in range", effectOn(t, checker, "{size: 1}"), Effect{})
	want := []Problem{{"spec.size", "must be a count of replicas for the scale subresource"}}
	equal(t, "negative", effectOn(t, checker, "{size: -1}"), Effect{Invalid: want, Refused: want})
}

func TestCheckerFromUnprunedToAnotherVersion(t *testing.T) {
	old := define(t, "preserveUnknownFields: true, versions: [{name: v1, served: true, storage: true}]")
	next := define(t, versions(stored("v2", object("size: {type: integer}"))))
	equal(t, "effect", effectOn(t, checkerOf(t, old, next, 34), "{size: 1, colour: red}"), Effect{Pruned: list("spec.colour")})
	if _, err := NewChecker(old, next, "v1", "v1", 34); err == nil {
		t.Error("a version that next lacks was accepted")
	}
}

func TestCheckerCreate(t *testing.T) {
	spec := object("size: {type: integer, " + rules("{rule: 'oldSelf.hasValue() || self > 1', optionalOldSelf: true, message: m}, {rule: self != oldSelf}") + "}")
	obj := widget(fields(t, "{size: 1, colour: red}"))
	obj["status"] = fields(t, "ready: true")
	obj["metadata"] = fields(t, "{name: w, annotations: {}, lables: {a: b}}")
	invalid := []Problem{{"spec.size", "m"}}

	withStatus := checkerOf(t, nil, define(t, versions(stored("v1", spec, "subresources: {status: {}}"))), 34)
	equal(t, "status subresource", withStatus.Object(obj), Effect{list("metadata.lables", "spec.colour"), invalid, invalid})
	equal(t, "none, on 1.29", checkerOf(t, nil, widgets(t, spec), 29).Object(obj), Effect{Pruned: list("metadata.lables", "spec.colour", "status")})
}

func TestCheckerConcurrently(t *testing.T) {
	limit := func(n int) *Definition {
		return widgets(t, "{type: integer, "+rules(fmt.Sprintf("{rule: self < %d}", n))+"}")
	}
	checker := checkerOf(t, limit(100), limit(32), 34)
	var wg sync.WaitGroup
	for n := range int64(64) {
		wg.Go(func() { equal(t, fmt.Sprint(n), len(checker.Object(widget(n)).Invalid) > 0, n >= 32) })
	}
	wg.Wait()
}

func TestSanitize(t *testing.T) {
	d := widgets(t, object("a: {type: string}, b: {type: string, nullable: true}, c: {type: string, default: x}, free: "+object("", keepsUnknown)))
	obj := &unstructured.Unstructured{Object: widget(fields(t, "{a: null, b: null, colour: red, free: {any: null}}"))}
	model.Table(obj.Object, "metadata")["creationTimestamp"] = nil
	equal(t, "sanitized", checkerOf(t, nil, d, 0).Sanitize(untouched(t, obj)).Object, widget(fields(t, "{b: null, free: {any: null}}")))
}
