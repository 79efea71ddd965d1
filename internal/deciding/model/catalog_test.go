package model

import (
	"io"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
)

func widgetCRD(t *testing.T, spec string) *unstructured.Unstructured {
	return body(t, "spec: {group: example.com, names: {kind: Widget, plural: widgets, shortNames: [w]}, "+spec+"}")
}

func catalogOf(kinds ...Kind) *Catalog {
	c := &Catalog{Kinds: map[schema.GroupKind]Kind{}}
	for _, kind := range kinds {
		c.Kinds[kind.GroupKind] = kind
	}
	return c
}

func TestMinor(t *testing.T) {
	for text, want := range map[string]int{"v1.34.1": 34, "v1.29.3-eks-1a2b": 29, "": 0} {
		equal(t, text, (&Catalog{Server: version.Info{GitVersion: text}}).Minor(), want)
	}
}

func TestKindOf(t *testing.T) {
	for spec, c := range map[string]struct {
		namespaced bool
		versions   []string
		readable   string
	}{
		"scope: Cluster, versions: [{name: v1, served: true}, {name: v2, served: true, storage: true}]": {false, []string{"v1", "v2"}, "v2"},
		"versions: [{name: v1, storage: true}, {name: v2, served: true}, {name: v3, served: true}]":     {true, []string{"v2", "v3"}, "v2"},
		"versions: [{name: v1, storage: true}]":                                                         {true, nil, ""},
	} {
		crd := widgetCRD(t, spec)
		equal(t, spec, KindOf(crd), Kind{
			GroupKind: widget, Resource: "widgets", Namespaced: c.namespaced, Versions: c.versions, Deletable: true, Aliases: []string{"w", "widget"},
		})
		equal(t, spec, Readable(crd), widget.WithVersion(c.readable))
	}
	equal(t, "v1beta1's single version", KindOf(widgetCRD(t, "version: v1")).Versions, []string{"v1"})
}

func TestWithAddsKindsToACopy(t *testing.T) {
	before := catalogOf()
	after := before.With([]Object{
		{ID: NewID(CRD, "", "widgets.example.com"), Body: widgetCRD(t, "versions: [{name: v1, served: true}, {name: v2}]")},
		{ID: NewID(ConfigMap, "shop", "a"), Body: widgetCRD(t, "version: v3")},
	})
	equal(t, "API versions", after.APIVersions, []string{"example.com/v1", "example.com/v1/Widget"})
	equal(t, "v1", after.Serves(widget.WithVersion("v1")), true)
	equal(t, "v2", after.Serves(widget.WithVersion("v2")), false)
	equal(t, "the original", before, catalogOf())
}

func TestPlace(t *testing.T) {
	c := catalogOf(Kind{GroupKind: Secret, Namespaced: true}, Kind{GroupKind: CRD})
	for id, want := range map[ObjectID]string{
		NewID(Secret, "", "a"): "home", NewID(Secret, "own", "a"): "own", NewID(CRD, "own", "a"): "", NewID(widget, "", "a"): "home",
	} {
		equal(t, id.String(), c.Place(id, "home").Namespace, want)
	}
}

func TestStoredKinds(t *testing.T) {
	stored := func(group, kind string) Kind {
		return Kind{GroupKind: schema.GroupKind{Group: group, Kind: kind}, Deletable: true}
	}
	c := catalogOf(stored("", "Secret"), stored("", "Event"), stored("example.com", "Event"), stored("example.com", "Widget"),
		Kind{GroupKind: schema.GroupKind{Kind: "Binding"}})
	var got []string
	for _, kind := range c.StoredKinds(widgetCRD(t, "version: v1")) {
		got = append(got, kind.String())
	}
	slices.Sort(got)
	equal(t, "kinds", got, []string{"Event.example.com", "Secret"})
	equal(t, "kinds left in the catalog", len(c.Kinds), 5)
}

func TestUnavailableGroups(t *testing.T) {
	metrics := schema.GroupVersion{Group: "metrics.k8s.io", Version: "v1beta1"}
	c := &Catalog{Unavailable: map[schema.GroupVersion]error{metrics: io.EOF}}
	equal(t, "its error", c.GroupError(metrics.Group), io.EOF)
	equal(t, "another group's", c.GroupError("apps"), nil)
	equal(t, "its APIService", APIServiceOf(metrics).String(), "APIService v1beta1.metrics.k8s.io")
	for group, want := range map[string]bool{"metrics.k8s.io": true, "custom.metrics.k8s.io": true, "mymetrics.k8s.io": false} {
		equal(t, group, HoldsNoObjects(group), want)
	}
}
