package crdoracle_test

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/crd/crdtest"
)

// newer has the first release that accepts each rule in a new CRD.
var newer = map[string]int{
	"isCIDR(self)":   31,
	"isSemver(self)": 34,
}

func TestVersionUnknownFunctions(t *testing.T) {
	if minor < 25 {
		t.Skipf("Kubernetes 1.%d compiles no rules", minor)
	}
	rules, want := []string{"self != ''"}, []string(nil)
	for text, since := range newer {
		rules = append(rules, text)
		if minor < since {
			want = append(want, text)
		}
	}
	slices.Sort(want)

	t.Run("one schema", func(t *testing.T) { checkUnknownFunctions(t, withRules(rules...), want) })
	t.Run("a schema for each version", func(t *testing.T) {
		obj, err := crd.Bridge(parse(t, withRules(rules...)), crdtest.Definition("Ruled", "v2", crdtest.Map{}))
		check(t, err)
		checkUnknownFunctions(t, obj, want)
	})
	t.Run("a mistake", func(t *testing.T) {
		obj := withRules("isNothing(self)")
		_, err := applyDefinition(t, obj, dryRun)
		if _, found := crd.UnknownFunctions(obj, causesOf(t, err)); err == nil || len(found) > 0 {
			t.Errorf("the server said %v, and refit would drop %v", err, found)
		}
	})
}

func checkUnknownFunctions(t *testing.T, obj *unstructured.Unstructured, want []string) {
	_, refusal := applyDefinition(t, obj, dryRun)
	without, found := crd.UnknownFunctions(obj, causesOf(t, refusal))
	var got []string
	for _, r := range found {
		got = append(got, r.Text)
		function, _, _ := strings.Cut(r.Text, "(")
		if r.Path != "v1 hosts[*]" || r.Reason != "undeclared reference to '"+function+"'" {
			t.Errorf("got %+v", r)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q, from %v", got, want, refusal)
	}
	_, err := applyDefinition(t, without, dryRun)
	check(t, err)
}

func withRules(texts ...string) *unstructured.Unstructured {
	var rules []any
	for _, text := range texts {
		rules = append(rules, crdtest.Map{"rule": text})
	}
	item := crdtest.Map{"type": "string", "maxLength": int64(50), "x-kubernetes-validations": rules}
	return crdtest.Definition("Ruled", "v1", crdtest.Map{"hosts": crdtest.Map{"type": "array", "maxItems": int64(5), "items": item}})
}
