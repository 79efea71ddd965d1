package crd

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Loss is a real CRD field that a server cannot hold.
type Loss struct {
	Field  string
	Paths  []string // where it was used, like "v1 spec.size"; a bare version is the object's root
	Since  string   // the release from which it works, like "1.31"
	Effect string
}

// Fit returns a v1 CRD without the fields that Kubernetes 1.minor lacks or
// drops by default, or obj itself if it has none. An empty or false field is
// removed, since server-side apply refuses it all the same, but is no loss.
// A minor of 0 means the newest.
func Fit(obj *unstructured.Unstructured, minor int) (fitted *unstructured.Unstructured, lost []Loss) {
	server := release(minor)
	if !server.has(observedGenerationSince) {
		obj = withoutObservedGeneration(obj)
	}
	lacking := func(obj *unstructured.Unstructured) []use {
		return slices.DeleteFunc(usesOf(obj), func(u use) bool { return !server.lacks(u.field) })
	}
	if len(lacking(obj)) == 0 {
		return obj, nil
	}
	fitted = obj.DeepCopy()
	removed := lacking(fitted)
	for _, s := range sitesOf(fitted) {
		setList(s.schema, rulesKey, slices.DeleteFunc(s.rules(), func(r any) bool {
			fields, _ := r.(map[string]any)
			return server.lacks(optionalKey) && fields[optionalKey] == true
		}))
	}
	for _, u := range removed {
		delete(u.holder, u.field)
	}
	return fitted, losses(removed)
}

// Dropped lists the fields of sent that the server's reply lacks. A server
// drops a field without a word when its feature gate is off.
func Dropped(sent, got *unstructured.Unstructured) []Loss {
	kept := map[[2]string]bool{}
	for _, u := range usesOf(got) {
		if !u.empty {
			kept[[2]string{u.field, u.label}] = true
		}
	}
	return losses(slices.DeleteFunc(usesOf(sent), func(u use) bool { return kept[[2]string{u.field, u.label}] }))
}

// use is one appearance of a feature.
type use struct {
	field, label string
	holder       map[string]any
	empty        bool
}

func usesOf(obj *unstructured.Unstructured) (uses []use) {
	for _, v := range versionsOf(obj) {
		uses = append(uses, selectableUses(v)...)
	}
	for _, s := range sitesOf(obj) {
		uses = append(uses, use{rulesKey, s.label(), s.schema, isEmpty(s.schema[rulesKey])})
		for _, r := range s.rules() {
			fields, _ := r.(map[string]any)
			for name, value := range fields {
				if _, ok := features[name]; ok {
					uses = append(uses, use{name, s.label(), fields, isEmpty(value)})
				}
			}
		}
	}
	return uses
}

func selectableUses(version map[string]any) (uses []use) {
	value, ok := version[selectableKey]
	list, _ := value.([]any)
	if ok && len(list) == 0 {
		return []use{{field: selectableKey, holder: version, empty: true}}
	}
	for _, entry := range list {
		fields, _ := entry.(map[string]any)
		label := model.Text(version, "name") + " " + strings.TrimPrefix(model.Text(fields, "jsonPath"), ".")
		uses = append(uses, use{field: selectableKey, label: label, holder: version})
	}
	return uses
}

// losses groups by field. Where the rules themselves go, their parts go unsaid.
func losses(uses []use) (lost []Loss) {
	paths := map[string][]string{}
	ruleless := map[string]bool{}
	for _, u := range uses {
		ruleless[u.label] = ruleless[u.label] || u.field == rulesKey
	}
	for _, u := range uses {
		if partOfRule := u.field != rulesKey && u.field != selectableKey; !u.empty && (!partOfRule || !ruleless[u.label]) {
			paths[u.field] = append(paths[u.field], u.label)
		}
	}
	for _, field := range slices.Sorted(maps.Keys(paths)) {
		lost = append(lost, features[field].loss(field, paths[field]))
	}
	return lost
}

// withoutObservedGeneration serves a CRD that was exported from a newer
// cluster. Nothing is lost, since a server ignores the status it is sent.
func withoutObservedGeneration(obj *unstructured.Unstructured) *unstructured.Unstructured {
	const key = "observedGeneration"
	holders := func(obj *unstructured.Unstructured) []map[string]any {
		parts := append(model.Maps(obj.Object, "status", "conditions"), model.Table(obj.Object, "status"))
		return slices.DeleteFunc(parts, func(fields map[string]any) bool { return fields[key] == nil })
	}
	if len(holders(obj)) == 0 {
		return obj
	}
	obj = obj.DeepCopy()
	for _, fields := range holders(obj) {
		delete(fields, key)
	}
	return obj
}

// release is the minor version of a Kubernetes 1.x server. Zero is the newest.
type release int

func (r release) has(since int) bool { return r <= 0 || int(r) >= since }

// runs reports whether the server keeps and runs the rule.
func (r release) runs(x rule) bool {
	return r.has(rulesSince) && (r.has(ratchetingSince) || !ptr.Deref(x.OptionalOldSelf, false))
}

// The releases from which these are on by default.
const (
	rulesSince              = 25
	ratchetingSince         = 30
	numberFormatsSince      = 36
	observedGenerationSince = 36
)

const (
	rulesKey      = "x-kubernetes-validations"
	selectableKey = "selectableFields"
	optionalKey   = "optionalOldSelf"
	expressionKey = "messageExpression"
)

// feature is a CRD field that some supported servers lack or drop.
type feature struct {
	since  int
	effect string
}

func (f feature) loss(field string, paths []string) Loss {
	return Loss{Field: field, Paths: sortedSet(paths), Since: "1." + strconv.Itoa(f.since), Effect: f.effect}
}

var features = map[string]feature{
	rulesKey:      {rulesSince, "these CEL rules are not enforced"},
	expressionKey: {27, "a broken rule gives its fixed message instead"},
	"reason":      {28, "a broken rule is reported as FieldValueInvalid"},
	"fieldPath":   {28, "a broken rule is reported at the field that carries it"},
	optionalKey:   {ratchetingSince, "the rules that rely on it are not enforced"},
	selectableKey: {31, "objects cannot be listed by these fields"},
}

func (r release) lacks(field string) bool {
	f, ok := features[field]
	return ok && !r.has(f.since)
}
