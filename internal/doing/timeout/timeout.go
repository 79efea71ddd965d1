// Package timeout bounds a step, but not the work within it that takes as long
// as there are objects.
package timeout

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

// Err is wrapped by the error of work that ran out of time.
var Err = errors.New("timed out")

type clockKey struct{}

type clock struct {
	mu        sync.Mutex
	timer     *time.Timer
	left      time.Duration
	since     time.Time
	suspended int
}

// Run gives work a limit, and says so if that is what ended it.
func Run(ctx context.Context, limit time.Duration, work func(context.Context) error) error {
	expired := fmt.Errorf("%w after %s", Err, limit)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	c := &clock{timer: time.AfterFunc(limit, func() { cancel(expired) }), left: limit, since: time.Now()}
	defer c.timer.Stop()
	err := work(context.WithValue(ctx, clockKey{}, c))
	if err != nil && !errors.Is(err, Err) && errors.Is(context.Cause(ctx), Err) {
		return fmt.Errorf("%w: %w", expired, err)
	}
	return err
}

// Suspend stops the clock of the innermost Run until resume is called. The work
// meanwhile must end by itself.
func Suspend(ctx context.Context) (resume func()) {
	c, running := ctx.Value(clockKey{}).(*clock)
	if !running {
		return func() {}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.suspended++
	if c.suspended == 1 {
		c.timer.Stop()
		c.left -= time.Since(c.since)
	}
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.suspended--
		if c.suspended == 0 {
			c.since = time.Now()
			c.timer.Reset(c.left)
		}
	}
}
