// Package deployer says what Flux, Argo CD or helmfile would do with a change to a unit, one file each.
// A deployer gives objects and rules as data. Package merge has the checks.
package deployer

import (
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// The kinds of units. A release of helmfile is a model.Release.
var (
	Kustomization  = schema.GroupKind{Group: "kustomize.toolkit.fluxcd.io", Kind: "Kustomization"}
	HelmRelease    = schema.GroupKind{Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease"}
	Application    = schema.GroupKind{Group: "argoproj.io", Kind: "Application"}
	ApplicationSet = schema.GroupKind{Group: "argoproj.io", Kind: "ApplicationSet"}
	// Folder is one that no Kustomization or Application is known to deploy.
	Folder = schema.GroupKind{Kind: "Folder"}
)

// Unit is a release or a set of manifests, before or after a change.
type Unit struct {
	ID model.ObjectID
	// Object has its deployer's settings.
	Object *unstructured.Unstructured
	File   string
	Line   int
	// Parent is the unit that has Object among its own, or nil.
	Parent *Unit
	// Reads are the sources, ConfigMaps and Secrets that it cannot be built without.
	Reads []model.ObjectID
	// Skipped, unless it is empty, says why nothing of it reaches the cluster in hand.
	Skipped string
	// Content is safe for concurrent use. If it is Costly, the first call fetches or renders.
	Content func() *Content
	Costly  bool
}

// Pair is a unit before and after a change. Before is nil for a new one.
type Pair struct {
	Before, After *Unit
	// Same says that its settings and its inputs are, so that the change does not concern it by itself.
	Same bool
}

// Content is what a unit has. An object that the cluster only lists has no Body.
type Content struct {
	model.Rendered
	Installation
	// Err says why it is unknown.
	Err error
	// Unchecked says what hidden values or missing permissions leave open.
	Unchecked []string
	// Faults say why the deployer would refuse some objects, though they were built.
	Faults map[model.ObjectID]string
	// Opaque says that its objects have taken from the live ones what hidden values decide.
	Opaque bool
	// Failure is what the deployer reports of a unit that is stuck already.
	Failure string
}

// ErrHidden is in the Err of a chart that does not render without values that are hidden, before the change or after it.
var ErrHidden = errors.New("it does not render without the values of a Secret")

// Installation is a Helm release. It is zero for manifests, and for a release that is not installed.
type Installation struct {
	Release          model.ReleaseID
	StorageNamespace string
	Revision         int
	ChartName        string
	ChartVersion     string
	ServerSide       bool
	// FromLive says that the records could not be read, so that the Objects are the live ones.
	FromLive bool
}

// Have returns what a unit has, which for nil is nothing.
func (u *Unit) Have() *Content {
	if u == nil {
		return &Content{}
	}
	return u.Content()
}

// Within reports whether a unit is the other, or one below it.
func (u *Unit) Within(other *Unit) bool {
	return u != nil && (u.ID == other.ID || u.Parent.Within(other))
}

// Decode returns an object as its API's type.
func Decode[T any](obj *unstructured.Unstructured) (*T, error) {
	typed := new(T)
	return typed, runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, typed)
}

// settings is Decode for a unit. The Content of one that does not decode says so.
func settings[T any](u *Unit) *T {
	typed, _ := Decode[T](u.Object)
	return typed
}
