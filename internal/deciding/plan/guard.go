package plan

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// AwaitGuard waits until dry runs show that a group's guard is in force or, with Lifted, that it no longer is.
type AwaitGuard struct {
	await
	Group string
	// CRD names one that only this guard protects, if there is any.
	CRD    string
	Lifted bool
}

// Unguard deletes a guard's policy or binding, whatever keeps others from pruning it.
type Unguard struct {
	Live *unstructured.Unstructured
}

func (s Unguard) Changes() []Change {
	return []Change{{Change: model.Change{Action: Deletes, Object: model.IDOf(s.Live)}, Before: s.Live}}
}

func (s Unguard) Permissions() []Permission { return deleting(model.IDOf(s.Live)) }
