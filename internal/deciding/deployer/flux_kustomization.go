package deployer

import (
	"cmp"
	"fmt"
	"strings"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/owner"
)

// kustomizeController follows internal/controller/kustomization_controller.go of Flux's kustomize-controller 1.9.
type kustomizeController struct{}

const fluxPrefix = "kustomize.toolkit.fluxcd.io/"

// says reports whether an object has one of Flux's settings, as a label or as an annotation.
func says(obj *unstructured.Unstructured, key, value string) bool {
	return obj != nil && (strings.EqualFold(obj.GetLabels()[fluxPrefix+key], value) || strings.EqualFold(obj.GetAnnotations()[fluxPrefix+key], value))
}

func ignoredByFlux(obj *unstructured.Unstructured) bool {
	return says(obj, "reconcile", kustomizev1.DisabledValue) || says(obj, "ssa", kustomizev1.IgnoreValue)
}

func sparedByFlux(obj *unstructured.Unstructured) bool {
	return ignoredByFlux(obj) || says(obj, "prune", kustomizev1.DisabledValue)
}

func (c kustomizeController) Deploy(before, after *Unit, live facts.Objects) Deployment {
	spec := settings[kustomizev1.Kustomization](after).Spec
	d := Deployment{Tool: "Flux", Action: Applies, AllOrNothing: true, Fixes: Fixes{
		Immutable: "annotate it with " + fluxPrefix + "force: enabled, so that Flux deletes and creates it",
		Namespace: "add the Namespace to a Kustomization",
	}}
	for _, o := range after.Have().Objects {
		write := Write{Object: o, Shared: model.Is(o.ID, model.Namespace) && sparedByFlux(o.Body)}
		switch obj := live[o.ID].Value; {
		case ignoredByFlux(o.Body) || ignoredByFlux(obj):
			write.When = Never
		case says(o.Body, "ssa", kustomizev1.IfNotPresentValue):
			write.When = IfAbsent
		case spec.Force || says(o.Body, "force", kustomizev1.EnabledValue) || says(obj, "force", kustomizev1.EnabledValue):
			write.Recreate = IfRefused
		}
		d.Writes = append(d.Writes, write)
	}
	if spec.Prune {
		d.Deletions = c.deletes(after, dropped(before.Have(), after.Have()), live, Deletion{
			Cause:  fmt.Sprintf("Flux prunes it, since %s no longer has it.", after.ID),
			Fix:    "first merge the annotation " + fluxPrefix + "prune: disabled on it",
			Yields: true,
		})
	}
	return d
}

func (c kustomizeController) Remove(unit *Unit, live facts.Objects) []Deletion {
	k := settings[kustomizev1.Kustomization](unit)
	policy := k.GetDeletionPolicy()
	if k.Spec.Suspend || policy == kustomizev1.DeletionPolicyOrphan || policy == kustomizev1.DeletionPolicyMirrorPrune && !k.Spec.Prune {
		return nil
	}
	return c.deletes(unit, unit.Have().Objects, live, Deletion{
		Cause: fmt.Sprintf("Flux deletes it along with %s.", unit.ID),
		Fix:   "first merge deletionPolicy: Orphan for " + unit.ID.String(),
	})
}

// deletes leaves out the objects that are marked to stay, or for another Kustomization.
func (c kustomizeController) deletes(unit *Unit, objects []model.Object, live facts.Objects, template Deletion) (deletions []Deletion) {
	for _, o := range objects {
		obj := asItIs(o, live)
		if obj != nil && !sparedByFlux(obj) && (obj.GetUID() == "" || c.Holds(unit, obj)) {
			template.ID = o.ID
			deletions = append(deletions, template)
		}
	}
	return deletions
}

func (kustomizeController) Holds(unit *Unit, live *unstructured.Unstructured) bool {
	return owner.Of(live, nil).Manager == owner.Manager{Kind: owner.Kustomization, Name: model.Path(unit.ID)}
}

func (kustomizeController) Order(unit *Unit) Order {
	return dependsOn(unit, Kustomization, settings[kustomizev1.Kustomization](unit).Spec.DependsOn)
}

func dependsOn(unit *Unit, kind schema.GroupKind, references []meta.DependencyReference) Order {
	return Order{
		Needs: model.Map(references, func(r meta.DependencyReference) model.ObjectID {
			return model.NewID(kind, cmp.Or(r.Namespace, unit.ID.Namespace), r.Name)
		}),
		After: func(other *Unit) string {
			return fmt.Sprintf("add dependsOn: [{name: %s, namespace: %s}] to %s", other.ID.Name, other.ID.Namespace, unit.ID)
		},
	}
}

// folder is applied as by a Kustomization that prunes, with none of its settings.
type folder struct{}

func (folder) Deploy(before, after *Unit, live facts.Objects) Deployment {
	pruning := *after
	pruning.Object = &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"prune": true}}}
	return kustomizeController{}.Deploy(before, &pruning, live)
}

func (folder) Remove(*Unit, facts.Objects) []Deletion       { return nil }
func (folder) Holds(*Unit, *unstructured.Unstructured) bool { return false }
func (folder) Order(*Unit) Order                            { return Order{} }
