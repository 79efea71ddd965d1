package flux

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// cached returns one repository's objects of a watched resource.
func cached(resource schema.GroupVersionResource, id string) (all []*unstructured.Unstructured) {
	for _, item := range watched.ForResource(resource).Informer().GetStore().List() {
		if obj := item.(*unstructured.Unstructured); strings.HasPrefix(obj.GetNamespace(), id+"-") {
			all = append(all, obj)
		}
	}
	return all
}

// unit is a Kustomization or a HelmRelease.
type unit struct {
	*unstructured.Unstructured
	resource schema.GroupVersionResource
	spec     struct {
		Suspend   bool        `json:"suspend"`
		DependsOn []reference `json:"dependsOn"`
	}
	status unitStatus
}

type reference struct {
	Name string `json:"name"`
}

type unitStatus struct {
	Conditions             []metav1.Condition `json:"conditions"`
	ObservedGeneration     int64              `json:"observedGeneration"`
	LastHandledReconcileAt string             `json:"lastHandledReconcileAt"`
	LastAttemptedRevision  string             `json:"lastAttemptedRevision"`
	Failures               int64              `json:"upgradeFailures"`
	History                []struct {
		Digest string `json:"digest"`
	} `json:"history"`
}

// units are by their names in refit's findings.
type units map[string]unit

func unitsOf(repository string) units {
	all := units{}
	for _, resource := range []schema.GroupVersionResource{kustomizations, helmReleases} {
		for _, obj := range cached(resource, repository) {
			u := unit{Unstructured: obj, resource: resource}
			spec, _ := obj.Object["spec"].(document)
			status, _ := obj.Object["status"].(document)
			_ = runtime.DefaultUnstructuredConverter.FromUnstructured(spec, &u.spec) // their CRDs have these types
			_ = runtime.DefaultUnstructuredConverter.FromUnstructured(status, &u.status)
			all[idOf(obj).String()] = u
		}
	}
	return all
}

func idOf(obj *unstructured.Unstructured) id {
	return id{obj.GetKind(), obj.GetNamespace(), obj.GetName()}
}

func (u unit) ready() metav1.Condition {
	if c := meta.FindStatusCondition(u.status.Conditions, "Ready"); c != nil {
		return *c
	}
	return metav1.Condition{Status: metav1.ConditionUnknown}
}

func (u unit) failing() bool { return !u.spec.Suspend && u.ready().Status == metav1.ConditionFalse }

// waitsFor reports whether a unit is held up by a dependency that exists, and for which test holds.
func (all units) waitsFor(u unit, test func(unit) bool) bool {
	return u.ready().Reason == "DependencyNotReady" && slices.ContainsFunc(u.spec.DependsOn, func(ref reference) bool {
		other, found := all[id{u.GetKind(), u.GetNamespace(), ref.Name}.String()]
		return found && test(other)
	})
}

// stuck leaves out a unit that only waits for another which is.
func (all units) stuck(name string) bool {
	u, found := all[name]
	return found && u.failing() && !all.waitsFor(u, unit.failing)
}

// heldUp reports whether a unit has not had its turn, since its dependency or its parent is stuck.
func (all units) heldUp(name string) bool {
	u, found := all[name]
	if !found {
		return false
	}
	const prefix = "kustomize.toolkit.fluxcd.io/"
	parent := id{"Kustomization", u.GetLabels()[prefix+"namespace"], u.GetLabels()[prefix+"name"]}
	return all.waitsFor(u, unit.failing) || all.stuck(parent.String())
}

// busy reports whether a unit is on its way to another state.
func (all units) busy(u unit) bool {
	ready := u.ready()
	progress := meta.FindStatusCondition(u.status.Conditions, "Reconciling")
	switch {
	case u.GetDeletionTimestamp() != nil:
		return true
	case u.spec.Suspend:
		return false
	case ready.Status == metav1.ConditionUnknown || max(ready.ObservedGeneration, u.status.ObservedGeneration) != u.GetGeneration():
		return true
	case ready.Reason == "DependencyNotReady":
		return !all.waitsFor(u, unit.failing) && !strings.Contains(ready.Message, "not found")
	case u.resource == helmReleases && (ready.Reason == "SourceNotReady" || ready.Reason == "ArtifactFailed"):
		return !strings.Contains(ready.Message, "InvalidChartReference")
	}
	return ready.Status == metav1.ConditionTrue && progress != nil
}

// state is the same for as long as nothing happens to a unit.
func (u unit) state() string {
	releases := u.status.History
	if u.resource == kustomizations {
		releases = nil
	}
	return fmt.Sprint(u.GetUID(), u.GetGeneration(), u.ready().Status, u.ready().Reason, u.status.LastAttemptedRevision, u.status.Failures, releases)
}
