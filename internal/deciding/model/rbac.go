package model

import "k8s.io/apimachinery/pkg/runtime/schema"

// Role is the kind of a role within a namespace.
var Role = schema.GroupKind{Group: ClusterRole.Group, Kind: "Role"}

// RoleOf returns the role that a binding names.
func RoleOf(binding ObjectID, body map[string]any) ObjectID {
	name := Text(body, "roleRef", "name")
	if Text(body, "roleRef", "kind") == Role.Kind {
		return NewID(Role, binding.Namespace, name)
	}
	return NewID(ClusterRole, "", name)
}
