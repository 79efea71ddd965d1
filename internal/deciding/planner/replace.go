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
	{Group: "storage.k8s.io", Kind: "CSIDriver"}:        {"spec.attachRequired", "spec.volumeLifecycleModes", "spec.podInfoOnMount", "spec.fsGroupPolicy", "spec.storageCapacity"},
	{Group: "networking.k8s.io", Kind: "IngressClass"}:  {"spec.controller"},
	{Group: "node.k8s.io", Kind: "RuntimeClass"}:        {"handler"},
	{Group: "discovery.k8s.io", Kind: "EndpointSlice"}:  {"addressType"},
	{Kind: "ResourceQuota"}:                             {"spec.scopes"},
}

// immutable returns the fields in a refused update for which the kind is replaced.
func immutable(id model.ObjectID, err error) (fixed, all []string) {
	for _, cause := range apierr.Causes(err) {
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

// readInvalid reads a refused update. If the same object could be created,
// the fault lies in the change and not in the object.
func readInvalid(e env, objs objects, o *object) {
	err, createErr := o.dryRun.Err(), o.dryRun.Value.CreateErr
	fixed, all := immutable(o.ID, err)
	switch {
	case createErr != nil && len(fixed) == 0:
		refused(e, objs, o.ID, "patch", err)
	case len(fixed) == 0:
		o.cannotChange(e, all[0], fmt.Sprintf("The change is refused, and refit never deletes a %s to make one: %v", o.ID.Kind, err))
	case samePVCs(e, o):
		if createErr != nil {
			refused(e, objs, o.ID, "create", createErr)
		}
		replaceFor(e, o, strings.Join(changedFields(*o, fixed), ", "))
	}
}

func (o *object) cannotChange(e env, field, message string) {
	o.blockUnlessAllowed(e, check.ImmutableField.At(field).Block(o.ID, message,
		"keep the field as it is, or give the object a new name and move its contents yourself. If a hook removes the old object, {option}.", check.ImmutableField.Allow()))
}

// changedFields says more than the server, which names only a StatefulSet's spec.
func changedFields(o object, fixed []string) []string {
	if !slices.Equal(fixed, []string{"spec"}) {
		return fixed
	}
	if changed := differing(replaceable[model.StatefulSet], o.write.Live, o.write.Object, func(live, want any) bool { return fields.Within(want, live) }); len(changed) > 0 {
		return changed
	}
	return fixed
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

func templateNames(workload *unstructured.Unstructured) (names []string) {
	for _, template := range model.Maps(workload.Object, "spec", "volumeClaimTemplates") {
		names = append(names, model.Text(template, "metadata", "name"))
	}
	slices.Sort(names)
	return names
}

// samePVCs checks that a StatefulSet's replacement would find its PVCs.
func samePVCs(e env, o *object) bool {
	old, next := templateNames(o.write.Live), templateNames(o.write.Object)
	if !slices.Equal(old, next) {
		o.cannotChange(e, "spec.volumeClaimTemplates", fmt.Sprintf(
			"Its volumeClaimTemplates are renamed from [%s] to [%s], so its pods would lose their PVCs or come back with new, empty ones.",
			strings.Join(old, " "), strings.Join(next, " ")))
	}
	return slices.Equal(old, next)
}

func replaceFor(e env, o *object, field string) {
	o.write.Replace = true
	if o.hook != nil {
		return
	}
	o.decide(replace, field+" cannot change")
	message := field + " cannot change, so the object is deleted and created again."
	if recreates(o.write.Object) {
		message = field + " cannot change, so the object is replaced. Under Recreate, old pods end before new ones start."
	} else if model.RollsPods(o.ID) {
		message = field + " cannot change, so the object is replaced while its pods keep running."
	}
	if strings.Contains(field, "volumeClaimTemplates") {
		message += " PVCs that exist stay as they are."
	}
	e.Add(check.ImmutableField.At(field).Note(o.ID, message))
	if model.Is(o.ID, model.Service) {
		checkAddress(e, *o)
	}
}

// replaceAsPlanned deals with a replacement that needed no refusal to show it.
func replaceAsPlanned(e env, o *object) {
	switch {
	case o.hook != nil:
	case o.write.Live.GetDeletionTimestamp() != nil:
		o.decide(replace, "it is being deleted")
	default:
		replaceFor(e, o, "spec.clusterIP")
	}
}

// losesHeadless finds a change that the server accepts and ignores.
func losesHeadless(o object) bool {
	want := o.write.Object.Object
	addresses, _, _ := unstructured.NestedStringSlice(want, "spec", "clusterIPs")
	return model.Is(o.ID, model.Service) && model.Text(o.write.Live.Object, "spec", "clusterIP") == "None" &&
		model.Text(want, "spec", "clusterIP") == "" && model.Text(want, "spec", "type") != "ExternalName" && !slices.Contains(addresses, "None")
}

func checkAddress(e env, o object) {
	live := o.write.Live.Object
	address := model.Text(live, "spec", "clusterIP")
	lost := "its cluster IP " + address
	if model.Text(live, "spec", "type") == "LoadBalancer" {
		lost = "its load balancer"
	} else if address == "" || address == "None" || address == model.Text(o.write.Object.Object, "spec", "clusterIP") {
		return
	}
	e.Add(check.ServiceAddress.Block(o.ID, "It must be replaced, and would lose "+lost+".",
		"keep the field as it is, or {option}.", check.ServiceAddress.Allow()))
}

// deletedFirst reports whether an object of that name must go first: one that is being deleted, or a hook's.
func deletedFirst(o object) bool {
	if o.write.Live != nil && o.write.Live.GetDeletionTimestamp() != nil {
		return true
	}
	// A Job or Pod that is only updated would not run again.
	return o.hook != nil && !model.HoldsData(o.ID) && o.ID.Name != "" &&
		(len(o.hook.DeletePolicies) == 0 || slices.Contains(o.hook.DeletePolicies, helm.HookBeforeHookCreation) || model.Is(o.ID, model.Job, model.Pod))
}
