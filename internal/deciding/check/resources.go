package check

import "github.com/refit-k8s/refit/internal/deciding/model"

// What is found at the end of a run, and not in its plan.
var (
	NotReady = Check{
		Name:    "not-ready",
		Summary: "One of the release's custom resources, APIServices, PVCs or load balancers is not ready at the end of the run.",
		Doc:     "refit looks once, and quotes the object's own message. It is only a note if the object's controller has not answered yet. With --wait-for-resources the run waits for these objects, and fails if they do not become ready. A custom resource goes by the first that it has of the conditions Ready, Available, Healthy, Programmed and Accepted, and fails on Stalled. One without any is ready, unless its CRD has a printer column for one. `status.phase` is not read.",
	}
)

// WaitForResources is the switch that turns NotReady into a wait.
var WaitForResources = model.Option{Name: "wait-for-resources"}
