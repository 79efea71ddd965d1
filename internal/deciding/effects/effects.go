// Package effects reads off a change what a reviewer asks about: images, replicas, RBAC
// permissions, webhooks, API versions and other fields. It sees objects only after redaction.
package effects

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/refit-k8s/refit/internal/deciding/diff"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/redact"
)

// Of returns a change's effects, and whether it changes nothing but version labels.
func Of(c plan.Change, secrets *redact.Secrets) (all []model.Effect, versionOnly bool) {
	id := c.Object
	rawBefore := diff.Content(c.Before)
	rawAfter := diff.Content(c.After)
	before, after := secrets.Change(rawBefore, rawAfter)
	if after != nil {
		all = append(compare(model.OfImage, id, images(before), images(after)), gains(id, before, after)...)
	}
	all = append(all, compare(model.OfWebhook, id, webhooks(id, c.Before), webhooks(id, c.After))...)
	if model.Is(id, model.CRD) {
		all = append(all, compare(model.OfVersion, id, versions(c.Before), versions(c.After))...)
	}
	if before == nil || after == nil {
		return all, false
	}
	all = append(all, compare(model.OfReplicas, id, replicas(id, before), replicas(id, after))...)
	// Two hidden values look alike, so only the raw objects tell whether more changes than is shown.
	paths := fields.Differences(before, after)
	raw := fields.Differences(rawBefore, rawAfter)
	if model.Is(id, model.CRD) && !reflect.DeepEqual(c.Before.Object["spec"], c.After.Object["spec"]) {
		paths = append(paths, "spec")
		raw = append(raw, "spec")
	}
	for _, path := range paths {
		all = append(all, model.Effect{Topic: model.OfField, Object: id, Name: path})
	}
	return all, c.Action == plan.Updates && c.Detail == "" && len(raw) > 0 && !slices.ContainsFunc(raw, func(path string) bool { return !fields.VersionLabel(path) })
}

// compare returns an effect for each name that has another value afterwards.
func compare(topic string, id model.ObjectID, before, after map[string]string) (all []model.Effect) {
	for _, name := range sets.List(sets.KeySet(before).Union(sets.KeySet(after))) {
		if before[name] != after[name] {
			all = append(all, model.Effect{Topic: topic, Object: id, Name: name, From: before[name], To: after[name]})
		}
	}
	return all
}

// images are by container. That of a custom resource, such as a Prometheus, has no name.
func images(obj map[string]any) map[string]string {
	all := map[string]string{"": model.Text(obj, "spec", "image")}
	pod := model.PodSpec(&unstructured.Unstructured{Object: obj})
	for _, container := range append(model.Maps(pod, "initContainers"), model.Maps(pod, "containers")...) {
		all[model.Text(container, "name")] = model.Text(container, "image")
	}
	return all
}

// replicas has their number, under no name.
func replicas(id model.ObjectID, obj map[string]any) map[string]string {
	if n, _, _ := unstructured.NestedFieldNoCopy(obj, "spec", "replicas"); n != nil {
		return map[string]string{"": fmt.Sprint(n)}
	}
	if model.Is(id, model.Deployment, model.StatefulSet) {
		return map[string]string{"": "1"}
	}
	return nil
}

// webhooks has their failure policies, by name.
func webhooks(id model.ObjectID, obj *unstructured.Unstructured) map[string]string {
	all := map[string]string{}
	switch {
	case obj == nil:
	case model.Is(id, model.CRD) && model.Converts(obj):
		all["conversion"] = "Fail"
	case model.Is(id, model.MutatingWebhooks, model.ValidatingWebhooks):
		for _, webhook := range model.Maps(obj.Object, "webhooks") {
			all[model.Text(webhook, "name")] = cmp.Or(model.Text(webhook, "failurePolicy"), "Fail")
		}
	}
	return all
}

func versions(definition *unstructured.Unstructured) map[string]string {
	if definition == nil {
		return nil
	}
	all := map[string]string{}
	for _, v := range model.Maps(definition.Object, "spec", "versions") {
		if v["storage"] == true {
			all[model.Text(v, "name")] = "stored"
		} else if v["served"] == true {
			all[model.Text(v, "name")] = "served"
		}
	}
	return all
}
