// Package gate makes all of a run's writes, so that none can destroy anything
// unasked. A plan is a forecast, and the gate does not rely on it. Just before
// an object is deleted or overwritten, a schema narrowed or a StatefulSet scaled
// down, it looks at the cluster again and sees to it that:
//
//   - the object, and what the garbage collector would take with it, is in a
//     finished backup if it would lose a value that only the cluster holds;
//   - what holds data is detached from it;
//   - it has not changed hands since the plan.
//
// It works in rounds: list, archive what is new, and list again.
package gate

import (
	"cmp"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/loss"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/owner"
	"github.com/refit-k8s/refit/internal/doing/backup"
	"github.com/refit-k8s/refit/internal/doing/cluster"
	"github.com/refit-k8s/refit/internal/doing/progress"
)

// Gate serves one plan.
type Gate struct {
	// Client knows the kinds that the cluster served when it was observed, and
	// Catalog has them as they are once the plan's CRDs are served.
	Client  *cluster.Client
	Catalog *model.Catalog
	// Groups are the API groups of the release's CRDs.
	Groups []string
	// Owners are those that the plan expects.
	Owners owner.Expected
	// Known is what the source and the records can give back.
	Known loss.Known
	// Unchecked names the CRDs that the user lets change though their objects could not be checked.
	Unchecked []string
	Allow     check.Allowances
	Backups   *backup.Series
	// Timeout bounds each wait.
	Timeout  time.Duration
	Progress *progress.Board

	learned   atomic.Pointer[model.Catalog] // Catalog, with the kinds that have appeared during the run
	hooks     sync.Map                      // the UIDs of those that the run has created
	retaining sync.Map                      // a StatefulSet's model.ObjectID to the write that was asked for
	earlier   sync.Map                      // a schema.GroupKind to its CRD before the run changed that
	repeats   sync.Map                      // a model.ObjectID to the count of mayRepeat
}

// Retrying returns a client that retries until its context ends, and says on whose behalf it waits.
func (g *Gate) Retrying(id model.ObjectID) *cluster.Client {
	return g.lister().Retrying(func(err error) { g.Progress.Retrying(id.String(), err) })
}

// lister is for listings, which do not retry without end since nothing else would bound them.
func (g *Gate) lister() *cluster.Client { return g.Client.With(cmp.Or(g.learned.Load(), g.Catalog)) }

// Learn adds a kind that has appeared since the plan was made.
func (g *Gate) Learn(kind model.Kind) {
	for {
		if known := g.learned.Load(); g.learned.CompareAndSwap(known, cmp.Or(known, g.Catalog).WithKind(kind)) {
			return
		}
	}
}

// mostRounds ends the looking where the cluster never holds still.
const mostRounds = 8

// inRounds looks until a look finds nothing to do, so that the last listing comes just before the write.
func inRounds(look func() (acted bool, err error)) error {
	for range mostRounds {
		if acted, err := look(); err != nil || !acted {
			return err
		}
	}
	return nil
}

// Each works on all the items at once, and returns all the errors.
func Each[T any](items []T, work func(T) error) error {
	errs := make([]error, len(items))
	var group sync.WaitGroup
	for i, item := range items {
		group.Go(func() { errs[i] = work(item) })
	}
	group.Wait()
	return errors.Join(errs...)
}
