package planner

import (
	"fmt"
	"slices"
	"time"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/move"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/owner"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/review"
)

// Drift compares the cluster with a revision, of which Source has the objects. Its plan never runs.
func Drift(in pass.Input, revision *model.Record) *plan.Plan {
	e := pass.Begin(in)
	objs := compareStored(e, revision)
	checkOutsideManifest(e, revision)
	reportEdits(e, objs)
	p := pass.Describe(e, "drift", repairs(e, objs))
	p.Revision = revision.Version
	return e.Forecast(p, in.Cluster)
}

// compareStored finds the objects of a revision that are missing, or that applying it again would change.
func compareStored(e pass.Env, revision *model.Record) outline.Objects {
	quiet := e
	quiet.Report = &review.Report{} // what is odd about the source was said when it was applied
	objs := fitCRDs(quiet, manifestOf(e))
	objs = move.RepointOwn(quiet, see(quiet, objs, read(e, objs, nil))).Decide(func(o outline.Object) outline.Decision {
		o.Write.Object = owner.Mark(o.Write.Object, e.Release)
		o.Fate = byDrift(e, o, revision)
		return o.Decision
	})
	updated := func(o outline.Object) bool { return o.Is(outline.Update) }
	return append(slices.DeleteFunc(slices.Clone(objs), updated), dryRun(e, objs.Where(updated)).Decide(func(o outline.Object) outline.Decision {
		if o.DryRun.Err() != nil {
			e.Skip("The server took no dry run, so a value that it only spells otherwise, such as 1000m for 1, counts as drift", o.ID)
		}
		if len(fields.Differences(fields.Content(o.Live), fields.Content(o.Outcome()))) == 0 {
			o.Fate = outline.Unchanged
		}
		return o.Decision
	})...)
}

func byDrift(e pass.Env, o outline.Object, revision *model.Record) outline.Fate {
	switch {
	case o.Unread != nil:
		e.Unreadable(o.ID, o.Unread)
		return outline.Skipped
	case o.Live == nil && o.Expires():
		return outline.Unchanged
	case o.Live == nil:
		return outline.Create
	case o.IsCRD() && slices.Contains(revision.Extra.NewerCRDs, o.ID.Name):
		e.Skip("A rollback left these CRDs newer than the revision, so they were not compared", o.ID)
		return outline.StaysLive
	case fields.Alone(o.Live) && fields.Within(o.Write.Object.Object, o.Live.Object):
		return outline.Unchanged
	}
	return outline.Update
}

// checkOutsideManifest looks for the objects of which a record has only the names.
func checkOutsideManifest(e pass.Env, revision *model.Record) {
	live := e.Ask.Get(revision.Extra.OutsideManifest...)
	for _, id := range revision.Extra.OutsideManifest {
		if live.Absent(id) {
			e.Add(check.HandEdited.Warn(id, "It has been deleted.", "apply the release's source again."))
		} else {
			e.Skip("The stored manifest leaves these out, so their contents were not compared", id)
		}
	}
}

// reportEdits names the fields that others have written, and who did.
func reportEdits(e pass.Env, objs outline.Objects) {
	for _, o := range objs.Where(func(o outline.Object) bool { return o.Live != nil && !o.LeftAlone() }) {
		outcome := o.Live
		if o.Writes() {
			outcome = o.Outcome()
		}
		for _, edit := range fields.Edits(o.Live, o.Write.Object, outcome) {
			when := ""
			if !edit.Time.IsZero() {
				when = " (" + edit.Time.Format(time.DateTime) + " UTC)"
			}
			report := func(verb string, paths []string) {
				for _, path := range paths {
					finding := check.HandEdited.At(path).Note(o.ID, fmt.Sprintf("%s %s %s%s.", edit.Manager, verb, path, when))
					if edit.ByHand {
						finding.Severity = model.Warning
					}
					e.Add(finding)
				}
			}
			report("changed", edit.Changed)
			report("added", edit.Added)
		}
	}
}

// repairs lists the writes that would put a revision back.
func repairs(e pass.Env, objs outline.Objects) *plan.Plan {
	p := planOf(e, outline.Outline{Objects: objs})
	for _, o := range objs.Where(outline.Object.Writes) {
		p.Stages = append(p.Stages, plan.Do("", o.Step())...)
	}
	return p
}
