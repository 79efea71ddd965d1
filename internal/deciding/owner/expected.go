package owner

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Expected has, for each object that a plan writes, the owner that the plan saw and those that it gives it.
type Expected map[model.ObjectID][]Owner

// Check is the precondition of every write: the object has not changed hands since the plan. It may have lost its marks.
func (all Expected) Check(id model.ObjectID, live metav1.Object) error {
	expected, planned := all[id]
	if !planned {
		return nil
	}
	now := Of(live, nil)
	if now.Release.Name != "" && !slices.ContainsFunc(expected, func(o Owner) bool { return o.Release == now.Release }) {
		return fmt.Errorf("release %s took it after the plan was made", now.Release)
	}
	// An operator often becomes the controller of its release's objects, and a write that takes off one tool's marks may bare another's.
	counts := func(o Owner) bool { return o.Manager.GitOps() }
	if now.Release.Name == "" && model.Is(id, model.CRD) {
		counts = func(o Owner) bool { return o.Manager != Manager{} }
	}
	if counts(now) && !slices.ContainsFunc(expected, counts) {
		return fmt.Errorf("%s took it after the plan was made", now.Manager)
	}
	return nil
}
