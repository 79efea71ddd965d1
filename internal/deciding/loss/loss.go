// Package loss answers the one question that is asked of every write: does it
// remove a value that neither the source nor a record can give back?
package loss

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Known has the copies of each object that the source and the records hold.
type Known map[model.ObjectID][]Copy

// Copy is an object as it was rendered.
type Copy struct {
	Body *unstructured.Unstructured
	// Fleeting says that the run deletes the record that has it.
	Fleeting bool
}

// Deleting reports whether an object must be saved before it is deleted. A Secret or a custom resource always is.
func (k Known) Deleting(live *unstructured.Unstructured) bool {
	return model.NeedsBackup(model.IDOf(live)) || k.Writing(live, nil)
}

// Writing reports whether an object must be saved before it becomes next.
func (k Known) Writing(live, next *unstructured.Unstructured) bool {
	id := model.IDOf(live)
	if model.Remade(id) && !model.Is(id, model.Job) || model.Is(id, model.Lease) {
		return false
	}
	// Only a Secret's values are apt to be made at random, so that the source cannot give them back.
	copies := slices.DeleteFunc(slices.Clone(k[id]), func(c Copy) bool { return c.Fleeting && model.Is(id, model.Secret) })
	if len(unrecorded(live, next, copies)) > 0 {
		return true
	}
	return slices.ContainsFunc(fields.HeldByOthers(live), func(held fields.Held) bool {
		has := func(obj *unstructured.Unstructured) bool { return reflect.DeepEqual(held.In(obj), held.In(live)) }
		return matters(id, held) && !has(next) && !slices.ContainsFunc(copies, func(c Copy) bool { return has(c.Body) })
	})
}

// bookkeeping matches the fields that Kubernetes and deployment tools make again, or that only say whose an object is, or how many pods it has.
var bookkeeping = regexp.MustCompile(`^status\b|^spec\.replicas$|^metadata\.(ownerReferences|finalizers)|\.caBundle$|` +
	`\.annotations\.(meta\.helm\.sh/|(deployment|kubectl)\.kubernetes\.io/|deprecated\.daemonset\.|argocd\.argoproj\.io/tracking-id$)|` +
	`^metadata\.labels\.(app\.kubernetes\.io/managed-by$|argocd\.argoproj\.io/instance$|(helm|kustomize)\.toolkit\.fluxcd\.io/)`)

func matters(id model.ObjectID, held fields.Held) bool {
	path := held.String()
	switch section, _, _ := strings.Cut(path, "."); {
	case model.Is(id, model.Secret, model.ConfigMap) && section != "metadata":
		return false // their entries go by value
	case model.Is(id, model.CRD) && held.ByInstaller():
		return false // it comes from a published manifest, and what its change does to objects has checks of its own
	}
	return !bookkeeping.MatchString(path)
}
