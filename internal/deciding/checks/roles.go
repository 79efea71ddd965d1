package checks

import (
	"fmt"
	"maps"
	"slices"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/pass"
)

var roleMissing = Pass{
	Check: check.Check{
		Name:    "role-missing",
		Summary: "A binding names a Role or ClusterRole that will not exist.",
		Doc:     "Kubernetes accepts such a binding, and it grants nothing. A kustomization's `namespace` can cause this, by moving a binding away from its Role.",
	},
	On:  OnDeploy,
	Run: checkRoles,
}

// checkRoles finds the bindings that the run leaves without their role.
func checkRoles(c check.Check, e pass.Env, o outline.Outline) {
	outside := map[model.ObjectID][]model.ObjectID{} // the bindings, by role
	own := map[model.ObjectID]bool{}
	for _, obj := range o.Objects {
		own[obj.ID] = true
	}
	for _, binding := range o.Objects.Where(func(b outline.Object) bool {
		return model.Is(b.ID, model.RoleBinding, model.ClusterRoleBinding) && !b.LeftAlone()
	}) {
		switch role := model.RoleOf(binding.ID, binding.Body.Object); {
		case own[role]:
		case o.Pruning.Deleted.Has(role):
			e.Add(unbound(c, binding.ID, role, "this run deletes"))
		case binding.Writes() && role.Name != "" && (binding.Hook == nil || binding.Live == nil):
			outside[role] = append(outside[role], binding.ID)
		}
	}
	live := e.Ask.Get(slices.Collect(maps.Keys(outside))...)
	for role, bindings := range outside {
		for _, binding := range bindings {
			if live.Absent(role) {
				e.Add(unbound(c, binding, role, "neither the source nor the cluster has"))
			} else if live[role].Err() != nil {
				e.Skip("The roles that these bindings name could not be read, so they may not exist", binding)
			}
		}
	}
}

func unbound(c check.Check, binding, role model.ObjectID, why string) model.Finding {
	return c.At("roleRef").Warn(binding, fmt.Sprintf("It names %s, which %s, so it grants nothing.", role, why),
		"add the role, or correct the binding's roleRef or namespace.")
}
