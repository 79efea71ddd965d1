// Package backups plans what a run saves first, and looks after the Secrets that refit keeps beside a release.
package backups

import (
	"slices"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// Stage archives, beside what step has, all that only the cluster holds and that the plan deletes, overwrites or hurts.
func Stage(e pass.Env, step plan.Backup, objs outline.Objects, deletions []plan.Deletion) plan.Stages {
	ids := slices.Clone(step.Objects)
	for _, d := range deletions {
		if e.Known().Deleting(d.Live) {
			ids = append(ids, model.IDOf(d.Live))
		}
		for _, dependent := range d.Dependents {
			if !model.HoldsData(dependent.ID) {
				ids = append(ids, dependent.ID)
			}
		}
	}
	for _, o := range objs {
		hurts := o.Writes() && o.Change.BackUp
		if hurts {
			step.Kinds = append(step.Kinds, model.Readable(o.Live))
		}
		if hurts || o.Loses(e.Known()) {
			ids = append(ids, o.ID)
		}
		for _, dependent := range o.Dependents {
			ids = append(ids, dependent.ID)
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

// Home returns where in the cluster a deploying command keeps its backups, or nil.
func Home(e pass.Env) *model.BackupHome {
	if e.NoBackup || e.BackupToFile || e.Purge {
		return nil
	}
	home := &model.BackupHome{Release: e.History.Stored(), Own: map[model.ObjectID]bool{}}
	for id := range e.Known() {
		if model.Is(id, model.Secret) {
			home.Own[id] = true
		}
	}
	return home
}
