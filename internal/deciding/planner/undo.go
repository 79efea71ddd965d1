package planner

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/release"
)

// Restoring returns the source of an undo: the previous revision, and the
// objects that the failed one took from others, as those had them. from is the
// record of a release that was being moved, or nil.
func Restoring(previous *model.Rendered, failed, from *model.Record, adopted []*unstructured.Unstructured) *model.Rendered {
	out := *previous
	out.Objects = slices.Clone(previous.Objects)
	giveBack := func(o model.Object) {
		listed := slices.ContainsFunc(out.Objects, func(other model.Object) bool { return other.ID == o.ID })
		if !listed && failed.Lists(o.ID) && !crdHalf(o) {
			o.Foreign = true
			out.Objects = append(out.Objects, o)
		}
	}
	if from != nil {
		for _, o := range from.Objects {
			o.Body = release.Mark(o.Body, from.ID())
			giveBack(o)
		}
	}
	for _, live := range adopted {
		body := &unstructured.Unstructured{Object: fields.Content(fields.Applied(live))}
		giveBack(model.Object{ID: model.IDOf(live), Body: body})
	}
	manifest.Sort(out.Objects)
	return &out
}

// findCreated offers for removal what the failed run, or one that it resumed, created.
func (d *Draft) findCreated(add func(*model.Record, model.Object)) {
	failed := d.in.History.Latest()
	for _, o := range failed.Objects {
		carried := d.in.History.Base().Lists(o.ID)
		if !slices.Contains(failed.Extra.Existed, o.ID) && !carried {
			add(failed, o)
		}
	}
	for _, id := range failed.Extra.Copied {
		d.removals = append(d.removals, &removal{id: id}) // a copy is marked for no release
	}
}

// formerOwners maps the CRDs that the failed run took to their former owners.
// They stay rolled forward, and only their marks go back.
func (d *Draft) formerOwners() map[model.ObjectID]model.ReleaseID {
	owners := map[model.ObjectID]model.ReleaseID{}
	if d.in.Mode != Undo {
		return owners
	}
	failed := d.in.History.Latest()
	for _, t := range failed.Extra.Taken {
		owners[t.Object] = t.From
	}
	for _, o := range holdings(failed) {
		if d.in.Moved.Lists(o.ID) {
			owners[o.ID] = d.in.Moved.ID()
		}
	}
	maps.DeleteFunc(owners, func(id model.ObjectID, _ model.ReleaseID) bool { return !model.Is(id, model.CRD) })
	return owners
}

func (d *Draft) handedBack() []model.ObjectID { return slices.Collect(maps.Keys(d.formerOwners())) }

// orderUndo puts the previous release back, after the stages in s.
func (d *Draft) orderUndo(p *model.Plan, s model.Stages) {
	// The run's own webhooks go first: with their Service not ready, they could
	// refuse everything else.
	prune := d.pruneStages(false)
	if i := slices.IndexFunc(prune, func(stage model.Stage) bool { return stage.Title == removingWebhooks }); i >= 0 {
		s, prune = append(s, prune[:i+1]...), prune[i+1:]
	}
	for _, it := range d.items {
		if model.Intercepts(it.ID) && it.writes() {
			s.Put("Restoring webhooks", it.step)
		}
	}
	s = slices.Concat(s, d.objectStages(), prune)
	for id, owner := range d.formerOwners() {
		if live := d.seen.Objects[id].Object; live != nil && release.Marked(live) == d.release {
			s.Put("Handing CRDs back", model.Patch{ID: id, Patch: release.MarkPatch(owner)})
		}
	}
	p.Stages = s

	failed := d.in.History.Latest()
	var commit model.Stages
	switch {
	case d.in.Target != nil:
		for _, o := range holdings(failed) {
			if model.Is(o.ID, model.CRD) && !slices.Contains(p.Record.Extra.NewerCRDs, o.ID.Name) {
				p.Record.Extra.NewerCRDs = append(slices.Clip(p.Record.Extra.NewerCRDs), o.ID.Name)
			}
		}
		commit.Add("", d.deployStep(p.Record))
		commit = append(commit, d.tidyStages(p.Record.Version)...)
	case len(d.in.History.Heads) == 1 && len(failed.Extra.Leftover) == 0:
		commit = dropAll(d.in.History) // a first install leaves no release behind
	}
	p.Commit = commit
}
