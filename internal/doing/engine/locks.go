package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/doing/lease"
)

// locks are the Leases that a run holds.
type locks struct {
	*session
	leases []*lease.Lease
	// held ends when one is lost. It outlasts an interrupt, so that the run can be undone or committed.
	held context.Context
	lose context.CancelCauseFunc
}

// take waits for the Leases, and reports whether another run may have changed what the plan was made from.
func (l *locks) take(ctx context.Context, wanted []plan.Lock) (stale bool, err error) {
	l.held, l.lose = context.WithCancelCause(context.WithoutCancel(ctx))
	ctx, cancel := context.WithTimeout(ctx, l.Timeout)
	defer cancel()
	for _, lock := range wanted {
		if !lock.NoLease {
			waiting := func(holder string) {
				l.progress(model.Event{Message: fmt.Sprintf("waiting for another run on release %s (%s)", lock.Release, holder), Waiting: true})
			}
			taken, err := lease.Take(ctx, l.client.Retrying(func(error) {}), lock.Release, waiting, l.lose)
			if err != nil {
				return false, err
			}
			l.leases = append(l.leases, taken)
			stale = stale || taken.Waited
		}
		heads, err := l.store.Heads(ctx, lock.Release)
		if err != nil {
			return false, err
		}
		stale = stale || !slices.Equal(heads, lock.Heads)
	}
	return stale, nil
}

// retake holds the Leases again after an outage, unless another run has had one meanwhile.
func (l *locks) retake(ctx context.Context) error {
	l.progress(model.Event{Message: "waiting for the API server, to take the Lease again", Waiting: true})
	l.held, l.lose = context.WithCancelCause(context.WithoutCancel(ctx))
	ctx, cancel := context.WithTimeout(ctx, l.Timeout)
	defer cancel()
	for _, taken := range l.leases {
		if err := taken.Retake(ctx, l.lose); err != nil {
			return err
		}
	}
	return nil
}

func (l *locks) release(ctx context.Context) {
	for _, taken := range l.leases {
		taken.Release(ctx)
	}
	l.lose(nil)
}
