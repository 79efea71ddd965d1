package planner

import (
	"slices"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// backupStage archives, beside what step has, all that only the cluster holds and that the plan deletes, overwrites or hurts.
func backupStage(e env, step plan.Backup, objs objects, deletions []plan.Deletion) plan.Stages {
	ids := slices.Clone(step.Objects)
	for _, d := range deletions {
		if e.known().Deleting(d.Live) {
			ids = append(ids, model.IDOf(d.Live))
		}
		for _, dependent := range d.Dependents {
			if !model.HoldsData(dependent.ID) {
				ids = append(ids, dependent.ID)
			}
		}
	}
	for _, o := range objs {
		hurts := o.writes() && o.change.BackUp
		if hurts {
			step.Kinds = append(step.Kinds, model.Readable(o.write.Live))
		}
		if hurts || loses(e, o) {
			ids = append(ids, o.ID)
		}
	}
	if e.NoBackup || len(ids) == 0 {
		return nil
	}
	slices.SortFunc(ids, model.CompareIDs)
	step.Objects = slices.Compact(ids)
	// In an undo the gate tries again, and leaves only what needs the backup.
	return plan.Stages{{Title: "Backing up", Steps: []plan.Step{step}, Optional: true}}
}

// backupHome returns where in the cluster a deploying command keeps its backups, or nil.
func backupHome(e env) *model.BackupHome {
	if e.NoBackup || e.BackupToFile || e.Purge {
		return nil
	}
	home := &model.BackupHome{Release: e.History.Stored(), Own: map[model.ObjectID]bool{}}
	for id := range e.known() {
		if model.Is(id, model.Secret) {
			home.Own[id] = true
		}
	}
	return home
}
