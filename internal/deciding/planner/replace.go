package planner

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	helm "helm.sh/helm/v4/pkg/release/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/order"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/pass"
)

// replaceable lists, for the kinds that refit may delete and create, the fields
// that the server names when one of them cannot change. Ordinary mistakes come
// with the same status code, and in the same list.
var replaceable = map[schema.GroupKind][]string{
	model.Deployment:  {"spec.selector"},
	model.DaemonSet:   {"spec.selector"},
	model.StatefulSet: {"spec", "spec.selector", "spec.serviceName", claimTemplates, "spec.podManagementPolicy"},
	model.Job: {"spec.template", "spec.selector", "spec.completions", "spec.completionMode", "spec.podFailurePolicy",
		"spec.backoffLimitPerIndex", "spec.successPolicy", "spec.managedBy"},
	model.Service:            {"spec.clusterIP", "spec.clusterIPs", "spec.ipFamilies", "spec.loadBalancerClass", "spec.healthCheckNodePort"},
	model.RoleBinding:        {"roleRef"},
	model.ClusterRoleBinding: {"roleRef"},
	model.ConfigMap:          {"data", "binaryData", "immutable"},
	model.Secret:             {"data", "type", "immutable"},

	{Group: "storage.k8s.io", Kind: "StorageClass"}:     {"parameters", "provisioner", "reclaimPolicy", "volumeBindingMode"},
	{Group: "scheduling.k8s.io", Kind: "PriorityClass"}: {"value", "Value", "preemptionPolicy"},
	{Group: "storage.k8s.io", Kind: "CSIDriver"}:        {"spec.attachRequired", "spec.volumeLifecycleModes", "spec.podInfoOnMount", "spec.fsGroupPolicy", "spec.storageCapacity"},
	{Group: "networking.k8s.io", Kind: "IngressClass"}:  {"spec.controller"},
	{Group: "node.k8s.io", Kind: "RuntimeClass"}:        {"handler"},
	{Group: "discovery.k8s.io", Kind: "EndpointSlice"}:  {"addressType"},
	{Kind: "ResourceQuota"}:                             {"spec.scopes"},
}

// immutable returns the fields in a refused update for which the kind is replaced.
func immutable(id model.ObjectID, causes []metav1.StatusCause) (fixed, all []string) {
	for _, cause := range causes {
		cause.Field = strings.Replace(cause.Field, "attachedRequired", "attachRequired", 1) // the server misspells it
		all = append(all, cause.Field)
		if slices.ContainsFunc(replaceable[id.GroupKind()], func(field string) bool {
			return cause.Field == field || field != "spec" && (strings.HasPrefix(cause.Field, field+".") || strings.HasPrefix(cause.Field, field+"["))
		}) {
			fixed = append(fixed, cause.Field)
		}
	}
	return slices.Compact(fixed), slices.Compact(all)
}

// Immutable names the fields for which a dry run was refused though they could be created so, and says whether refit would replace the object.
func Immutable(o outline.Object) (names []string, replaces bool) {
	fixed, all := immutable(o.ID, apierr.Causes(o.DryRun.Err()))
	switch {
	case o.Live == nil || o.DryRun.Anew:
		return nil, false
	case len(fixed) > 0:
		return changedFields(o, fixed), renamedTemplates(o) == ""
	case o.DryRun.Value.CreateErr == nil:
		return all, false
	}
	return nil, false
}

// byInvalidUpdate reads a refused update. If the same object could be created,
// the fault lies in the change and not in the object.
func byInvalidUpdate(e pass.Env, objs outline.Objects, o outline.Object) outline.Fate {
	err := o.DryRun.Err()
	createErr := o.DryRun.Value.CreateErr
	fixed, all := immutable(o.ID, apierr.Causes(err))
	switch renamed := renamedTemplates(o); {
	case createErr != nil && len(fixed) == 0:
		refused(e, objs, o.ID, "patch", err)
		return o.Fate
	case len(fixed) == 0:
		return cannotChange(e, o, all[0], fmt.Sprintf("The change is refused, and refit never deletes a %s to make one: %v", o.ID.Kind, err))
	case renamed != "" && addsTemplates(o):
		return cannotAddTemplates(e, o)
	case renamed != "":
		return cannotChange(e, o, claimTemplates, renamed)
	case createErr != nil:
		refused(e, objs, o.ID, "create", createErr)
	}
	return replaceFor(e, o, strings.Join(changedFields(o, fixed), ", "))
}

func cannotChange(e pass.Env, o outline.Object, field, message string) outline.Fate {
	return unlessAllowed(e, check.ImmutableField.At(field).Block(o.ID, message,
		"keep the field as it is, or give the object a new name and move its contents yourself. If a hook removes the old object, {option}.", check.ImmutableField.Allow()), o.Fate)
}

// changedFields says more than the server, which names only a StatefulSet's spec.
func changedFields(o outline.Object, fixed []string) []string {
	if !slices.Equal(fixed, []string{"spec"}) {
		return fixed
	}
	if changed := differing(replaceable[model.StatefulSet], o.Live, o.Write.Object); len(changed) > 0 {
		return changed
	}
	return fixed
}

// differing returns the paths at which an object has values that an earlier one lacks.
func differing(paths []string, before, after *unstructured.Unstructured) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		old, _, _ := unstructured.NestedFieldNoCopy(before.Object, strings.Split(path, ".")...)
		next, _, _ := unstructured.NestedFieldNoCopy(after.Object, strings.Split(path, ".")...)
		if path == "spec.selector" {
			return reflect.DeepEqual(old, next) // it has no defaults
		}
		return path == "spec" || fields.Within(next, old)
	})
}

func replaceFor(e pass.Env, o outline.Object, field string) outline.Fate {
	if o.Hook != nil {
		return outline.Replace
	}
	message := field + " cannot change, so the object is deleted and created again."
	if order.Recreates(o.Write.Object) {
		message = field + " cannot change, so the object is replaced. Under Recreate, old pods end before new ones start."
	} else if model.RollsPods(o.ID) {
		message = field + " cannot change, so the object is replaced while its pods keep running."
	}
	if strings.Contains(field, claimTemplates) {
		message += " PVCs that exist stay as they are, but for their size."
	}
	e.Add(check.ImmutableField.At(field).Note(o.ID, message))
	if model.Is(o.ID, model.Service) {
		checkAddress(e, o)
	}
	return outline.Replace.Because(field + " cannot change")
}

// replaceAsPlanned deals with a replacement that needed no refusal to show it.
func replaceAsPlanned(e pass.Env, o outline.Object) outline.Fate {
	switch {
	case o.Hook != nil || o.Live == nil:
		return o.Fate
	case o.Live.GetDeletionTimestamp() != nil:
		return outline.Replace.Because("it is being deleted")
	}
	return replaceFor(e, o, "spec.clusterIP")
}

// losesHeadless finds a change that the server accepts and ignores.
func losesHeadless(o outline.Object) bool {
	want := o.Write.Object.Object
	addresses, _, _ := unstructured.NestedStringSlice(want, "spec", "clusterIPs")
	return model.Is(o.ID, model.Service) && model.Text(o.Live.Object, "spec", "clusterIP") == "None" &&
		model.Text(want, "spec", "clusterIP") == "" && model.Text(want, "spec", "type") != "ExternalName" && !slices.Contains(addresses, "None")
}

func checkAddress(e pass.Env, o outline.Object) {
	live := o.Live.Object
	address := model.Text(live, "spec", "clusterIP")
	lost := "its cluster IP " + address
	if model.Text(live, "spec", "type") == "LoadBalancer" {
		lost = "its load balancer"
	} else if address == "" || address == "None" || address == model.Text(o.Write.Object.Object, "spec", "clusterIP") {
		return
	}
	e.Add(check.ServiceAddress.Block(o.ID, "It must be replaced, and would lose "+lost+".",
		"keep the field as it is, or {option}.", check.ServiceAddress.Allow()))
}

// deletedFirst reports whether an object of that name must go first: one that is being deleted, or a hook's.
func deletedFirst(o outline.Object) bool {
	if o.Live != nil && o.Live.GetDeletionTimestamp() != nil {
		return true
	}
	// A Job or Pod that is only updated would not run again.
	return o.Hook != nil && !model.HoldsData(o.ID) && o.ID.Name != "" &&
		(len(o.Hook.DeletePolicies) == 0 || slices.Contains(o.Hook.DeletePolicies, helm.HookBeforeHookCreation) || model.Is(o.ID, model.Job, model.Pod))
}
