package planner

import (
	"slices"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// backupStage archives, beside what step has, all that the plan deletes or hurts and that needs it.
func backupStage(e env, step plan.Backup, objs objects, deletions []plan.Deletion) plan.Stages {
	ids := idsOf(deletions)
	for _, d := range deletions {
		for _, dependent := range d.Dependents {
			ids = append(ids, dependent.ID)
		}
	}
	for _, o := range objs {
		if deleted := o.write.Replace || o.hook != nil && len(o.hook.DeletePolicies) > 0; deleted && !o.leftAlone() && o.write.Live != nil {
			ids = append(ids, o.ID)
		}
		if o.writes() && o.change.backUp {
			step.Objects, step.Kinds = append(step.Objects, o.ID), append(step.Kinds, model.Readable(o.write.Live))
		}
	}
	ids = append(slices.DeleteFunc(ids, not(model.NeedsBackup)), step.Objects...)
	if slices.SortFunc(ids, model.CompareIDs); e.NoBackup || len(ids) == 0 {
		return nil
	}
	step.Objects = slices.Compact(ids)
	// In an undo the gate tries again, and leaves only what needs the backup.
	return plan.Stages{{Title: "Backing up", Steps: []plan.Step{step}, Optional: true}}
}
