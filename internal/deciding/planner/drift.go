package planner

import (
	"fmt"
	"slices"
	"time"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/owner"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/review"
)

// compareStored finds the objects of a revision that are missing, or that applying it again would change.
func compareStored(e env, revision *model.Record) objects {
	quiet := env{e.Input, &review.Report{}, e.known} // what is odd about the source was said when it was applied
	objs := fitCRDs(quiet, manifestOf(e))
	objs = repointOwn(quiet, see(quiet, objs, read(e, objs, nil))).each(func(o *object) {
		o.write.Object = owner.Mark(o.write.Object, e.Release)
		switch o.decide(update, ""); {
		case o.unread != nil:
			e.Unreadable(o.ID, o.unread)
			o.decide(passed, "it could not be read")
		case o.write.Live == nil && expires(*o):
			o.decide(unchanged, "")
		case o.write.Live == nil:
			o.decide(create, "")
		case o.isCRD() && slices.Contains(revision.Extra.NewerCRDs, o.ID.Name):
			o.decide(staysLive, "CRDs do not go back")
			e.Skip("A rollback left these CRDs newer than the revision, so they were not compared", o.ID)
		case fields.Alone(o.write.Live) && fields.Within(o.write.Object.Object, o.write.Live.Object):
			o.decide(unchanged, "")
		}
	})
	updated := func(o object) bool { return o.fate.is == update }
	return append(objs.where(not(updated)), dryRun(e, objs.where(updated)).each(func(o *object) {
		if o.dryRun.Err() != nil {
			e.Skip("The server took no dry run, so a value that it only spells otherwise, such as 1000m for 1, counts as drift", o.ID)
		}
		if len(fields.Differences(fields.Content(o.write.Live), fields.Content(o.outcome()))) == 0 {
			o.decide(unchanged, "")
		}
	})...)
}

// checkOutsideManifest looks for the objects of which a record has only the names.
func checkOutsideManifest(e env, revision *model.Record) {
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
func reportEdits(e env, objs objects) {
	for _, o := range objs.where(func(o object) bool { return o.write.Live != nil && !o.leftAlone() }) {
		outcome := o.write.Live
		if o.writes() {
			outcome = o.outcome()
		}
		for _, edit := range fields.Edits(o.write.Live, o.write.Object, outcome) {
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
func repairs(e env, objs objects) *plan.Plan {
	p := planOf(e, outline{objects: objs})
	for _, o := range objs.where(object.writes) {
		p.Stages = append(p.Stages, plan.Do("", o.step())...)
	}
	return p
}
