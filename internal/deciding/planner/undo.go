package planner

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/release"
)

// withGivenBack returns the source of an undo: the previous revision, and the
// objects that the failed one took from others, as those had them. moved is the
// record of a release that was being moved, or nil.
func withGivenBack(previous *model.Rendered, failed, moved *model.Record, adopted []*unstructured.Unstructured) *model.Rendered {
	out := *previous
	out.Objects = slices.Clone(previous.Objects)
	giveBack := func(o model.Object) {
		listed := slices.ContainsFunc(out.Objects, func(other model.Object) bool { return other.ID == o.ID })
		if !listed && failed.Lists(o.ID) && !amongCRDs(o) {
			o.Foreign = true
			out.Objects = append(out.Objects, o)
		}
	}
	if moved != nil {
		for _, o := range moved.Objects {
			o.Body = release.Mark(o.Body, moved.ID())
			giveBack(o)
		}
	}
	for _, live := range adopted {
		giveBack(model.Object{ID: model.IDOf(live), Body: &unstructured.Unstructured{Object: fields.Content(fields.Applied(live))}})
	}
	manifest.Sort(out.Objects)
	return &out
}

// created lists what the failed run, or one that it resumed, created.
func created(e env, objs objects) (all []removal) {
	failed := e.History.Latest()
	for _, o := range failed.Objects {
		if !slices.Contains(failed.Extra.Existed, o.ID) && !e.History.Base().Lists(o.ID) && !amongCRDs(o) && o.ID.Name != "" {
			all = append(all, removalFrom(failed, o))
		}
	}
	all = unwanted(e, objs, all)
	for _, id := range failed.Extra.Copied {
		all = append(all, removal{id: id}) // a copy is marked for no release
	}
	return all
}

// handBackCRDs gives the CRDs that the failed run took to their former owners.
// They stay rolled forward, and only their marks go back.
func handBackCRDs(e env, moved *model.Record) plan.Stages {
	failed, owners := e.History.Latest(), map[model.ObjectID]model.ReleaseID{}
	for _, t := range failed.Extra.Taken {
		owners[t.Object] = t.From
	}
	for _, o := range holdings(failed) {
		if moved.Lists(o.ID) {
			owners[o.ID] = moved.ID()
		}
	}
	ids := slices.DeleteFunc(slices.SortedFunc(maps.Keys(owners), model.CompareIDs), func(id model.ObjectID) bool { return !model.Is(id, model.CRD) })
	live := e.Ask.Get(ids...)
	var steps []plan.Step
	for _, id := range ids {
		if e.Unreadable(id, live[id].Err()); live[id].Value != nil && release.Marked(live[id].Value) == e.release {
			steps = append(steps, plan.Patch{ID: id, Patch: release.MarkPatch(owners[id]), Action: plan.Updates, Detail: "handed back to release " + owners[id].String()})
		}
	}
	return plan.Do("Handing CRDs back", steps...)
}

// reversal lays out an undo, which runs under the failed run's locks. That run's
// own webhooks go first: with their Service not ready, they could refuse everything else.
func reversal(e env, o outline, handBack plan.Stages) *plan.Plan {
	webhooks, rest := split(o.pruning.deletions, model.Intercepts)
	var restored []plan.Step
	for _, obj := range o.objects {
		if model.Intercepts(obj.ID) && obj.writes() {
			restored = append(restored, plan.Apply{Write: obj.write})
		}
	}
	p := &plan.Plan{Catalog: o.catalog, Stages: slices.Concat(
		backupStage(e, plan.Backup{}, o.objects, o.pruning.deletions),
		deleteStage("Removing webhooks", webhooks),
		plan.Do("Restoring webhooks", restored...),
		objectStages(o.objects, awaitReady(e, o.objects, true, func(o object) bool { return o.writes() || o.replacement != nil })),
		pruneStages(rest, false),
		handBack,
	)}
	failed, target := e.History.Latest(), e.History.Deployed()
	if target == nil {
		if len(e.History.Heads) == 1 && len(failed.Extra.Leftover) == 0 {
			p.Commit = dropAll(e.History) // a first install leaves no release behind
		}
		return p
	}
	r := restoring(compose(e, o, e.outOfScope), target)
	r.Version, r.Extra.Revision, r.Extra.Undo = failed.Version+1, failed.Version+1, true
	for _, id := range failed.CRDs() {
		if !slices.Contains(r.Extra.NewerCRDs, id.Name) {
			r.Extra.NewerCRDs = append(slices.Clip(r.Extra.NewerCRDs), id.Name)
		}
	}
	p.Record = fitRecord(e, r)
	step := deployStep(o, p.Record, rollbackLabels(target).deployed)
	step.New, step.Record.Extra.Converting = true, failed.Extra.Converting
	p.Commit = append(plan.Do("", step), tidyStages(e, r.Version)...)
	return p
}
