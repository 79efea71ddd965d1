package doctor

import (
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/history"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/release"
)

// listSecrets lists refit's own Secrets in the whole cluster or, where that is refused, in one namespace.
func (e *examination) listSecrets(kind release.Purpose, namespace string) (secrets []*metav1.PartialObjectMetadata) {
	for _, where := range []string{"", namespace} {
		secrets = nil
		listing := &facts.Heads{Query: kind.Query(model.ReleaseID{Namespace: where}), Visit: func(head *metav1.PartialObjectMetadata) { secrets = append(secrets, head) }}
		e.Ask(listing)
		if listing.Err() == nil { // otherwise listReleases has said that Secrets could not be read
			break
		}
	}
	return secrets
}

// examineBackups gives the size of those in the cluster, which grows until somebody deletes them.
func (e *examination) examineBackups(namespace string) {
	backups := release.Backups(e.listSecrets(release.Backup, namespace))
	size := 0
	for _, b := range backups {
		size += b.Size
	}
	if len(backups) > 0 {
		e.Add(check.Backup.Note(model.ObjectID{}, fmt.Sprintf("The cluster keeps %s, of %s. `refit backups -A` lists them.", model.Count(len(backups), "backup"), model.Bytes(size))))
	}
}

// examineSnapshots finds the undo Secrets of releases that have no run to finish.
func (e *examination) examineSnapshots(namespace string) {
	left := map[model.ReleaseID][]model.ObjectID{}
	for _, secret := range e.listSecrets(release.Undo, namespace) {
		if split, _, found := release.Undo.Find(secret); found {
			left[split.Release] = append(left[split.Release], model.NewID(model.Secret, secret.Namespace, secret.Name))
		}
	}
	ids := slices.SortedFunc(maps.Keys(left), model.CompareReleases)
	histories := e.Ask.Releases(ids...)
	for _, id := range ids {
		h := histories[id].Value
		if histories[id].Err() != nil || history.Read(h, nil).Phase == history.Interrupted {
			continue
		}
		e.Add(check.UndoLeft.Of(left[id]).Warn(model.NewID(model.Release, id.Namespace, id.Name), "A run that is over has left copies of its objects in "+model.FewIDs(left[id])+".", fixCommand))
		e.lock(lockOf(h))
		e.records = append(e.records, plan.Do("", plan.DropSnapshots{Release: id, Left: left[id]})...)
	}
}
