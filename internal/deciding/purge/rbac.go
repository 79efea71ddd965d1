package purge

import (
	"cmp"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

var rbacKinds = []schema.GroupKind{model.ClusterRoleBinding, model.RoleBinding, model.ClusterRole, model.Role}

// accountOf returns the ServiceAccount of an object's pods.
func accountOf(workload *unstructured.Unstructured) model.ObjectID {
	spec := model.PodSpec(workload)
	return model.NewID(model.ServiceAccount, workload.GetNamespace(), cmp.Or(model.Text(spec, "serviceAccountName"), model.Text(spec, "serviceAccount"), "default"))
}

// rulesOf returns what some bindings and roles grant to any of the ServiceAccounts, in whatever namespace.
func rulesOf(rbac []*unstructured.Unstructured, accounts ...model.ObjectID) (rules []rbacv1.PolicyRule) {
	subjects := sets.New[string]()
	for _, account := range accounts {
		subjects.Insert("ServiceAccount "+model.Path(account), "User system:serviceaccount:"+account.Namespace+":"+account.Name,
			"Group system:serviceaccounts:"+account.Namespace, "Group system:serviceaccounts", "Group system:authenticated")
	}
	bound := sets.New[model.ObjectID]()
	for _, binding := range rbac {
		for _, subject := range model.Maps(binding.Object, "subjects") {
			kind := model.Text(subject, "kind")
			name := model.Text(subject, "name")
			if kind == rbacv1.ServiceAccountKind {
				name = cmp.Or(model.Text(subject, "namespace"), binding.GetNamespace()) + "/" + name
			}
			if subjects.Has(kind + " " + name) {
				bound.Insert(model.RoleOf(model.IDOf(binding), binding.Object))
			}
		}
	}
	for _, obj := range rbac {
		var role rbacv1.Role // a ClusterRole has its rules in the same place
		if bound.Has(model.IDOf(obj)) && runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &role) == nil {
			rules = append(rules, role.Rules...)
		}
	}
	return rules
}

// has reports whether a rule's list has any of the wanted words.
func has(list []string, wanted ...string) bool {
	return slices.ContainsFunc(list, func(item string) bool { return slices.Contains(wanted, item) })
}
