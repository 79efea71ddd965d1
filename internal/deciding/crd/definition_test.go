package crd

import (
	"strings"
	"testing"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

func TestParse(t *testing.T) {
	obj := manifest(t, versions(entry("v1", object(""), "served: false"), stored("v2", object("")))+", colour: red")
	obj.Object["status"] = fields(t, "storedVersions: [v1, v2]")
	d := parse(t, untouched(t, obj))
	equal(t, "default list kind", d.Spec.Names.ListKind, "WidgetList")
	equal(t, "stored versions", d.Status.StoredVersions, list("v1", "v2"))
	equal(t, "storage version", StorageVersion(d), "v2")
	equal(t, "serves", []bool{Serves(d, "v1"), Serves(d, "v2"), Serves(d, "v3")}, []bool{false, true, false})
}

func TestParseRefuses(t *testing.T) {
	beta := manifest(t, "")
	beta.SetAPIVersion(groupV1beta1)
	if _, err := Parse(beta); err == nil {
		t.Error("v1beta1 was accepted")
	}
	if _, err := Parse(manifest(t, "versions: v1")); err == nil || !strings.Contains(err.Error(), "widgets.example.com") {
		t.Errorf("got %v, want an error that names the CRD", err)
	}
}

func TestSameSpec(t *testing.T) {
	v1 := versions(stored("v1", object("")))
	for _, c := range []struct {
		name, a, b string
		same       bool
	}{
		{"defaults spelled out", v1, v1 + ", conversion: {strategy: None}, preserveUnknownFields: false", true},
		{"empty list", v1, versions(stored("v1", object("", "required: []"))), true},
		{"another caBundle", v1 + ", " + webhook, v1 + ", " + strings.Replace(webhook, "Q0E=", "Cg==", 1), true},
		{"another service", v1 + ", " + webhook, v1 + ", " + strings.Replace(webhook, "name: b", "name: c", 1), false},
		{"description", v1, versions(stored("v1", object("", "description: x"))), false},
	} {
		a := define(t, c.a)
		b := define(t, c.b)
		equal(t, c.name, SameSpec(a, b), c.same)
		equal(t, c.name+", without changes", len(Compare(a, b)) == 0, c.same)
		equal(t, c.name+", the argument", a, define(t, c.a))
	}
}

func TestLacks(t *testing.T) {
	one := func(spec string) string { return versions(stored("v1", spec)) }
	plain := object("size: {type: integer}")
	for _, c := range []struct {
		name, live, wanted string
		want               []string
	}{
		{"fewer fields", one(plain), one(object("")), nil},
		{"version", one(plain), versions(stored("v1", plain), served("v2", plain), entry("v3", plain)), list("version v2")},
		{"unserved version", versions(stored("v2", plain), entry("v1", plain)), one(plain), list("version v1")},
		{"topmost field", one(object("")), one(object("paint: " + object("colour: {type: string}"))), list("v1 spec.paint")},
		{"in a list", one("{type: array, items: " + object("") + "}"), one("{type: array, items: " + plain + "}"), list("v1 spec[*].size")},
		{"preserved", one(object("", keepsUnknown)), one(object("a: " + plain)), nil},
		{"nothing pruned", one(object("")) + ", preserveUnknownFields: true", one(plain), nil},
		{"free-form", one(plain), one(object("", keepsUnknown)), list("v1 spec[*]")},
		{"map", one(plain), one("{type: object, additionalProperties: {type: string}}"), list("v1 spec[*]")},
		{"type", one(object("size: {type: string}")), one(plain), list("v1 spec.size of type integer")},
		{"wider type", one(object("size: {x-kubernetes-int-or-string: true}")), one(plain), nil},
		{"enum", one("{type: string, enum: [a, c]}"), one("{type: string, enum: [a, b]}"), list(`v1 spec value "b"`)},
		{"subresource", one(plain), versions(stored("v1", plain, "subresources: {status: {}}")), list("v1 status subresource")},
		{"identity", one(plain), one(plain) + ", scope: Cluster, names: {kind: Gadget, plural: widgets}", list("kind Gadget", "scope Cluster")},
	} {
		equal(t, c.name, Lacks(define(t, c.live), define(t, c.wanted)), c.want)
	}
}

func TestDowngradeByMark(t *testing.T) {
	const bundle, app, chart = "gateway.networking.k8s.io/bundle-version: ", appVersionKey + ": ", chartKey + ": "
	marked := func(marks string) *Definition {
		obj := manifest(t, versions(stored("v1", object(""))))
		model.Table(obj.Object, "metadata")["annotations"] = fields(t, "{"+marks+"}")
		return parse(t, obj)
	}
	for _, c := range []struct{ name, live, next, by string }{
		{"bundle", bundle + "v1.10.0", bundle + "v1.9.0", "bundle-version goes from v1.10.0 back to v1.9.0"},
		{"project", "operator.prometheus.io/version: 0.71.2", "operator.prometheus.io/version: 0.70.0", "prometheus"},
		{"prerelease", app + "v1.2.0", app + "v1.2.0-rc.1", appVersionKey},
		{"chart", chart + "cert-manager-v1.15.5", chart + "cert-manager-v1.14.7_abc", chartKey},
		{"chart of the same app", app + "1.0.0, " + chart + "a-2.0.0", app + "1.0.0, " + chart + "a-1.0.0", chartKey},
		{"upgrade", bundle + "v1.9.0", bundle + "v1.10.0", ""},
		{"same bundle in an older app", bundle + "v1.0.0, " + app + "9.0.0", bundle + "v1.0.0, " + app + "1.0.0", ""},
		{"another chart", chart + "a-2.0.0", chart + "b-1.0.0", ""},
		{"controller-gen", "controller-gen.kubebuilder.io/version: v0.16.0", "controller-gen.kubebuilder.io/version: v0.9.0", ""},
		{"only one is marked", app + "2.0.0", "", ""},
		{"commit hashes", app + `"9876543"`, app + `"1234567"`, ""},
	} {
		if reason, ok := Downgrade(marked(c.live), marked(c.next)); ok != (c.by != "") || !strings.Contains(reason, c.by) {
			t.Errorf("%s: got %q, %t; want %q", c.name, reason, ok, c.by)
		}
	}
}

func TestDowngradeByStoredVersion(t *testing.T) {
	s := object("")
	for _, c := range []struct {
		name, live, next string
		want             bool
	}{
		{"newer storage", versions(served("v1", s), stored("v2", s)), versions(stored("v1", s)), true},
		{"stable over beta", versions(stored("v1", s)), versions(stored("v2beta1", s)), true},
		{"newer but not stored", versions(stored("v1", s), served("v2", s)), versions(stored("v1", s)), false},
		{"older storage", versions(stored("v1alpha1", s)), versions(stored("v1", s)), false},
		{"fewer fields", versions(stored("v1", object("a: {type: string}"))), versions(stored("v1", s)), false},
	} {
		_, ok := Downgrade(define(t, c.live), define(t, c.next))
		equal(t, c.name, ok, c.want)
	}
}
