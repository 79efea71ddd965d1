// Package move finds what must follow a release or an object to another name or namespace, and what cannot.
package move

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
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/owner"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// Overlap lets the bindings of a move grant to both releases until the new one is ready.
func Overlap(e pass.Env, objs outline.Objects) outline.Objects {
	return objs.Decide(func(o outline.Object) outline.Decision {
		if e.Moving() && o.Hook == nil && o.Live != nil && model.Is(o.ID, model.RoleBinding, model.ClusterRoleBinding) {
			o.Interim = withSubjectsOf(o.Write.Object, o.Live)
		}
		return o.Decision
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

// Over carries what only the old objects hold to those that take their places, or blocks.
func Over(e pass.Env, o outline.Outline) outline.Outline {
	if base := cmp.Or(e.FromBase, e.Base); base != nil {
		successorOf := counterparts(e, base, o)
		checkParted(e, o, base, successorOf)
		o.Carried = carryContents(e, o, successorOf)
	}
	return relocate(e, o)
}

// Check is Over for a unit of a repository, whose deployer carries nothing.
func Check(e pass.Env, o outline.Outline) { checkParted(e, o, nil, renamed(nil, o)) }

// checkParted finds the data and the addresses that stay behind when a release moves, or when an upgrade renames its objects. base may be nil.
func checkParted(e pass.Env, o outline.Outline, base *model.Record, successorOf counterpart) {
	var made []operatorMade
	if !o.Offline {
		made = madeByOperator(e, replaced(e, o.Leaving(), successorOf))
	}
	checkVolumes(e, o)
	checkOperatorPVCs(e, o, made, successorOf)
	checkAddresses(e, o, base, made, successorOf)
}

// replaced returns those of some objects that are the old release's, or that an upgrade renames.
func replaced(e pass.Env, leaving []*unstructured.Unstructured, successorOf counterpart) []*unstructured.Unstructured {
	return slices.DeleteFunc(leaving, func(old *unstructured.Unstructured) bool {
		if e.Moving() {
			return owner.Of(old, nil).Release != e.From.Release
		}
		return successorOf(model.IDOf(old)) == nil
	})
}

// left returns the objects of some kinds that are replaced and deleted.
func left(e pass.Env, o outline.Outline, successorOf counterpart, kinds ...schema.GroupKind) []*unstructured.Unstructured {
	deleted, _ := outline.Split(o.Pruning.Deletions, func(id model.ObjectID) bool { return model.Is(id, kinds...) })
	return replaced(e, model.Map(deleted, func(d plan.Deletion) *unstructured.Unstructured { return d.Live }), successorOf)
}

// counterpart returns the source's object that takes the place of one of the old release's, or nil.
type counterpart func(old model.ObjectID) *outline.Object

// counterparts go by the same name, or the same but for what charts make of the release's.
func counterparts(e pass.Env, base *model.Record, planned outline.Outline) counterpart {
	if !e.Moving() {
		return renamed(base, planned)
	}
	objs := planned.Objects
	key := func(id model.ObjectID, name string) model.ObjectID { return model.NewID(id.GroupKind(), "", name) }
	byName := map[model.ObjectID]outline.Objects{}
	byStem := map[model.ObjectID]outline.Objects{}
	for _, o := range objs.Manifest().Where(func(o outline.Object) bool { return !base.Lists(o.ID) }) {
		name := key(o.ID, o.ID.Name)
		stemmed := key(o.ID, stem(o.ID.Name, e.Release.Name, e.Source.Chart.Name()))
		byName[name] = append(byName[name], o)
		byStem[stemmed] = append(byStem[stemmed], o)
	}
	return func(old model.ObjectID) *outline.Object {
		for _, found := range []outline.Objects{
			byName[key(old, old.Name)],
			byName[key(old, strings.Replace(old.Name, base.Name, e.Release.Name, 1))],
			byStem[key(old, stem(old.Name, base.Name, base.Chart.Name()))],
		} {
			if len(found) > 1 {
				found = found.Where(func(o outline.Object) bool { return o.ID.Namespace == e.Release.Namespace })
			}
			if len(found) == 1 {
				return &found[0]
			}
		}
		return nil
	}
}

// renamed pairs an upgrade's objects: those of one name in two namespaces, the one of a kind that goes
// with the one that comes, or else those whose names end in the same word.
func renamed(base *model.Record, planned outline.Outline) counterpart {
	coming := map[schema.GroupKind]outline.Objects{}
	for _, o := range planned.Objects.Manifest() {
		if o.Is(outline.Create) || base != nil && !base.Lists(o.ID) {
			coming[o.ID.GroupKind()] = append(coming[o.ID.GroupKind()], o)
		}
	}
	going := map[schema.GroupKind]int{}
	for _, live := range planned.Leaving() {
		going[model.IDOf(live).GroupKind()]++
	}
	return func(old model.ObjectID) *outline.Object {
		found := coming[old.GroupKind()]
		if namesakes := found.Where(func(o outline.Object) bool { return o.ID.Name == old.Name }); len(namesakes) == 1 {
			return &namesakes[0]
		}
		if len(found) > 1 || going[old.GroupKind()] > 1 || model.Is(old, model.Secret, model.ConfigMap) { // which come and go for many reasons
			found = found.Where(func(o outline.Object) bool { return lastWord(o.ID) == lastWord(old) })
		}
		if len(found) != 1 {
			return nil
		}
		return &found[0]
	}
}

func lastWord(id model.ObjectID) string { return id.Name[strings.LastIndex(id.Name, "-")+1:] }

// stem undoes Helm's usual full name, which is RELEASE-CHART, or RELEASE if that has the chart's name in it.
func stem(name, release, chart string) string {
	return strings.TrimPrefix(strings.TrimPrefix(name+"-", release+"-"), chart+"-")
}

// operatorMade is a workload or a Service that goes with the custom resource that it was made from.
type operatorMade struct {
	live *unstructured.Unstructured
	from model.ObjectID
}

func madeByOperator(e pass.Env, left []*unstructured.Unstructured) (made []operatorMade) {
	owned := &facts.Dependents{Roots: map[types.UID]model.ObjectID{}, Of: facts.OfKinds, Kinds: []schema.GroupKind{model.StatefulSet, model.Deployment, model.Pod, model.Service}}
	for _, old := range left {
		if id := model.IDOf(old); model.Custom(id) {
			owned.Roots[old.GetUID()] = id
		}
	}
	if len(owned.Roots) == 0 {
		return nil
	}
	err := e.Ask.One(owned)
	found := slices.DeleteFunc(owned.Value, func(d model.Dependent) bool { return d.Remade() || !model.Is(d.ID, owned.Kinds...) })
	ids := model.Map(found, func(d model.Dependent) model.ObjectID { return d.ID })
	live := e.Ask.Get(ids...)
	for _, d := range found {
		err = cmp.Or(err, live[d.ID].Err())
		if live[d.ID].Value != nil {
			made = append(made, operatorMade{live[d.ID].Value, d.Root})
		}
	}
	if err != nil {
		e.Add(check.OperatorWorkloads.Block(pass.Whole, fmt.Sprintf("Which workloads and Services the operator has made from the release's custom resources is unknown: %v.", err),
			"get the RBAC permission to read them, or {option}.", check.Unreadable.Allow()))
	}
	return made
}

// MarkStaying gives the new release of a move the CRDs that stay as they are.
func MarkStaying(e pass.Env, objs outline.Objects) (steps []plan.Step) {
	for _, o := range objs {
		if live := o.Live; o.Is(outline.StaysLive) && live != nil && owner.Of(live, e.Own()).Is(e.From) {
			steps = append(steps, plan.Patch{ID: o.ID, Live: live, Patch: owner.MarkPatch(e.Release), Action: plan.Adopts, Detail: "from release " + e.From.Release.String()})
		}
	}
	return steps
}
