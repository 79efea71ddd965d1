package timeout

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyUnsuspendedTimeCounts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		started, last := time.Now(), errors.New("still waiting")
		err := Run(t.Context(), time.Minute, func(ctx context.Context) error {
			time.Sleep(20 * time.Second)
			first, second := Suspend(ctx), Suspend(ctx)
			time.Sleep(time.Hour)
			first()
			time.Sleep(time.Hour)
			second()
			<-ctx.Done()
			return last
		})
		if took := time.Since(started); took != 2*time.Hour+time.Minute || !errors.Is(err, Err) || !errors.Is(err, last) {
			t.Errorf("after %s: %v", took, err)
		}
	})
}
