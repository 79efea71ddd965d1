package model

import (
	"slices"

	chart "helm.sh/helm/v4/pkg/chart/v2"
	helm "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Object is one document of a source or of a stored manifest. Body is shared
// between copies of an Object: copy it before changing it.
type Object struct {
	ID   ObjectID
	Body *unstructured.Unstructured
	Text string // Body as YAML, in the source's own layout where possible
	Path string // the file it came from
	Line int    // in that file, if it is a repository's own

	// RepeatedKey says where a chart's Text sets a key twice, if it does.
	RepeatedKey string

	// Encrypted says that SOPS has encrypted it, so that Body has placeholders for its values.
	Encrypted bool

	// OutsideManifest objects stay out of the stored manifest, as those of crds/ do.
	OutsideManifest bool
	// KeepAdded says that refit, not the source, asked Helm to keep the object.
	KeepAdded bool
}

// AmongCRDs reports whether --only-crds takes the object.
func (o Object) AmongCRDs() bool { return o.OutsideManifest || Is(o.ID, CRD) }

// Hook is an object that is applied at one moment of a release's life.
type Hook struct {
	Object
	Spec *helm.Hook
}

// NoVersion is the chart version of manifests and kustomizations.
const NoVersion = "0.0.0"

// Rendered is what a source asks for.
type Rendered struct {
	Chart    *chart.Chart
	Values   map[string]any // the user's own, without the chart's defaults
	Given    map[string]any // those of them that are not reused
	Objects  []Object       // in Helm's install order
	Hooks    []Hook
	Notes    string
	Findings []Finding
	// Switches are values that would make a chart without CRDs render some.
	Switches []Switch
	// Stored says that it comes from a record, which the user cannot edit.
	Stored bool
	// Random and Ignored render the chart again, and are nil if that cannot tell. Random returns the keys of Secrets that the
	// chart makes at random, each with the value that would set it or with "". Ignored returns the Values that only an older
	// chart reads. stored is a manifest of that, or "".
	Random  func() map[ObjectID]map[string]string
	Ignored func(old *chart.Chart, stored string) []string
}

// Switch is a chart value that turns CRDs on.
type Switch struct {
	Value string
	CRDs  []Object
}

// IDs returns the identities of the objects, in order.
func IDs(objects []Object) []ObjectID {
	ids := make([]ObjectID, len(objects))
	for i, o := range objects {
		ids[i] = o.ID
	}
	return ids
}

// Bodies returns the bodies of the objects and the hooks.
func (r *Rendered) Bodies() []*unstructured.Unstructured {
	return Map(r.All(), func(o Object) *unstructured.Unstructured { return o.Body })
}

// All returns the objects, and then those of the hooks.
func (r *Rendered) All() []Object {
	return slices.Concat(r.Objects, Map(r.Hooks, func(h Hook) Object { return h.Object }))
}

// CRDs returns those among the objects and the hooks.
func (r *Rendered) CRDs() []Object {
	return slices.DeleteFunc(r.All(), func(o Object) bool { return !Is(o.ID, CRD) })
}
