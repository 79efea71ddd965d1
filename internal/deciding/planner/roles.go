package planner

import (
	"fmt"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// checkRoles finds the bindings that the run leaves without their role.
func checkRoles(e env, o outline) {
	outside := map[model.ObjectID][]model.ObjectID{} // the bindings, by role
	var roles []model.ObjectID
	own := map[model.ObjectID]bool{}
	for _, obj := range o.objects {
		own[obj.ID] = true
	}
	for _, binding := range o.objects.where(func(b object) bool {
		return model.Is(b.ID, model.RoleBinding, model.ClusterRoleBinding) && !b.leftAlone()
	}) {
		switch role := model.RoleOf(binding.ID, binding.Body.Object); {
		case own[role]:
		case o.pruning.deletes(role):
			e.Add(roleMissing(binding.ID, role, "this run deletes"))
		case binding.writes() && role.Name != "" && (binding.hook == nil || binding.write.Live == nil):
			if outside[role] = append(outside[role], binding.ID); len(outside[role]) == 1 {
				roles = append(roles, role)
			}
		}
	}
	live := e.Ask.Get(roles...)
	for _, role := range roles {
		for _, binding := range outside[role] {
			if live.Absent(role) {
				e.Add(roleMissing(binding, role, "neither the source nor the cluster has"))
			} else if live[role].Err() != nil {
				e.Skip("The roles that these bindings name could not be read, so they may not exist", binding)
			}
		}
	}
}

func roleMissing(binding, role model.ObjectID, why string) model.Finding {
	return check.RoleMissing.At("roleRef").Warn(binding, fmt.Sprintf("It names %s, which %s, so it grants nothing.", role, why),
		"add the role, or correct the binding's roleRef or namespace.")
}
