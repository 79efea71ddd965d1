package crd

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// withRules has properties named like the fields that Fit removes.
func withRules(t *testing.T, ruleList string, more ...string) *unstructured.Unstructured {
	t.Helper()
	item := "{type: string}"
	if ruleList != "" {
		item = "{type: string, " + rules(ruleList) + "}"
	}
	spec := object("tags: {type: array, items: " + item + "}, reason: {type: string}, selectableFields: {type: string}, " + rulesKey + ": {type: string}")
	return untouched(t, manifest(t, versions(stored("v1", spec, more...))))
}

func lossTexts(lost []Loss) (lines []string) {
	for _, l := range lost {
		lines = append(lines, l.Field+" "+l.Since+" "+strings.Join(l.Paths, ","))
	}
	return lines
}

func TestFit(t *testing.T) {
	const (
		worded     = "{rule: a, messageExpression: b, reason: FieldValueForbidden, fieldPath: .c}"
		optional   = ", {rule: d, optionalOldSelf: true}"
		at         = " v1 spec.tags[*]"
		selectable = "selectableFields 1.31 v1 spec.reason"
	)
	obj := withRules(t, worded+optional, "selectableFields: [{jsonPath: .spec.reason}]")
	for _, c := range []struct {
		minor int
		rules string
		lost  []string
	}{
		{30, worded + optional, list(selectable)},
		{29, worded, list("optionalOldSelf 1.30"+at, selectable)},
		{27, "{rule: a, messageExpression: b}", list("fieldPath 1.28"+at, "optionalOldSelf 1.30"+at, "reason 1.28"+at, selectable)},
		{25, "{rule: a}", list("fieldPath 1.28"+at, "messageExpression 1.27"+at, "optionalOldSelf 1.30"+at, "reason 1.28"+at, selectable)},
		{24, "", list(selectable, rulesKey+" 1.25"+at)},
	} {
		fitted, lost := Fit(obj, c.minor)
		equal(t, "fitted", fitted, withRules(t, c.rules))
		equal(t, "lost", lossTexts(lost), c.lost)
		equal(t, "dropped", Dropped(obj, fitted), lost)
	}
	if fitted, lost := Fit(obj, 31); fitted != obj || lost != nil {
		t.Errorf("1.31 got a copy, and lost %v", lost)
	}
}

func TestFitLosesNothingEmpty(t *testing.T) {
	obj := withRules(t, "{rule: a, optionalOldSelf: false, reason: ''}", "selectableFields: []")
	fitted, lost := Fit(obj, 25)
	equal(t, "fitted", fitted, withRules(t, "{rule: a}"))
	equal(t, "lost", lost, nil)
	equal(t, "dropped", Dropped(obj, fitted), nil)
}

func TestFitStatus(t *testing.T) {
	obj := manifest(t, "")
	obj.Object["status"] = fields(t, "{observedGeneration: 1, conditions: [{type: Established, observedGeneration: 1}]}")
	fitted, _ := Fit(untouched(t, obj), 34)
	equal(t, "status", model.Table(fitted.Object, "status"), fields(t, "conditions: [{type: Established}]"))
}

func TestUnknownFunctions(t *testing.T) {
	const (
		list     = "{rule: isCIDR(self)}, {rule: isNothing(self)}, {rule: self != '', messageExpression: self.lowerAscii()}"
		mistaken = "{rule: isNothing(self)}, {rule: self != ''}"
	)
	obj := withRules(t, list)
	for _, root := range []string{"spec.validation", "spec.versions[0].schema"} {
		cause := func(part, message string) metav1.StatusCause {
			return metav1.StatusCause{Field: root + ".openAPIV3Schema.properties[spec].properties[tags].items." + rulesKey + part, Message: message}
		}
		undeclared := func(name string) string {
			return "Invalid value: {}: compilation failed: ERROR: <input>:1:7: undeclared reference to '" + name + "' (in container '')\n | x\n | ^"
		}
		without, found := UnknownFunctions(obj, []metav1.StatusCause{
			cause("[0].rule", undeclared("isCIDR")),
			cause("[1].rule", undeclared("isNothing")),
			cause("[2].messageExpression", undeclared("lowerAscii")),
		})
		equal(t, "without", without, withRules(t, mistaken))
		equal(t, "rules", found, []Rule{
			{"v1 spec.tags[*]", "isCIDR(self)", "undeclared reference to 'isCIDR'"},
			{"v1 spec.tags[*]", "self.lowerAscii()", "in its messageExpression: undeclared reference to 'lowerAscii'"},
		})
		if same, found := UnknownFunctions(obj, []metav1.StatusCause{cause("[0].rule", "Forbidden: estimated rule cost exceeds budget")}); same != obj || found != nil {
			t.Errorf("a costly rule was taken for a new one: %v", found)
		}
	}
}

func TestTypos(t *testing.T) {
	const root = "spec.versions[0].schema.openAPIV3Schema.properties.spec"
	spec := object(`list: {type: array, items: {tpye: string}}, map: {type: object, additionalProperties: {type: string, Format: x}},
		tuple: {items: [{a: 1}]}, free: {additionalProperties: true, default: {any: 1}, enum: [{any: 1}]}, tpye: {anyOf: [{b: 1}]}`,
		rules("{rule: a, mesage: b}"))
	obj := manifest(t, versions(stored("v1", spec, "selectableFields: [{jsonPath: .a}]"))+", validation: {}")
	obj.Object["status"] = fields(t, "anything: 1")
	obj.Object["metadata"] = fields(t, "{name: a, lables: {}, labels: {a: b}, managedFields: [{fieldsV1: {'f:spec': {}}}]}")
	equal(t, "v1", Typos(untouched(t, obj)), list(
		"metadata.lables", "spec.validation",
		root+".properties.list.items.tpye", root+".properties.map.additionalProperties.Format",
		root+".properties.tpye.anyOf[0].b", root+".properties.tuple.items[0].a", root+"."+rulesKey+"[0].mesage",
	))

	beta := legacy(t, "validation: {openAPIV3Schema: {items: {a: 1}}}, additionalPrinterColumns: [{JSONPath: .a, jsonPath: .a}]")
	equal(t, "v1beta1", Typos(beta), list("spec.additionalPrinterColumns[0].jsonPath", "spec.validation.openAPIV3Schema.items.a"))
}
