package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"al.essio.dev/pkg/shellescape"

	"github.com/refit-k8s/refit/internal/sandbox"
)

// withSandbox calls use with a running sandbox and the signals that would
// otherwise end this process, and removes the sandbox whatever happens.
func withSandbox(opts sandbox.Options, use func(*sandbox.Sandbox, <-chan os.Signal) error) error {
	signals := catchSignals()
	// A write to a closed pipe must fail instead of killing us before the clean-up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	s, err := start(opts, signals)
	if s == nil {
		return err
	}
	if err == nil {
		err = use(s, signals)
	}
	if stopErr := s.Stop(); stopErr != nil {
		fmt.Fprintln(os.Stderr, "refit-sandbox:", stopErr)
		return errors.Join(err, exitError{code: exitFailed})
	}
	return err
}

func catchSignals() <-chan os.Signal {
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	return signals
}

// start gives up at the first signal. If the sandbox came up all the same, it is returned with the error.
func start(opts sandbox.Options, signals <-chan os.Signal) (*sandbox.Sandbox, error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	var (
		s    *sandbox.Sandbox
		err  error
		done = make(chan struct{})
	)
	go func() {
		defer close(done)
		s, err = sandbox.Start(ctx, opts)
	}()
	select {
	case <-done:
		return s, err
	case sig := <-signals:
		cancel()
		<-done
		return s, killedBy(sig.(syscall.Signal))
	}
}

func killedBy(sig syscall.Signal) error {
	return exitError{code: exitSignalsFrom + int(sig)}
}

func stayUp(opts sandbox.Options) error {
	return withSandbox(opts, func(s *sandbox.Sandbox, signals <-chan os.Signal) error {
		if _, err := fmt.Printf("export KUBECONFIG=%s\n", shellescape.Quote(s.Kubeconfig)); err != nil {
			return err
		}
		fmt.Fprintln(os.Stderr, "The sandbox is up. Ctrl-C removes it.")
		select {
		case <-signals:
			return nil
		case <-s.Done():
			return s.Err()
		}
	})
}
