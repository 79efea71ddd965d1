package run

import (
	"context"
	"errors"
	"fmt"
	"sync"

	helm "helm.sh/helm/v4/pkg/release/v1"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/undo"
)

// Journal is what a run and its undo have done that their plans do not say.
type Journal struct {
	// Opened says that the pending record was written.
	Opened bool
	// Saved is the record as it was last written.
	Saved *helm.Release
	// Writes are those that an undo reverses.
	Writes *undo.Log
	// NotReady are the findings of a ReportResources.
	NotReady []model.Finding

	executions sync.Map // *helm.Hook to helm.HookExecution
	newest     sync.Map // model.ReleaseID to the revision that is its newest, unless another has written one
}

// NewJournal starts one from the revisions and objects that a plan saw.
func NewJournal(p *plan.Plan) *Journal {
	j := &Journal{Writes: undo.NewLog(p.Snapshot)}
	for _, lock := range p.Locks {
		j.newest.Store(lock.Release, newestOf(lock.Heads))
	}
	return j
}

func newestOf(heads []model.Head) int {
	if len(heads) == 0 {
		return 0
	}
	return heads[len(heads)-1].Revision
}

// ErrSuperseded is wrapped by the error of a run that stopped for another's revision.
var ErrSuperseded = errors.New("this run stopped")

// StillNewest fails if something that does not know the Lease, as Helm does not, has written or removed a revision.
func (r *Runner) StillNewest(ctx context.Context) (err error) {
	r.Journal.newest.Range(func(key, expected any) bool {
		id := key.(model.ReleaseID)
		err = r.timed(ctx, func(ctx context.Context) error {
			heads, err := r.store().Heads(ctx, id)
			if err == nil && len(heads) == 0 && expected != 0 { // it may be in another storage
				var history *model.History
				_, history, _ = r.store().Find(ctx, id)
				heads = history.Heads
			}
			switch newest := newestOf(heads); {
			case err != nil || newest == expected:
				return err
			case newest == 0:
				return fmt.Errorf("somebody else has uninstalled release %s, so %w", id, ErrSuperseded)
			default:
				return fmt.Errorf("somebody else has made revision %d the newest of release %s, so %w", newest, id, ErrSuperseded)
			}
		})
		return err == nil
	})
	return err
}
