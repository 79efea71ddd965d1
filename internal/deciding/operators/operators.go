// Package operators holds what refit knows about particular operators. A new
// one is a file here and a line in the list below. It does no I/O.
package operators

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

var all = []operator{certManager}

// operator leaves out what does not apply to it.
type operator struct {
	// home returns the namespace from which the operator reads the Secrets that
	// its cluster-wide objects name, or "" if the release does not run this operator.
	home func(release model.ReleaseID, objects []model.Object) string
	// needs returns what must be at home, given its cluster-wide objects and those that are at home now.
	needs func(objects []*unstructured.Unstructured) []Need
	// readers are the kinds whose objects name Secrets.
	readers []Reader
	// referredTo are the kinds that its other objects refer to.
	referredTo []schema.GroupKind
	// runs, which goes with home, reports whether a workload is the operator's controller.
	runs func(workload *unstructured.Unstructured) bool
	// advise looks at one object before and after an upgrade.
	advise func(live, next *unstructured.Unstructured) *Advisory
}

// Reader is a kind whose objects name Secrets.
type Reader struct {
	Kind    schema.GroupKind
	Secrets func(obj *unstructured.Unstructured) []string
}

// Advisory asks for a look at every object of a kind.
type Advisory struct {
	Kind    schema.GroupKind
	Inspect func(obj *unstructured.Unstructured) []model.Finding
}

// Advise returns what to look at when live is upgraded to next.
func Advise(live, next *unstructured.Unstructured) (out []Advisory) {
	for _, op := range all {
		if op.advise == nil {
			continue
		}
		if advisory := op.advise(live, next); advisory != nil {
			out = append(out, *advisory)
		}
	}
	return out
}

// Home returns the namespace of the Secrets that a release's cluster-wide objects name.
func Home(release model.ReleaseID, objects []model.Object) string {
	for _, op := range all {
		if op.home != nil && op.home(release, objects) != "" {
			return op.home(release, objects)
		}
	}
	return release.Namespace
}

// Secrets returns those that an object names: beside it or, if it is in no namespace, at home.
func Secrets(obj *unstructured.Unstructured, home string) (ids []model.ObjectID) {
	for _, op := range all {
		for _, reader := range op.readers {
			if !model.Is(model.IDOf(obj), reader.Kind) {
				continue
			}
			for _, name := range reader.Secrets(obj) {
				ids = append(ids, model.NewID(model.Secret, cmp.Or(obj.GetNamespace(), home), name))
			}
		}
	}
	return ids
}

// ReferredTo reports whether a kind's objects are restored before an operator's
// others, and purged after them.
func ReferredTo(kind schema.GroupKind) bool {
	return slices.ContainsFunc(all, func(op operator) bool { return slices.Contains(op.referredTo, kind) })
}

// NamesSecrets reports whether Secrets finds any in the objects of a kind.
func NamesSecrets(kind schema.GroupKind) bool {
	return slices.ContainsFunc(all, func(op operator) bool {
		return slices.ContainsFunc(op.readers, func(reader Reader) bool { return reader.Kind == kind })
	})
}

// LiveHome is Home for whichever of a cluster's workloads runs an operator, or "" if none does.
func LiveHome(workloads []*unstructured.Unstructured) string {
	for _, op := range all {
		if op.home == nil {
			continue
		}
		if i := slices.IndexFunc(workloads, op.runs); i >= 0 {
			id := model.IDOf(workloads[i])
			return op.home(model.ReleaseID{Namespace: id.Namespace}, []model.Object{{ID: id, Body: workloads[i]}})
		}
	}
	return ""
}
