// Package sandbox runs a throwaway Kubernetes control plane on loopback: real
// etcd, kube-apiserver and kube-controller-manager, and a stand-in for the
// scheduler, the kubelets and a volume provisioner. No container runs; what a
// pod does follows from its images' names, or a local program runs in its place,
// as `refit-sandbox --help` describes.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"
)

const (
	startTimeout  = 2 * time.Minute
	startAttempts = 3
)

var errStopped = errors.New("the sandbox was stopped")

// Options says how to start a sandbox.
type Options struct {
	// BinDir holds etcd, kube-apiserver and kube-controller-manager. Empty means [BinDir].
	BinDir string
	// Log receives the control plane's logs until Stop returns. Nil discards them.
	Log io.Writer
	// Legacy is for Kubernetes 1.15: it starts only etcd and the API server,
	// with the flags of that time. There are no controllers, nodes or pods.
	Legacy bool
	// Programs is a folder of programs that run in place of the containers whose
	// images are named like them. It takes a process that is [Isolated].
	Programs string
	// Lag, unless it is zero, adds a second API server that learns of changes to CRDs so much later.
	Lag time.Duration
}

// Sandbox is a running control plane.
type Sandbox struct {
	// Config is an administrator's, with a bearer token and no client rate limit.
	// With two API servers, each of its requests reaches either.
	Config *rest.Config
	// Servers are like Config, for each API server alone. The second is the one that lags.
	Servers []*rest.Config
	// Kubeconfig is the path of a file with the same credentials, inside Dir.
	Kubeconfig string
	// EtcdURL is etcd's client address: plain HTTP, without authentication.
	EtcdURL string
	// Dir holds all the sandbox's files. Stop removes it.
	Dir string

	binDir   string
	programs string
	legacy   bool
	log      io.Writer
	lag      atomic.Int64 // a time.Duration

	// life ends at Stop or when a program exits, and takes everything in running with it.
	life    context.Context
	end     context.CancelCauseFunc
	running sync.WaitGroup
}

// Start returns a sandbox whose controllers work and whose nodes are Ready.
// ctx bounds only the start: the sandbox runs until Stop. After an error
// nothing is left to stop.
func Start(ctx context.Context, opts Options) (*Sandbox, error) {
	var err error
	opts.BinDir, err = resolveBinDir(opts.BinDir)
	if err != nil {
		return nil, err
	}
	opts.Programs, err = resolvePrograms(opts.Programs)
	if err != nil {
		return nil, err
	}
	if opts.Log == nil {
		opts.Log = io.Discard
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()

	for attempt := 1; ; attempt++ {
		s, err := startOnce(ctx, opts)
		if err == nil {
			return s, nil
		}
		// Another process may take a port before our program binds it.
		if !strings.Contains(err.Error(), "address already in use") || attempt == startAttempts {
			return nil, fmt.Errorf("starting the sandbox: %w", err)
		}
	}
}

func startOnce(ctx context.Context, opts Options) (*Sandbox, error) {
	tmp, err := filepath.Abs(os.TempDir())
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(tmp, "refit-sandbox-")
	if err != nil {
		return nil, err
	}
	s := &Sandbox{Dir: dir, binDir: opts.BinDir, programs: opts.Programs, legacy: opts.Legacy, log: &lockedWriter{w: opts.Log}}
	s.life, s.end = context.WithCancelCause(context.Background())

	abort := context.AfterFunc(ctx, func() { s.end(context.Cause(ctx)) })
	err = s.boot(opts.Lag)
	if !abort() {
		<-s.Done()
	}
	if cause := s.Err(); cause != nil && !errors.Is(err, cause) {
		err = cause
	}
	if err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	return s, nil
}

func (s *Sandbox) boot(lag time.Duration) error {
	ports, err := freePorts(4)
	if err != nil {
		return err
	}
	if err := s.writeCredentials(loopbackURL("https", ports[0])); err != nil {
		return err
	}
	client, err := newClient(s.Config)
	if err != nil {
		return err
	}
	if err := s.startEtcd(ports[1], ports[2]); err != nil {
		return err
	}
	if err := s.startAPIServer(client, s.EtcdURL, ports[0]); err != nil || s.legacy {
		return err
	}
	if err := s.startControllerManager(); err != nil {
		return err
	}
	if err := s.startStandIn(client); err != nil {
		return err
	}
	if lag > 0 {
		if err := s.startSecondServer(ports[3]); err != nil {
			return err
		}
		s.SetLag(lag)
	}
	return s.await(controllerManager, func(ctx context.Context) error { return checkControllers(ctx, client) })
}

// Stop kills the control plane, waits for it to go and removes its files.
// It may be called more than once, from any goroutine.
func (s *Sandbox) Stop() error {
	s.end(errStopped)
	s.running.Wait()
	return os.RemoveAll(s.Dir)
}

// Done is closed when the sandbox no longer works: it was stopped, or one of
// its programs exited. Stop must be called in either case.
func (s *Sandbox) Done() <-chan struct{} { return s.life.Done() }

// Err is nil until Done is closed, and then says why it was.
func (s *Sandbox) Err() error { return context.Cause(s.life) }

func (s *Sandbox) path(name string) string { return filepath.Join(s.Dir, name) }
