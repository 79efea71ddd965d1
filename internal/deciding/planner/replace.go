package planner

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	helm "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// replaceable lists, for the kinds that refit may delete and create, the fields
// that the server names when one of them cannot change. Ordinary mistakes come
// with the same status code, and in the same list.
var replaceable = map[schema.GroupKind][]string{
	model.Deployment:  {"spec.selector"},
	model.DaemonSet:   {"spec.selector"},
	model.StatefulSet: {"spec", "spec.selector", "spec.serviceName", "spec.volumeClaimTemplates", "spec.podManagementPolicy"},
	model.Job: {"spec.template", "spec.selector", "spec.completions", "spec.completionMode", "spec.podFailurePolicy",
		"spec.backoffLimitPerIndex", "spec.successPolicy", "spec.managedBy"},
	model.Service:            {"spec.clusterIP", "spec.clusterIPs", "spec.ipFamilies", "spec.loadBalancerClass", "spec.healthCheckNodePort"},
	model.RoleBinding:        {"roleRef"},
	model.ClusterRoleBinding: {"roleRef"},
	model.ConfigMap:          {"data", "binaryData", "immutable"},
	model.Secret:             {"data", "type", "immutable"},

	{Group: "storage.k8s.io", Kind: "StorageClass"}:     {"parameters", "provisioner", "reclaimPolicy", "volumeBindingMode"},
	{Group: "scheduling.k8s.io", Kind: "PriorityClass"}: {"value", "Value", "preemptionPolicy"},
}

// immutable returns the fields in a refused update for which the kind is replaced.
func immutable(id model.ObjectID, err error) (fixed, all []string) {
	for _, cause := range apierr.Causes(err) {
		all = append(all, cause.Field)
		if slices.ContainsFunc(replaceable[id.GroupKind()], func(field string) bool {
			return cause.Field == field || field != "spec" && (strings.HasPrefix(cause.Field, field+".") || strings.HasPrefix(cause.Field, field+"["))
		}) {
			fixed = append(fixed, cause.Field)
		}
	}
	return slices.Compact(fixed), slices.Compact(all)
}

// judgeInvalid reads a refused update. If the same object could be created,
// the fault lies in the change and not in the object.
func (d *Draft) judgeInvalid(it *item) {
	run := it.dryRun
	fixed, all := immutable(it.ID, run.Err)
	switch {
	case run.CreateErr != nil && len(fixed) == 0:
		d.refused(it.ID, "patch", run.Err)
	case len(fixed) == 0:
		d.cannotChange(it, all[0], fmt.Sprintf("The change is refused, and refit never deletes a %s to make one: %v", it.ID.Kind, run.Err))
	case !d.sameClaims(it):
	default:
		if run.CreateErr != nil {
			d.refused(it.ID, "create", run.CreateErr)
		}
		d.replace(it, strings.Join(changedFields(it, fixed), ", "))
	}
}

func (d *Draft) cannotChange(it *item, field, message string) {
	it.idle = true
	finding := check.ImmutableField.Block(it.ID, message, "keep the field as it is, or give the object a new name and move its contents yourself.")
	finding.Field = field
	d.add(finding)
}

// changedFields says more than the server, which names only a StatefulSet's spec.
func changedFields(it *item, fixed []string) []string {
	if !slices.Equal(fixed, []string{"spec"}) {
		return fixed
	}
	changed := differing(replaceable[model.StatefulSet], it.step.Live, it.step.Object, func(live, want any) bool { return fields.Within(want, live) })
	if len(changed) == 0 {
		return fixed
	}
	return changed
}

// differing returns the paths at which two objects are not alike.
func differing(paths []string, before, after *unstructured.Unstructured, alike func(before, after any) bool) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		old, _, _ := unstructured.NestedFieldNoCopy(before.Object, strings.Split(path, ".")...)
		next, _, _ := unstructured.NestedFieldNoCopy(after.Object, strings.Split(path, ".")...)
		if path == "spec.selector" {
			return reflect.DeepEqual(old, next) // it has no defaults
		}
		return path == "spec" || alike(old, next)
	})
}

func claimNames(workload *unstructured.Unstructured) []string {
	var names []string
	for _, template := range model.Maps(workload.Object, "spec", "volumeClaimTemplates") {
		names = append(names, model.Text(template, "metadata", "name"))
	}
	slices.Sort(names)
	return names
}

// sameClaims checks that a StatefulSet's successor would find its claims.
func (d *Draft) sameClaims(it *item) bool {
	old, next := claimNames(it.step.Live), claimNames(it.step.Object)
	if !slices.Equal(old, next) {
		d.cannotChange(it, "spec.volumeClaimTemplates", fmt.Sprintf(
			"Its claim templates are renamed from [%s] to [%s], so its pods would lose their claims or come back with new, empty ones.",
			strings.Join(old, " "), strings.Join(next, " ")))
	}
	return slices.Equal(old, next)
}

func (d *Draft) replace(it *item, field string) {
	it.step.Replace = true
	if it.hook != nil {
		return
	}
	it.action, it.detail = replace, field+" cannot change"
	message := field + " cannot change, so the object is deleted and created again."
	if recreates(it.step.Object) {
		message = field + " cannot change, so the object is replaced. Under Recreate, old pods end before new ones start."
	} else if model.RollsPods(it.ID) {
		message = field + " cannot change, so the object is replaced while its pods keep running."
	}
	if strings.Contains(field, "volumeClaimTemplates") {
		message += " Claims that exist stay as they are."
	}
	finding := check.ImmutableField.Note(it.ID, message)
	finding.Field = field
	d.add(finding)
	if model.Is(it.ID, model.Service) {
		d.checkAddress(it)
	}
}

// replaceAsPlanned deals with a replacement that needed no refusal to show it.
func (d *Draft) replaceAsPlanned(it *item) {
	switch {
	case it.hook != nil:
	case it.step.Live.GetDeletionTimestamp() != nil:
		it.action, it.detail = replace, "it is being deleted"
	default:
		d.replace(it, "spec.clusterIP")
	}
}

// losesHeadless finds a change that the server accepts and ignores.
func losesHeadless(it *item) bool {
	want := it.step.Object.Object
	return model.Is(it.ID, model.Service) && model.Text(it.step.Live.Object, "spec", "clusterIP") == "None" &&
		model.Text(want, "spec", "clusterIP") == "" && model.Text(want, "spec", "type") != "ExternalName" &&
		!slices.Contains(stringList(want, "spec", "clusterIPs"), "None")
}

func stringList(obj map[string]any, path ...string) []string {
	list, _, _ := unstructured.NestedStringSlice(obj, path...)
	return list
}

func (d *Draft) checkAddress(it *item) {
	live := it.step.Live.Object
	address := model.Text(live, "spec", "clusterIP")
	lost := "its cluster IP " + address
	if model.Text(live, "spec", "type") == "LoadBalancer" {
		lost = "its load balancer"
	} else if address == "" || address == "None" || address == model.Text(it.step.Object.Object, "spec", "clusterIP") {
		return
	}
	d.add(check.ServiceAddress.Block(it.ID, "It must be replaced, and would lose "+lost+".",
		"keep the field as it is, or pass --allow service-address="+ref(it.ID)+"."))
}

// recreated reports whether a hook's existing object is deleted before the hook runs.
func recreated(it *item) bool {
	policies := it.hook.DeletePolicies
	// A Job or Pod that is only updated would not run again.
	return !model.HoldsData(it.ID) && it.ID.Name != "" &&
		(len(policies) == 0 || slices.Contains(policies, helm.HookBeforeHookCreation) || model.Is(it.ID, model.Job, model.Pod))
}
