package purge

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/operators"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/release"
)

// ExposeToHooks finds the CRDs that an uninstall keeps, and that its hooks may empty. It returns
// the backup of their objects, and the removals without the promise that those stay.
func ExposeToHooks(e pass.Env, objs outline.Objects, leaving []outline.Removal) (plan.Backup, []outline.Removal) {
	runners := objs.Where(func(o outline.Object) bool { return o.Hook != nil && model.Is(o.ID, model.Job, model.Pod) })
	crds := release.ShippedIDs(e.History)
	if len(runners) == 0 || len(crds) == 0 {
		return plan.Backup{}, leaving
	}
	rbac, err := e.Ask.List(rbacKinds...)
	for _, o := range objs.Where(func(o outline.Object) bool { return model.Is(o.ID, rbacKinds...) }) {
		hook, _ := manifest.Normalise(o.ID, o.Body)
		rbac = append(rbac, hook)
	}
	deleters := map[model.ObjectID]model.ObjectID{}
	for _, runner := range runners {
		pod, _ := manifest.Normalise(runner.ID, runner.Body)
		rules := rulesOf(rbac, accountOf(pod))
		for _, id := range crds {
			if err != nil || slices.ContainsFunc(rules, func(rule rbacv1.PolicyRule) bool { return empties(rule, id) }) {
				deleters[id] = runner.ID
			}
		}
	}
	leaving = slices.Clone(leaving)
	for i, r := range leaving {
		_, leaving[i].Exposed = deleters[r.ID]
	}
	if len(deleters) == 0 {
		return plan.Backup{}, leaving
	}
	all := inventoryOf(e, slices.SortedFunc(maps.Keys(deleters), model.CompareIDs))
	all.Home = operators.Home(e.Release, e.Latest.Objects)
	all.CRDs = slices.DeleteFunc(all.CRDs, func(definition *unstructured.Unstructured) bool {
		return all.Counts[model.KindOf(definition).GroupKind] == 0
	})
	for _, definition := range all.CRDs {
		warnOfHook(e, all, definition, deleters[model.IDOf(definition)], err)
	}
	return all.Backup(), leaving
}

// empties reports whether a rule lets its holder delete a CRD's objects, one by one or with the CRD.
func empties(rule rbacv1.PolicyRule, crd model.ObjectID) bool {
	resource, group, _ := strings.Cut(crd.Name, ".")
	objects := has(rule.APIGroups, group, "*") && has(rule.Resources, resource, "*")
	definition := has(rule.APIGroups, model.CRD.Group, "*") && has(rule.Resources, "customresourcedefinitions", "*") &&
		(len(rule.ResourceNames) == 0 || has(rule.ResourceNames, crd.Name))
	return has(rule.Verbs, "delete", "deletecollection", "*") && (objects || definition)
}

// warnOfHook is told why the hook's RBAC permissions are unknown, if they are.
func warnOfHook(e pass.Env, all Inventory, definition *unstructured.Unstructured, hook model.ObjectID, unknown error) {
	may := fmt.Sprintf("The hook %s has the RBAC permissions to delete", hook)
	if unknown != nil {
		may = fmt.Sprintf("The RBAC permissions of the hook %s could not be read, so it may delete", hook)
	}
	saved := " They are backed up first."
	if e.NoBackup {
		saved = ""
	}
	kind := model.KindOf(definition)
	e.Add(check.DeleteHook.Because(may+" their objects."+saved).Warn(model.IDOf(definition),
		fmt.Sprintf("%s its objects: %s.%s", may, model.Count(all.Counts[kind.GroupKind], kind.Kind), saved), "to be sure that they stay, {option}.", check.NoHooks))
}
