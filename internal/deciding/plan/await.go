package plan

import (
	helm "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/ready"
)

// await is a step that only waits.
type await struct {
	unlisted
	readOnly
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
	// ForOperator says that it waits only because their operator goes next.
	ForOperator bool
}

// AwaitReady waits until workloads have rolled out, and Jobs have finished.
type AwaitReady struct {
	await
	Workloads []Workload
	// Hooks, unless it is empty, is the event whose hooks --wait=false would let run at once.
	Hooks    helm.HookEvent
	Strategy ready.Strategy
}

// Workload is one of an AwaitReady.
type Workload struct {
	ID model.ObjectID
	// Before is as in ready.Check.
	Before *unstructured.Unstructured
	// Unstick deletes the pods of a StatefulSet that are outdated and not
	// Ready, since its controller would wait on them for ever.
	Unstick bool
	// Expires says that it is a Job that its TTL may have removed.
	Expires bool
}

func (s AwaitReady) Permissions() (all []Permission) {
	for _, w := range s.Workloads {
		if w.Unstick {
			all = append(all, mayNeed(every(model.Pod, w.ID.Namespace), "delete"))
		}
	}
	return all
}

// Resource is a custom resource, an APIService, a PVC or a load balancer, and how to judge it.
type Resource struct {
	ID      model.ObjectID
	Version string
	ready.Expected
}

// AwaitResources waits until resources are ready.
type AwaitResources struct {
	await
	Resources []Resource
}

// ReportResources looks at resources once, and reports those that are not ready. It never fails.
type ReportResources struct {
	await
	Resources []Resource
}

// AwaitGuard waits until dry runs show that a group's guard is in force or, with Lifted, that it no longer is.
type AwaitGuard struct {
	await
	Group string
	// CRD names one that only this guard protects, if there is any.
	CRD    string
	Lifted bool
}
