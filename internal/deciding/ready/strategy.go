package ready

import (
	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Strategy is whose rules a wait follows.
type Strategy int

// The last two are those of Helm's --wait.
const (
	Own Strategy = iota
	Watcher
	Legacy
)

// Resource is the function of that name, for the kinds that the strategy looks at.
func (s Strategy) Resource(obj *unstructured.Unstructured) bool {
	return Resource(obj) && (s != Legacy || model.Is(model.IDOf(obj), model.PVC, model.Service))
}

// Check is the function of that name, but that Helm makes no allowance for pods that were down before,
// and its watcher none for those that a rollout may lack.
func (s Strategy) Check(before, now *unstructured.Unstructured) State {
	found := Check(before, now)
	id := model.IDOf(now)
	switch {
	case s == Own, found.Phase != Ready && found.Phase != Usable, !Workload(id):
		return found
	case model.Is(id, model.Pod):
		return Check(nil, now)
	case count(now).complete(), onDelete(now), model.Value(now.Object, "spec", "paused") == true, s == Legacy && usable(before, now):
		return found
	}
	return State{Phase: Waiting, Message: obstacle(before, now)}
}

// checkStatus judges a resource with the library of Helm's watcher.
func checkStatus(obj *unstructured.Unstructured) State {
	result, err := status.Compute(obj)
	switch {
	case err != nil:
		return state(Waiting, "its status cannot be read: %v", err)
	case result.Status == status.CurrentStatus:
		return State{Phase: Ready}
	case result.Status == status.FailedStatus:
		return State{Phase: Failed, Message: because("it has failed", result.Message)}
	}
	return State{Phase: Waiting, Message: because("it is in progress", result.Message)}
}
