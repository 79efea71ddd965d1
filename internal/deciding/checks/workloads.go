package checks

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/statefulset"
)

var leftRunning = Pass{
	Check: check.Check{
		Name:    "left-running",
		Summary: "A workload goes to another namespace, and nothing deletes the old one.",
		Doc: "Both then run. After a change of `targetNamespace`, Flux uninstalls only the objects that name their namespace. " +
			"helmfile leaves the old release, and a unit that does not prune leaves everything.",
	},
	On:  OnMerge,
	Run: checkLeftRunning,
}

func checkLeftRunning(c check.Check, e pass.Env, planned outline.Outline) {
	for _, live := range planned.Former {
		old := model.IDOf(live)
		if !model.RollsPods(old) || planned.Gone(old) {
			continue
		}
		i := slices.IndexFunc(planned.Objects, func(o outline.Object) bool {
			return o.Is(outline.Create) && o.ID.GroupKind() == old.GroupKind() && o.ID.Namespace != old.Namespace && sameContainers(o.Body, live)
		})
		if i < 0 {
			continue
		}
		fix := "once the new one has taken over, remove the old unit or release. If there is none: " + check.DeleteCommand(old)
		if statefulset.Deletes(live, statefulset.WhenDeleted) {
			fix = "copy its data before you delete it, since its PVCs go with it."
		}
		e.Add(c.Warn(old, fmt.Sprintf("Nothing deletes it, so it runs on beside %s.", planned.Objects[i].ID), fix))
	}
}

// sameContainers tells a workload's successor, whose own name may follow the release's.
func sameContainers(a, b *unstructured.Unstructured) bool {
	return slices.EqualFunc(model.Maps(model.PodSpec(a), "containers"), model.Maps(model.PodSpec(b), "containers"), func(x, y map[string]any) bool {
		return model.Text(x, "name") == model.Text(y, "name")
	})
}
