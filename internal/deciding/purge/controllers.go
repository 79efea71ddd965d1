package purge

import (
	"cmp"
	"fmt"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/ready"
)

// checkControllers looks for finalizers that nobody would finish. With no release
// to go by, a kind's controller is a running workload that RBAC lets update it.
func checkControllers(e pass.Env, all Inventory) {
	held := slices.DeleteFunc(slices.Clone(all.CRDs), func(definition *unstructured.Unstructured) bool {
		return len(all.finalizers[definition.GetName()]) == 0
	})
	if len(held) == 0 {
		return
	}
	rules, err := runningRules(e)
	doubt := "no running workload has an RBAC permission that names them"
	if err != nil {
		doubt = fmt.Sprintf("whether their controller runs is unknown: %v", err)
	}
	for _, definition := range held {
		id := model.IDOf(definition)
		kind := model.KindOf(definition)
		message := fmt.Sprintf("Its objects have the finalizer %s, and %s.", model.Few(all.finalizers[id.Name]), doubt)
		switch {
		case slices.ContainsFunc(rules, func(rule rbacv1.PolicyRule) bool { return updates(rule, kind) }):
			e.Add(runsFinalizers(id, all.finalizers[id.Name]))
		case e.Allow.Has(check.Finalizers, id):
			e.Add(check.Finalizers.Block(id, message, ""))
		default:
			e.Add(check.NoController.Block(id, message, "bring the operator up. If it runs unseen, {option}; if it is gone for good, {option} to strip them.",
				check.NoController.Allow(), check.Finalizers.Allow()))
		}
	}
}

// updates passes over a rule for all groups, which deployment tools have too.
func updates(rule rbacv1.PolicyRule, kind model.Kind) bool {
	return has(rule.APIGroups, kind.Group) && has(rule.Resources, kind.Resource, "*") && has(rule.Verbs, "update", "patch", "*")
}

// runningRules returns those of the ServiceAccounts of all workloads that have a Ready pod.
func runningRules(e pass.Env) ([]rbacv1.PolicyRule, error) {
	workloads, workloadsErr := e.Ask.List(model.Deployment, model.StatefulSet, model.DaemonSet)
	rbac, rbacErr := e.Ask.List(rbacKinds...)
	var accounts []model.ObjectID
	for _, workload := range workloads {
		if ready.Running(workload) {
			accounts = append(accounts, accountOf(workload))
		}
	}
	return rulesOf(rbac, accounts...), cmp.Or(workloadsErr, rbacErr)
}
