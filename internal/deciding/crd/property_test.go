package crd

import (
	"flag"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"

	"github.com/refit-k8s/refit/internal/deciding/crd/crdtest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/seeded"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.checks", "500") // rapid defines it, and the command line still overrides it
	seeded.Main(m)
}

func diceOf(t *rapid.T) crdtest.Dice {
	// Taking a remainder evens out rapid's taste for small numbers.
	return func(n int) int { return int(rapid.Uint32().Draw(t, "roll") % uint32(n)) }
}

func drawn(version string, spec crdtest.Map) *unstructured.Unstructured {
	return crdtest.Definition("Widget", version, crdtest.Map{"spec": spec})
}

func TestCompareIsSound(t *testing.T) {
	checked := 0
	rapid.Check(t, func(t *rapid.T) {
		d := diceOf(t)
		schema := d.Schema()
		changed := d.Change(schema)
		old := parse(t, drawn("v1", schema))
		next := parse(t, drawn(list("v1", "v2")[d(2)], changed))
		changes := Compare(old, next)
		if slices.ContainsFunc(changes, func(c Change) bool { return c.CanHurt }) {
			return
		}
		create := checkerOf(t, nil, old, 0)
		upgrade := checkerOf(t, old, next, 0)
		for range 30 {
			obj := widget(d.Value(schema))
			if len(create.Object(obj).Invalid) > 0 {
				continue
			}
			checked++
			if v := upgrade.Object(obj); len(v.Pruned)+len(v.Invalid) > 0 {
				t.Fatalf("%q hurts %v: %+v\n old %v\nnext %v", summary(changes), obj["spec"], v, schema, changed)
			}
		}
	})
	if checked == 0 {
		t.Error("no object met a harmless change")
	}
}

func TestPassesAgreesWithTheFullCheck(t *testing.T) {
	passed := 0
	hurt := 0
	rapid.Check(t, func(t *rapid.T) {
		d := diceOf(t)
		schema := d.Schema()
		changed := d.Change(schema)
		for range d(3) {
			changed = d.Change(changed)
		}
		checker := checkerOf(t, parse(t, drawn("v1", schema)), parse(t, drawn("v1", changed)), 0)
		for range 30 {
			obj := widget(d.Value([]crdtest.Map{schema, changed}[d(2)]))
			v := checker.Object(obj)
			switch harmed := len(v.Pruned)+len(v.Invalid) > 0; {
			case harmed && checker.passes(obj):
				t.Fatalf("it passes %v: %+v\n old %v\nnext %v", obj["spec"], v, schema, changed)
			case harmed:
				hurt++
			case checker.passes(obj):
				passed++
			}
		}
	})
	if passed < hurt || hurt == 0 {
		t.Errorf("%d objects passed, and %d hurt", passed, hurt)
	}
}

func TestToV1KeepsEveryField(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := diceOf(t)
		// No server that had v1beta1 ran rules, or allowed defaults without pruning.
		schema := d.Schema()
		for _, node := range crdtest.Nodes(schema) {
			delete(node, "default")
			delete(node, rulesKey)
		}
		objects := make([]map[string]any, 10)
		for i := range objects {
			objects[i] = widget(d.Value(schema))
		}
		unstructure(d, schema)

		beta := legacy(t, "")
		model.Table(beta.Object, "spec")["validation"] = model.Table(versionsOf(drawn("v1", schema))[0], "schema")
		converted, _ := convert(t, beta)
		old := parse(t, drawn("v1", schema))
		next := parse(t, converted)
		old.Spec.PreserveUnknownFields = true
		create := checkerOf(t, nil, old, 0)
		upgrade := checkerOf(t, old, next, 0)
		for _, obj := range objects {
			if len(create.Object(obj).Invalid) == 0 {
				equal(t, "effect", upgrade.Object(obj), Effect{})
				equal(t, "object", upgrade.Sanitize(&unstructured.Unstructured{Object: obj}).Object, obj)
			}
		}
	})
}

// unstructure takes the liberties that v1beta1 allowed.
func unstructure(d crdtest.Dice, schema crdtest.Map) {
	typed := func(kind string) crdtest.Map { return crdtest.Map{"type": kind} }
	for _, node := range crdtest.Nodes(schema) {
		switch d(12) {
		case 0, 1:
			delete(node, "type")
		case 2:
			delete(node, "items")
		case 3:
			node["additionalProperties"] = true
		case 4:
			node["oneOf"] = []any{typed("string"), typed(list("integer", "object")[d(2)])}
		case 5:
			node["not"] = crdtest.Map{"required": []any{"a"}, "properties": crdtest.Map{"a": typed("string")}}
		case 6:
			delete(node, "required")
			delete(node, "x-kubernetes-preserve-unknown-fields")
		}
	}
}

func TestFitIsIdempotent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := diceOf(t)
		obj := drawn("v1", d.Schema())
		minor := 22 + d(11)
		fitted, lost := Fit(obj, minor)
		if again, more := Fit(fitted, minor); again != fitted || more != nil {
			t.Fatalf("a second fit to 1.%d changed the CRD, and lost %v", minor, more)
		}
		// Fit removes a whole rule where a server drops only its optionalOldSelf, so the two name different fields.
		equal(t, "anything dropped", len(Dropped(obj, fitted)) > 0, len(lost) > 0)
		equal(t, "objections", crdtest.Validate(fitted), nil)
		equal(t, "lacks", Lacks(parse(t, fitted), parse(t, obj)), nil)
	})
}
