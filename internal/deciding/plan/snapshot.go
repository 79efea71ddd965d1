package plan

import "github.com/refit-k8s/refit/internal/deciding/model"

// SaveSnapshot keeps what an undo needs in the cluster, where it survives a kill.
type SaveSnapshot struct {
	unlisted
	Release  model.ReleaseID
	Name     string
	Snapshot model.Snapshot
}

func (s SaveSnapshot) Permissions() []Permission {
	return onSnapshots(s.Release, "an undo after a kill goes by the previous revision", "create")
}

// DropSnapshots deletes all that a release's runs have saved.
type DropSnapshots struct {
	Release model.ReleaseID
	// Left are the Secrets of runs that are over, which a report lists.
	Left []model.ObjectID
}

func (s DropSnapshots) Changes() (changes []Change) {
	for _, id := range s.Left {
		changes = append(changes, listed(Deletes, id, "left by a run that is over")...)
	}
	return changes
}

func (s DropSnapshots) Permissions() []Permission {
	return onSnapshots(s.Release, "any Secret that was saved for an undo stays", "list", "delete")
}

func onSnapshots(release model.ReleaseID, without string, verbs ...string) []Permission {
	all := conditional(need(every(model.Secret, release.Namespace), verbs...))
	for i := range all {
		all[i].Without = without
	}
	return all
}

// DropBackup deletes the Secrets of a backup, in order.
type DropBackup struct {
	Parts []model.ObjectID
}

func (s DropBackup) Changes() (changes []Change) {
	for _, id := range s.Parts {
		changes = append(changes, listed(Deletes, id, "")...)
	}
	return changes
}

func (s DropBackup) Permissions() (all []Permission) {
	for _, id := range s.Parts {
		all = append(all, need(id, "delete")...)
	}
	return all
}
