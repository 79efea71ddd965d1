package crd

import (
	"strconv"

	"k8s.io/utils/ptr"
)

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
