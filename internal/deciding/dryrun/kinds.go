package dryrun

import (
	"reflect"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/runtime"
)

// kinds has the rules of the built-in kinds. Of any other, only the types and the metadata are checked.
var kinds = []rules{
	deployments, daemonSets, replicaSets, statefulSets, jobs, cronJobs, pods,
	services, ingresses, ingressClasses, networkPolicies, endpointSlices,
	configMaps, secrets, namespaces, serviceAccounts, resourceQuotas,
	claims, volumes, storageClasses, csiDrivers,
	roles, clusterRoles, roleBindings, clusterRoleBindings,
	disruptionBudgets, autoscalers, priorityClasses, runtimeClasses,
	validatingWebhooks, mutatingWebhooks,
}

// rules is a kind of any Go type.
type rules interface {
	goType() reflect.Type
	name(v verdict) validation.ValidateNameFunc
	keep(v verdict, next, old runtime.Object)
	validate(v *verdict, obj runtime.Object)
	update(v *verdict, next, old runtime.Object)
}

func rulesOf(obj runtime.Object) rules {
	for _, kind := range kinds {
		if kind.goType() == reflect.TypeOf(obj) {
			return kind
		}
	}
	return kind[runtime.Object]{Name: always(anyName)}
}

// kind says what the server does with objects of one Go type. Each field may be nil.
type kind[T runtime.Object] struct {
	// Name is the rule for names, by default that of DNS subdomains.
	Name func(v verdict) validation.ValidateNameFunc
	// Keep changes next as the server does before it validates an update.
	Keep func(v verdict, next, old T)
	// Validate finds what is wrong with an object in itself, and Update what is wrong with a change.
	Validate func(v *verdict, obj T)
	Update   func(v *verdict, next, old T)
}

func (kind[T]) goType() reflect.Type { return reflect.TypeFor[T]() }

func (k kind[T]) name(v verdict) validation.ValidateNameFunc {
	if k.Name == nil {
		return validation.NameIsDNSSubdomain
	}
	return k.Name(v)
}

func (k kind[T]) keep(v verdict, next, old runtime.Object) {
	if k.Keep != nil {
		k.Keep(v, next.(T), old.(T))
	}
}

func (k kind[T]) validate(v *verdict, obj runtime.Object) {
	if k.Validate != nil {
		k.Validate(v, obj.(T))
	}
}

func (k kind[T]) update(v *verdict, next, old runtime.Object) {
	if k.Update != nil {
		k.Update(v, next.(T), old.(T))
	}
}

func always(rule validation.ValidateNameFunc) func(verdict) validation.ValidateNameFunc {
	return func(verdict) validation.ValidateNameFunc { return rule }
}

// anyName is the rule that holds for all kinds.
func anyName(name string, _ bool) []string { return content.IsPathSegmentName(name) }
