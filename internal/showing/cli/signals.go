package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// interruptible returns a context that the first signal ends. A second one ends the
// process at once, but for a hangup: a terminal that closes may send several.
func interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	stop := func() {}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		ctx, stop = signal.NotifyContext(ctx, syscall.SIGHUP)
	}
	ctx, disarm := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, disarm)
	return ctx, func() {
		disarm()
		stop()
	}
}

// outlivePipes keeps a closed pipe, such as that to head, from killing a run halfway.
func outlivePipes() (stop func()) {
	ignored := make(chan os.Signal, 1)
	signal.Notify(ignored, syscall.SIGPIPE)
	return func() { signal.Stop(ignored) }
}
