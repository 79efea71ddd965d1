package deployer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/fields"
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

// losesTypos reports whether Flux drops unknown fields of an object in silence, as it passes it through its Go type.
func losesTypos(o model.Object) bool {
	if o.Body == nil || model.Is(o.ID, model.Role, model.ClusterRole) {
		return false
	}
	typos, typed := fields.Typos(o.Body)
	return typed && len(typos) > 0
}

// prunesFirst reports whether a Kustomization may meet the new revision with its old prune: true, before its parent has updated it.
func (c kustomizeController) prunesFirst(before, after *Unit) bool {
	return before != nil && settings[kustomizev1.Kustomization](before).Spec.Prune && !settings[kustomizev1.Kustomization](before).Spec.Suspend &&
		(after.Parent == nil || !slices.Contains(c.Order(before).Needs, after.Parent.ID))
}

func (c kustomizeController) Deploy(before, after *Unit, live facts.Objects) Deployment {
	spec := settings[kustomizev1.Kustomization](after).Spec
	d := Deployment{Tool: "Flux", Action: Applies, AllOrNothing: true, Fixes: Fixes{
		Immutable: "annotate it with " + fluxPrefix + "force: enabled, so that Flux deletes and creates it",
		Namespace: "add the Namespace to a Kustomization",
	}}
	for _, o := range after.Have().Objects {
		write := Write{Object: o, Lenient: losesTypos(o), Shared: model.Is(o.ID, model.Namespace) && sparedByFlux(o.Body)}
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
	} else if c.prunesFirst(before, after) {
		d.Deletions = c.deletes(after, dropped(before.Have(), after.Have()), live, Deletion{
			Cause:  fmt.Sprintf("Flux can prune it before %s gets its prune: false.", after.ID),
			Fix:    "first merge prune: false alone",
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
	d := kustomizeController{}.Deploy(before, &pruning, live)
	for i := range d.Writes {
		d.Writes[i].Lenient = false // the tool is not known, and kubectl refuses unknown fields
	}
	return d
}

func (folder) Remove(*Unit, facts.Objects) []Deletion       { return nil }
func (folder) Holds(*Unit, *unstructured.Unstructured) bool { return false }
func (folder) Order(*Unit) Order                            { return Order{} }
