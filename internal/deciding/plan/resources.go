package plan

import (
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/ready"
)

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
