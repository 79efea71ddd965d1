package statefulset

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

func set(start, replicas int64, whenScaled string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{"apiVersion": "apps/v1", "kind": "StatefulSet", "spec": map[string]any{
		"replicas": replicas, "ordinals": map[string]any{"start": start}, policy: map[string]any{WhenScaled: whenScaled},
		"volumeClaimTemplates": []any{map[string]any{"metadata": map[string]any{"name": "data"}}},
	}}}
}

func TestCondemned(t *testing.T) {
	for name, c := range map[string]struct {
		live, next *unstructured.Unstructured
		pods, want []int64
	}{
		"fewer replicas":                  {set(0, 3, "Delete"), set(0, 1, "Delete"), nil, []int64{1, 2}},
		"more replicas":                   {set(0, 1, "Delete"), set(0, 3, "Delete"), []int64{0}, nil},
		"a later start":                   {set(0, 3, "Delete"), set(2, 3, "Delete"), nil, []int64{0, 1}},
		"an earlier start, more replicas": {set(5, 2, "Delete"), set(0, 6, "Delete"), nil, []int64{6}},
		"Retain comes with the change":    {set(0, 3, "Delete"), set(0, 1, "Retain"), []int64{0, 1, 2}, nil},
		"Delete comes with the change":    {set(0, 2, "Retain"), set(0, 1, "Delete"), nil, []int64{1}},
		"Delete comes while pods stop":    {set(0, 1, "Retain"), set(0, 1, "Delete"), []int64{0, 4}, []int64{4}},
		"somebody else scaled it down":    {set(0, 1, "Delete"), set(0, 1, "Delete"), []int64{0, 4}, nil},
		"a predecessor left pods":         {nil, set(0, 2, "Delete"), []int64{0, 1, 2}, []int64{2}},
	} {
		if got := Condemned(c.live, c.next, c.pods); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestPodsOfOtherSetsDoNotCount(t *testing.T) {
	if got := Pods("db", []string{"db-0", "db-12", "db-1-0", "db-x", "db--1", "web-3", "7"}); !slices.Equal(got, []int64{0, 12}) {
		t.Errorf("got %v", got)
	}
}

func TestWhoMayOwnPVCs(t *testing.T) {
	deleting := set(0, 1, "Retain")
	SetPolicy(deleting, WhenDeleted, "Delete")
	stateless := deleting.DeepCopy()
	unstructured.RemoveNestedField(stateless.Object, "spec", "volumeClaimTemplates")
	for name, c := range map[string]struct {
		obj  *unstructured.Unstructured
		want bool
	}{
		"whenDeleted is Delete":   {deleting, true},
		"only whenScaled is":      {set(0, 1, "Delete"), false},
		"no volumeClaimTemplates": {stateless, false},
		"a custom resource":       {&unstructured.Unstructured{Object: map[string]any{"apiVersion": "example.com/v1", "kind": "Widget"}}, true},
		"a ConfigMap":             {&unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "ConfigMap"}}, false},
	} {
		if got := MayOwnClaims(c.obj); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestNamesOfPVCs(t *testing.T) {
	got := Claims(model.NewID(model.StatefulSet, "shop", "db"), set(0, 1, "Delete"), 0, 12)
	if want := []model.ObjectID{model.NewID(model.PVC, "shop", "data-db-0"), model.NewID(model.PVC, "shop", "data-db-12")}; !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}
