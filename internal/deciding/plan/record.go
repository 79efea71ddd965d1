package plan

import (
	"helm.sh/helm/v4/pkg/release/common"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Lock keeps other runs off a release. The plan is stale if its revisions are no longer Heads.
// Here and in the steps that write records or snapshots, a release goes by its Stored name.
type Lock struct {
	Release model.ReleaseID
	Heads   []model.Head
	NoLease bool
}

// Permissions are those for the release's Lease.
func (l Lock) Permissions() []Permission {
	if l.NoLease {
		return nil
	}
	return need(every(model.Lease, l.Release.Namespace), "get", "create", "update", "delete")
}

// Revision is the stored revision that a step changes.
type Revision struct {
	Release model.ReleaseID
	Number  int
	// Details are listed as changes of the release.
	Details []string
}

func (s Revision) Changes() (changes []Change) {
	for _, detail := range s.Details {
		changes = append(changes, listed(Updates, model.NewID(model.Release, s.Release.Namespace, s.Release.Name), detail)...)
	}
	return changes
}

func (s Revision) Permissions() []Permission {
	return need(every(model.Release, s.Release.Namespace), "update")
}

// SaveRecord writes a record with the given status.
type SaveRecord struct {
	unlisted
	Record      *model.Record
	Status      common.Status
	Description string
	New         bool // fail if another run has written this revision
}

func (s SaveRecord) Permissions() []Permission {
	return need(every(model.Release, s.Record.Stored().Namespace), "create", "update")
}

// CloseRecord gives a stored revision its final status.
type CloseRecord struct {
	Revision
	Status      common.Status
	Description string // kept as it is when empty
	IfPending   bool   // leave it if it has been closed meanwhile
}

// ClosePending returns the step that closes what a killed run left.
func ClosePending(latest *model.Record, details ...string) CloseRecord {
	return CloseRecord{Revision{Release: latest.Stored(), Number: latest.Version, Details: details}, common.StatusFailed, "Left pending; closed by refit", true}
}

// SetManifest replaces the manifest of a stored revision.
type SetManifest struct {
	Revision
	Manifest string
}

// Disown strikes objects from every revision of a release, whatever the Number.
type Disown struct {
	Revision
	IDs []model.ObjectID
}

// DropRecord deletes a stored revision.
type DropRecord struct{ Revision }

func (s DropRecord) Permissions() []Permission {
	return need(every(model.Release, s.Release.Namespace), "delete")
}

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
