package planner

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/statefulset"
)

const claimTemplates = "spec.volumeClaimTemplates"

func templatesOf(workload *unstructured.Unstructured) []map[string]any {
	return model.Maps(workload.Object, "spec", "volumeClaimTemplates")
}

func templateName(template map[string]any) string { return model.Text(template, "metadata", "name") }

func templateNames(workload *unstructured.Unstructured) []string {
	return slices.Sorted(slices.Values(model.Map(templatesOf(workload), templateName)))
}

// renamedTemplates says why a StatefulSet's replacement would not find its PVCs, or returns "".
func renamedTemplates(o outline.Object) string {
	old := strings.Join(templateNames(o.Live), " ")
	next := strings.Join(templateNames(o.Write.Object), " ")
	if old == next {
		return ""
	}
	return fmt.Sprintf("Its volumeClaimTemplates are renamed from [%s] to [%s], so its pods would lose their PVCs or come back with new, empty ones.", old, next)
}

func addsTemplates(o outline.Object) bool {
	next := templateNames(o.Write.Object)
	return !slices.ContainsFunc(templateNames(o.Live), func(name string) bool { return !slices.Contains(next, name) })
}

// cannotAddTemplates blocks, since the controller would try for ever to add the volume to the running pods.
func cannotAddTemplates(e pass.Env, o outline.Object) outline.Fate {
	fix := "run `" + check.DeleteCommand(o.ID) + "`, which stops its pods and keeps their PVCs, and then this again."
	if statefulset.Deletes(o.Live, statefulset.WhenDeleted) {
		fix = "first deploy whenDeleted: Retain. Then " + fix
	}
	return unlessAllowed(e, check.ImmutableField.At(claimTemplates).Block(o.ID, "It gains a volumeClaimTemplate, and a running pod cannot gain a volume.",
		fix+" If a hook removes the old object, {option}.", check.ImmutableField.Allow()), o.Fate)
}

func requested(claim map[string]any) *resource.Quantity {
	size, _ := resource.ParseQuantity(fmt.Sprint(model.Value(claim, "spec", "resources", "requests", "storage"))) // the server refuses a bad one
	return &size
}

// growClaims gives the PVCs of a StatefulSet the size to which its templates grow.
func growClaims(e pass.Env, objs outline.Objects) (steps []plan.Step) {
	for _, o := range objs.Manifest().Active() {
		templates := growingTemplates(o)
		if len(templates) == 0 {
			continue
		}
		pvcs, err := e.Ask.Objects(facts.Query{Kind: model.PVC, Namespace: o.ID.Namespace})
		if err != nil {
			e.Add(check.Unreadable.Block(o.ID, fmt.Sprintf("Its PVCs must grow, and could not be listed: %v.", err), "get the RBAC permission to list them, or {option}.", check.Unreadable.Allow()))
		}
		for _, template := range templates {
			steps = append(steps, grow(e, o.ID, template, smallerThan(template, o.ID, pvcs))...)
		}
	}
	return steps
}

// growingTemplates compares with the record, since a run that was stopped may have replaced the live object already.
func growingTemplates(o outline.Object) []map[string]any {
	if !model.Is(o.ID, model.StatefulSet) || o.Write.Previous == nil {
		return nil
	}
	return slices.DeleteFunc(templatesOf(o.Write.Object), func(template map[string]any) bool {
		return !slices.ContainsFunc(templatesOf(o.Write.Previous), func(old map[string]any) bool {
			return templateName(old) == templateName(template) && requested(old).Cmp(*requested(template)) < 0
		})
	})
}

// smallerThan picks a template's PVCs. It passes over one that is not bound, since Kubernetes resizes no such.
func smallerThan(template map[string]any, set model.ObjectID, pvcs []*unstructured.Unstructured) []*unstructured.Unstructured {
	return slices.DeleteFunc(slices.Clone(pvcs), func(pvc *unstructured.Unstructured) bool {
		own := len(statefulset.Pods(templateName(template)+"-"+set.Name, []string{pvc.GetName()})) > 0
		return !own || model.Text(pvc.Object, "status", "phase") != "Bound" || requested(pvc.Object).Cmp(*requested(template)) >= 0
	})
}

func classOf(pvc *unstructured.Unstructured) model.ObjectID {
	return model.NewID(model.StorageClass, "", model.Text(pvc.Object, "spec", "storageClassName"))
}

func grow(e pass.Env, set model.ObjectID, template map[string]any, pvcs []*unstructured.Unstructured) (steps []plan.Step) {
	size := requested(template).String()
	classes := e.Ask.Get(slices.DeleteFunc(model.Map(pvcs, classOf), func(id model.ObjectID) bool { return id.Name == "" })...)
	for _, id := range slices.SortedFunc(maps.Keys(classes), model.CompareIDs) {
		e.Unreadable(id, classes[id].Err())
	}
	var fixed []model.ObjectID
	for _, pvc := range pvcs {
		if class := classes[classOf(pvc)].Value; class == nil || class.Object["allowVolumeExpansion"] != true {
			fixed = append(fixed, model.IDOf(pvc))
			continue
		}
		patch := map[string]any{"spec": map[string]any{"resources": map[string]any{"requests": map[string]any{"storage": size}}}}
		steps = append(steps, plan.Patch{ID: model.IDOf(pvc), Live: pvc, Patch: patch, Manager: fields.Replacer, Action: plan.Updates, Detail: "it grows to " + size})
	}
	if len(fixed) > 0 {
		e.Add(check.ClaimsStaySmall.At(claimTemplates).Of(fixed).Block(set,
			fmt.Sprintf("Its template %s grows to %s, and these PVCs have no StorageClass that lets them: %s.", templateName(template), size, model.FewPaths(fixed)),
			"set allowVolumeExpansion if the storage can do that, or {option} to give only new pods the size.", check.ClaimsStaySmall.Allow()))
	}
	return steps
}
