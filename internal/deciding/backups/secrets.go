package backups

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/release"
	"github.com/refit-k8s/refit/internal/deciding/review"
)

// Deploying is pass.Command for one that writes a release, and so keeps its backups beside that, and clears away what earlier runs left there.
func Deploying(in pass.Input, action string, passes func(pass.Env) *plan.Plan) *plan.Plan {
	own := listSecrets(release.Undo, in.History.Stored())
	listings := []*listing{own}
	if in.Moving() {
		listings = append(listings, listSecrets(release.Undo, in.From.Stored()), listSecrets(release.Backup, in.From.Stored()))
	}
	if action == "uninstall" {
		listings = append(listings, listSecrets(release.Backup, in.History.Stored()))
	}
	room := quotaOf(in.History.Stored().Namespace)
	questions := []facts.Question{&room.Each}
	for _, l := range listings {
		questions = append(questions, &l.Heads)
	}
	ask, finish := in.Ask.Along(questions...)
	in.Ask = ask
	return pass.Command(in, action, func(e pass.Env) *plan.Plan {
		p := passes(e)
		p.BackupHome = Home(e)
		finish()
		room.takeForRelease(e, p)
		checkBackupFits(e, p, room)
		room.fitSnapshot(e, p)
		for _, l := range listings { // one that failed is made again by the next run
			if l.purpose == release.Backup {
				noteBackupsLeft(e, l)
			} else {
				p.Commit = append(p.Commit, dropLeftovers(p, l)...)
			}
		}
		return p
	})
}

// listing asks for the Secrets of one release's snapshots or backups.
type listing struct {
	facts.Heads
	purpose release.Purpose
	release model.ReleaseID
	secrets []*metav1.PartialObjectMetadata
}

func listSecrets(purpose release.Purpose, id model.ReleaseID) *listing {
	l := &listing{purpose: purpose, release: id}
	l.Query = purpose.Query(id)
	l.Visit = func(head *metav1.PartialObjectMetadata) {
		if _, _, found := purpose.Find(head); found {
			l.secrets = append(l.secrets, head)
		}
	}
	return l
}

// dropLeftovers deletes the undo Secrets that no step of a plan does. Helm's own commands leave them.
func dropLeftovers(p *plan.Plan, l *listing) plan.Stages {
	step := plan.DropSnapshots{Release: l.release, Left: model.IDsOf(model.Secret, l.secrets)}
	if len(step.Left) == 0 || slices.ContainsFunc(p.Steps(), func(other plan.Step) bool {
		drop, ok := other.(plan.DropSnapshots)
		return ok && drop.Release == l.release
	}) {
		return nil
	}
	return plan.Do("", step)
}

func noteBackupsLeft(e pass.Env, l *listing) {
	names := model.Map(release.Backups(l.secrets), func(b release.StoredBackup) string { return b.Name })
	if len(names) > 0 {
		e.Add(check.Backup.Note(pass.Whole, fmt.Sprintf("Earlier backups of release %s stay until `refit backups --delete`: %s.", l.release, model.Few(names))))
	}
}

// Tidy plans only the clearing away, for a release that has no records.
func Tidy(in pass.Input) *plan.Plan {
	return Deploying(in, "uninstall", func(e pass.Env) *plan.Plan { return &plan.Plan{Locks: pass.Locks(e)} })
}

// List lists those of a release, where an empty name or namespace stands for any. With a name, it plans to delete that backup.
func List(in pass.Input, of model.ReleaseID, name string) (*plan.Plan, error) {
	l := listSecrets(release.Backup, of)
	in.Ask(&l.Heads)
	if l.Err() != nil {
		return nil, fmt.Errorf("listing the backups: %w", l.Err())
	}
	p := &plan.Plan{Result: model.Result{Action: "backups"}, Catalog: in.Catalog}
	for _, b := range release.Backups(l.secrets) {
		if name == "" {
			p.Archives = append(p.Archives, b.Archive)
		}
		if name == b.Name {
			var step plan.DropBackup
			for _, part := range b.Parts {
				step.Parts = append(step.Parts, release.BackupOf(b.Archive).Part(part))
			}
			p.Commit = append(p.Commit, plan.Do("", step)...)
		}
	}
	if name != "" && len(p.Commit) == 0 {
		return nil, release.NoBackup(name, of.Namespace)
	}
	return new(review.Report).Conclude(p, in.Cluster), nil
}
