package planner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/owner"
)

// overlap keeps the old release of a move working until the new one is ready.
func overlap(e env, objs objects) objects {
	return objs.each(func(o *object) {
		o.late = model.Intercepts(o.ID) && o.restores != nil && o.write.Live == nil // it may have gone for not answering
		if !e.Moving() || o.hook != nil {
			return
		}
		o.late = model.Intercepts(o.ID)
		if model.Is(o.ID, model.RoleBinding, model.ClusterRoleBinding) && o.write.Live != nil {
			o.interim = withSubjectsOf(o.write.Object, o.write.Live)
		}
	})
}

// withSubjectsOf returns a binding with live's subjects too, or nil if it has them all.
func withSubjectsOf(want, live *unstructured.Unstructured) *unstructured.Unstructured {
	wanted := model.Maps(want.Object, "subjects")
	subjects, _ := want.Object["subjects"].([]any)
	both := slices.Clone(subjects)
	for _, subject := range model.Maps(live.Object, "subjects") {
		if !slices.ContainsFunc(wanted, func(w map[string]any) bool {
			return w["kind"] == subject["kind"] && w["name"] == subject["name"] && model.Text(w, "namespace") == model.Text(subject, "namespace")
		}) {
			both = append(both, subject)
		}
	}
	if len(both) == len(subjects) {
		return nil
	}
	out := manifest.CopyMetadata(want)
	out.Object["subjects"] = both
	return out
}

// moveOver carries what only the old release's objects hold to the new ones, or blocks.
func moveOver(e env, o outline) outline {
	if e.Moving() {
		made, heirOf := madeByOperator(e, o.pruning), counterparts(e, o.objects)
		checkEmptyPVCs(e, o.objects)
		checkOperatorPVCs(e, o, made, heirOf)
		checkAddresses(e, o, made, heirOf)
		o.carried = carryContents(e, o, heirOf)
	}
	return relocate(e, o)
}

// leftByMove returns the old release's objects that are deleted, of some kinds or of any.
func leftByMove(e env, pruning pruning, kinds ...schema.GroupKind) (all []*unstructured.Unstructured) {
	for _, d := range pruning.deletions {
		if owner.Of(d.Live, nil).Release == e.From.Release && (len(kinds) == 0 || model.Is(model.IDOf(d.Live), kinds...)) {
			all = append(all, d.Live)
		}
	}
	return all
}

// counterpart returns the source's object that takes the place of one of the old release's, or nil.
type counterpart func(old model.ObjectID) *object

// counterparts go by the same name, or the same but for what charts make of the release's.
func counterparts(e env, objs objects) counterpart {
	from, base := e.From.Release.Name, e.FromBase
	key := func(id model.ObjectID, name string) model.ObjectID { return model.NewID(id.GroupKind(), "", name) }
	byName, byStem := map[model.ObjectID]objects{}, map[model.ObjectID]objects{}
	for _, o := range objs.manifest().where(func(o object) bool { return !base.Lists(o.ID) }) {
		name, stemmed := key(o.ID, o.ID.Name), key(o.ID, stem(o.ID.Name, e.Release.Name, e.Source.Chart.Name()))
		byName[name], byStem[stemmed] = append(byName[name], o), append(byStem[stemmed], o)
	}
	return func(old model.ObjectID) *object {
		for _, found := range []objects{
			byName[key(old, old.Name)],
			byName[key(old, strings.Replace(old.Name, from, e.Release.Name, 1))],
			byStem[key(old, stem(old.Name, from, base.Chart.Name()))],
		} {
			if len(found) > 1 {
				found = found.where(func(o object) bool { return o.ID.Namespace == e.Release.Namespace })
			}
			if len(found) == 1 {
				return &found[0]
			}
		}
		return nil
	}
}

// stem undoes Helm's usual full name, which is RELEASE-CHART, or RELEASE if that has the chart's name in it.
func stem(name, release, chart string) string {
	return strings.TrimPrefix(strings.TrimPrefix(name+"-", release+"-"), chart+"-")
}

// operatorMade is a workload or a Service that goes with the custom resource that it was made from.
type operatorMade struct {
	live *unstructured.Unstructured
	from model.ObjectID
}

func madeByOperator(e env, pruning pruning) (made []operatorMade) {
	owned := &facts.Dependents{Roots: map[types.UID]model.ObjectID{}, Of: facts.OfKinds, Kinds: []schema.GroupKind{model.StatefulSet, model.Deployment, model.Pod, model.Service}}
	for _, old := range leftByMove(e, pruning) {
		if id := model.IDOf(old); model.Custom(id) {
			owned.Roots[old.GetUID()] = id
		}
	}
	if len(owned.Roots) == 0 {
		return nil
	}
	e.Ask(owned)
	found := slices.DeleteFunc(owned.Value, func(d model.Dependent) bool { return d.Remade() || !model.Is(d.ID, owned.Kinds...) })
	var ids []model.ObjectID
	for _, d := range found {
		ids = append(ids, d.ID)
	}
	live, err := e.Ask.Get(ids...), owned.Err()
	for _, d := range found {
		if err = cmp.Or(err, live[d.ID].Err()); live[d.ID].Value != nil {
			made = append(made, operatorMade{live[d.ID].Value, d.Root})
		}
	}
	if err != nil {
		e.Add(check.OperatorWorkloads.Block(whole, fmt.Sprintf("Which workloads and Services the operator has made from the release's custom resources is unknown: %v.", err),
			"get the RBAC permission to read them, or {option}.", check.Unreadable.Allow()))
	}
	return made
}
