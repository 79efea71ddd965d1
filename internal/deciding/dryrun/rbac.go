package dryrun

import (
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var roles = kind[*rbacv1.Role]{
	Name:     always(anyName),
	Validate: func(v *verdict, role *rbacv1.Role) { v.rules(role.Rules, true) },
}

var clusterRoles = kind[*rbacv1.ClusterRole]{
	Name:     always(anyName),
	Validate: func(v *verdict, role *rbacv1.ClusterRole) { v.rules(role.Rules, false) },
}

func (v *verdict) rules(rules []rbacv1.PolicyRule, namespaced bool) {
	for i, rule := range rules {
		at := field.NewPath("rules").Index(i)
		v.require(len(rule.Verbs) > 0, at.Child("verbs"))
		if len(rule.NonResourceURLs) == 0 {
			v.require(len(rule.APIGroups) > 0, at.Child("apiGroups"))
			v.require(len(rule.Resources) > 0, at.Child("resources"))
			continue
		}
		v.refuse(namespaced, at.Child("nonResourceURLs"), "namespaced rules cannot apply to non-resource URLs")
		v.refuse(len(rule.APIGroups)+len(rule.Resources)+len(rule.ResourceNames) > 0, at.Child("nonResourceURLs"), "rules cannot apply to both regular resources and non-resource URLs")
	}
}

var roleRef = field.NewPath("roleRef")

var roleBindings = kind[*rbacv1.RoleBinding]{
	Name: always(anyName),
	Validate: func(v *verdict, binding *rbacv1.RoleBinding) {
		oneOf(v, roleRef.Child("kind"), binding.RoleRef.Kind, "Role", "ClusterRole")
		v.binding(binding.RoleRef, binding.Subjects, true)
	},
	Update: func(v *verdict, next, old *rbacv1.RoleBinding) { v.immutable(roleRef, next.RoleRef, old.RoleRef) },
}

var clusterRoleBindings = kind[*rbacv1.ClusterRoleBinding]{
	Name: always(anyName),
	Validate: func(v *verdict, binding *rbacv1.ClusterRoleBinding) {
		oneOf(v, roleRef.Child("kind"), binding.RoleRef.Kind, "ClusterRole")
		v.binding(binding.RoleRef, binding.Subjects, false)
	},
	Update: func(v *verdict, next, old *rbacv1.ClusterRoleBinding) {
		v.immutable(roleRef, next.RoleRef, old.RoleRef)
	},
}

func (v *verdict) binding(role rbacv1.RoleRef, subjects []rbacv1.Subject, namespaced bool) {
	oneOf(v, roleRef.Child("apiGroup"), role.APIGroup, rbacv1.GroupName)
	v.require(role.Name != "", roleRef.Child("name"))
	for i, subject := range subjects {
		at := field.NewPath("subjects").Index(i)
		v.require(subject.Name != "", at.Child("name"))
		switch subject.Kind {
		case rbacv1.ServiceAccountKind:
			v.check(at.Child("name"), subject.Name, validation.ValidateServiceAccountName(subject.Name, false))
			oneOf(v, at.Child("apiGroup"), subject.APIGroup, "")
			v.require(namespaced || subject.Namespace != "", at.Child("namespace"))
		case rbacv1.UserKind, rbacv1.GroupKind:
			oneOf(v, at.Child("apiGroup"), subject.APIGroup, rbacv1.GroupName)
		default:
			oneOf(v, at.Child("kind"), subject.Kind, rbacv1.ServiceAccountKind, rbacv1.UserKind, rbacv1.GroupKind)
		}
	}
}

func rbacDefaults(node any) {
	switch n := node.(type) {
	case *rbacv1.RoleRef:
		fill(&n.APIGroup, rbacv1.GroupName)
	case *rbacv1.Subject:
		if n.Kind == rbacv1.UserKind || n.Kind == rbacv1.GroupKind {
			fill(&n.APIGroup, rbacv1.GroupName)
		}
	}
}
