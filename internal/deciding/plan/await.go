package plan

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// await is a step that only waits.
type await struct {
	unlisted
	readOnly
	unconditional
}

// AwaitServed waits until a CRD's kind can be used.
type AwaitServed struct {
	await
	CRD *unstructured.Unstructured
}

// AwaitConversion waits until a kind's objects can be read in a new version.
type AwaitConversion struct {
	await
	Kind schema.GroupVersionKind
}

// AwaitStopped waits until a deleted workload's pods are gone.
type AwaitStopped struct {
	await
	Workload *unstructured.Unstructured
}

// AwaitGone waits until those of the objects that are being deleted are gone.
type AwaitGone struct {
	await
	IDs []model.ObjectID
}

// AwaitReady waits until workloads have rolled out.
type AwaitReady struct {
	await
	IDs []model.ObjectID
	// Unstick deletes StatefulSet pods that never became Ready under an
	// abandoned revision, since their controller would wait on them for ever.
	Unstick bool
}

func (s AwaitReady) Permissions() (all []Permission) {
	for _, id := range s.IDs {
		if s.Unstick && model.Is(id, model.StatefulSet) {
			all = append(all, mayNeed(every(model.Pod, id.Namespace), "delete"))
		}
	}
	return all
}
