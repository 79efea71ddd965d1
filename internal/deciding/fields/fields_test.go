package fields

import (
	"reflect"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields/managedfieldstest"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m) }

var converter = applyconfigurations.NewTypeConverter(scheme.Scheme)

// server tracks one Service's fields with the API server's own field manager.
type server struct {
	managedfieldstest.TestFieldManager
	t rapid.TB
}

func newServer(t rapid.TB) server {
	return server{managedfieldstest.NewTestFieldManager(converter, schema.GroupVersionKind{Version: "v1", Kind: "Service"}), t}
}

func (s server) live() *unstructured.Unstructured {
	return s.Live().(*unstructured.Unstructured).DeepCopy()
}

func (s server) must(err error) {
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s server) change(manager string, edit func(*unstructured.Unstructured)) {
	obj := s.live()
	edit(obj)
	s.must(s.Update(obj, manager))
}

// apply does what the runner does.
func (s server) apply(step model.Write) {
	if takeover := TakeOver(step); takeover.Needed {
		s.change(Manager, func(obj *unstructured.Unstructured) { obj.SetManagedFields(takeover.Entries) })
	}
	s.must(s.Apply(step.Object.DeepCopy(), Manager, true))
}

func service(text string) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte("apiVersion: v1\nkind: Service\n"+text), obj); err != nil {
		panic(err)
	}
	return obj
}

func label(key string) func(*unstructured.Unstructured) {
	return func(obj *unstructured.Unstructured) {
		_ = unstructured.SetNestedField(obj.Object, "x", "metadata", "labels", key)
	}
}

func TestWhoseFieldsGo(t *testing.T) {
	old, next := service("metadata: {name: s, labels: {old: x}}"), service("metadata: {name: s, labels: {new: x}}")
	for _, c := range []struct {
		installer, other string
		adopt            bool
		want             map[string]string
	}{
		{"helm", "controller", false, map[string]string{"new": "x", "other": "x"}},
		{"helm", "kubectl-client-side-apply", false, map[string]string{"new": "x", "other": "x"}},
		{"kubectl-client-side-apply", "kubectl-label", true, map[string]string{"new": "x", "other": "x"}},
		{"kustomize-controller", "kubectl-create", true, map[string]string{"new": "x"}},
		{"an-operator", "controller", true, map[string]string{"new": "x", "old": "x", "other": "x"}},
	} {
		s := newServer(t)
		s.must(s.Update(old.DeepCopy(), c.installer))
		s.change(c.other, label("other"))
		s.apply(model.Write{Object: next, Live: s.live(), Adopt: c.adopt})
		if got := s.live().GetLabels(); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func drawService(t *rapid.T, name string) *unstructured.Unstructured {
	table := rapid.MapOfN(rapid.SampledFrom([]string{"a", "b", "c"}), rapid.SampledFrom([]any{"1", "2"}), 1, 3)
	var ports []any
	for _, port := range rapid.SliceOfNDistinct(rapid.Int64Range(1, 4), 1, 3, rapid.ID).Draw(t, name+" ports") {
		item := map[string]any{"port": port, "protocol": "TCP"}
		if rapid.Bool().Draw(t, "named") {
			item["name"] = rapid.SampledFrom([]string{"x", "y"}).Draw(t, "name")
		}
		ports = append(ports, item)
	}
	obj := service("metadata: {name: s}\nspec: {}")
	obj.Object["metadata"].(map[string]any)["labels"] = table.Draw(t, name+" labels")
	obj.Object["spec"] = map[string]any{"ports": ports}
	if rapid.Bool().Draw(t, name+" selects") {
		obj.Object["spec"].(map[string]any)["selector"] = table.Draw(t, name+" selector")
	}
	return obj
}

// The overlay is what the takeover and the apply really give, and after them
// there is nothing more to take over.
func TestOverlayPredictsTheServer(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := newServer(t)
		s.must(s.Update(drawService(t, "old"), rapid.SampledFrom([]string{"helm", "kubectl-client-side-apply"}).Draw(t, "installer")))
		if rapid.Bool().Draw(t, "tended") {
			s.change("controller", label("tended"))
			s.change("controller", func(obj *unstructured.Unstructured) {
				spec := obj.Object["spec"].(map[string]any)
				spec["ports"] = append(spec["ports"].([]any), map[string]any{"port": int64(9), "protocol": "TCP"})
			})
		}
		step := model.Write{Object: drawService(t, "new"), Live: s.live(), Adopt: true}
		want := Content(TakeOver(step).Overlay(step))
		s.apply(step)
		if got := Content(s.live()); !reflect.DeepEqual(got, want) {
			t.Fatalf("the server has\n%v\nand the overlay\n%v", got, want)
		}
		if step.Live = s.live(); TakeOver(step).Needed || !Within(step.Object.Object["metadata"], step.Live.Object["metadata"]) {
			t.Fatalf("not settled: %v", step.Live)
		}
	})
}

func TestPlaceholdersAndClashes(t *testing.T) {
	s := newServer(t)
	s.must(s.Apply(service("metadata: {name: s}\nspec: {type: ClusterIP}"), Manager, true))
	s.change("controller", func(obj *unstructured.Unstructured) {
		obj.Object["spec"] = service("spec: {type: NodePort, selector: {a: b}, externalName: x}").Object["spec"]
	})
	source := service("metadata: {name: s}\nspec: {type: ClusterIP, selector: {}, externalName: '', sessionAffinity: ''}")
	step := model.Write{Object: Yield(source, s.live()), Live: s.live()}
	if want := service("metadata: {name: s}\nspec: {type: ClusterIP, sessionAffinity: ''}"); !reflect.DeepEqual(step.Object, want) {
		t.Errorf("got %v", step.Object)
	}
	s.apply(step)
	if got := Clashes(step, s.live()); !reflect.DeepEqual(got, []Clash{{"controller", "spec.type"}}) {
		t.Errorf("got %v", got)
	}
}

func TestReversionJoinsTwins(t *testing.T) {
	entry := func(version, fields string) metav1.ManagedFieldsEntry {
		return metav1.ManagedFieldsEntry{Manager: "m", APIVersion: version, FieldsType: "FieldsV1", FieldsV1: metav1.NewFieldsV1(fields)}
	}
	got, changed := Reversion([]metav1.ManagedFieldsEntry{entry("g/v1", `{"f:a":{}}`), entry("g/v2", `{"f:b":{}}`)}, []string{"g/v2"}, "g/v2")
	if want := []metav1.ManagedFieldsEntry{entry("g/v2", `{"f:a":{},"f:b":{}}`)}; !changed || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, changed)
	}
	if _, changed := Reversion(got, []string{"g/v2"}, "g/v2"); changed {
		t.Error("a second pass changes something")
	}
}
