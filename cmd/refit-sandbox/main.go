// Command refit-sandbox gives a command, or a shell, a throwaway Kubernetes control plane.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/refit-k8s/refit/internal/sandbox"
)

// Exit codes of refit-sandbox's own, as env(1) has them. Any other is the command's.
const (
	exitFailed      = 125
	exitCannotRun   = 126
	exitNotFound    = 127
	exitSignalsFrom = 128
)

// An exitError ends the program with a code, and with a message if it has a cause.
type exitError struct {
	code  int
	cause error
}

func (e exitError) Error() string { return fmt.Sprintf("exit code %d", e.code) }

func main() {
	err := newRoot().Execute()
	if err == nil {
		return
	}
	exit := exitError{code: exitFailed, cause: err}
	errors.As(err, &exit)
	if exit.cause != nil {
		fmt.Fprintln(os.Stderr, "refit-sandbox:", exit.cause)
	}
	os.Exit(exit.code)
}

func newRoot() *cobra.Command {
	var opts sandbox.Options
	var folder string
	root := &cobra.Command{
		Use:   "refit-sandbox",
		Short: "A throwaway Kubernetes control plane",
		Long: `refit-sandbox starts a real etcd, kube-apiserver and kube-controller-manager on
127.0.0.1, with a stand-in for the nodes. No container runs, and pods get no address.
You are an administrator. etcd takes no credentials, so any local user can read the
sandbox: keep real secrets out of it.

A pod is Ready at once, and a Job's succeeds, unless a word in an image's name decides:

  never-starts  Pending, ImagePullBackOff
  misnamed      Pending, InvalidImageName
  crashes       CrashLoopBackOff or, in a Job, exit code 1
  never-ends    Running, also in a Job
  slow          Ready or finished after 3 s
  lingers       once deleted, stays until its grace period is over

Each PVC gets a volume. Probes, mounts and node selectors are ignored, and exec and
port-forward fail. A webhook behind a Service never answers; one with a url does.
The controllers keep their real delays, such as 5 s to delete a namespace. There are
none for node lifecycle, EndpointSlices, autoscaling or certificate signing.

Without a command it prints "export KUBECONFIG=..." and stays up until it is interrupted.`,
		Args:              cobra.NoArgs,
		RunE:              func(*cobra.Command, []string) error { return stayUp(opts) },
		SilenceErrors:     true,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	root.PersistentFlags().StringVar(&opts.BinDir, "bin", "",
		"take the programs from `DIR` (default $REFIT_SANDBOX_BIN, else the .tools/bin that \"make tools\" fills)")
	root.PersistentFlags().DurationVar(&opts.Lag, "lag", 0,
		"add a second API server that learns of changes to CRDs `DURATION` late, and send each request to either")

	run := &cobra.Command{
		Use:   "run [flags] [-- COMMAND [ARG...]]",
		Short: "Run a command against a control plane of its own",
		Long: `Run starts a control plane, runs the command with KUBECONFIG set and the sandbox's
programs first on PATH, removes the control plane and exits with the command's code.
Its own codes are 125 if the sandbox failed, 126 or 127 if the command cannot be run
or found, and 128+N for signal N. A shell's start-up files can set KUBECONFIG again.
After a SIGKILL the sandbox's folder stays in $TMPDIR, and but on Linux its processes.

With --programs, a program gets its first container's arguments and variables, but no
volumes and no values from Secrets or ConfigMaps. Its KUBECONFIG has its ServiceAccount's
token, and SANDBOX_PORT_N is the local port for container port N. It is Ready once its
HTTP readiness probe passes, and a cluster IP leads to it; there is no DNS. This takes
Linux, and root or unprivileged user namespaces.`,
		Example: "  refit-sandbox run -- kubectl get nodes\n  refit-sandbox run -- bash",
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 && opts.Programs != "" {
				return errors.New("--programs takes a command, since nothing outside its network namespace can reach the sandbox")
			}
			if len(args) == 0 && folder != "" {
				return errors.New("--in takes a command")
			}
			if len(args) == 0 {
				return stayUp(opts)
			}
			return runCommand(opts, folder, args)
		},
	}
	run.Flags().StringVar(&opts.Programs, "programs", "",
		"run the programs in `DIR` in place of the containers whose images are named like them, in a network namespace with only loopback")
	run.Flags().StringVar(&folder, "in", "",
		"run the command in a copy of `DIR`, which $SANDBOX_URL serves, and with Helm settings of its own")
	run.Flags().SetInterspersed(false)
	root.AddCommand(run)
	return root
}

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
		if _, err := fmt.Printf("export KUBECONFIG=%s\n", shellQuote(s.Kubeconfig)); err != nil {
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

var plainWord = regexp.MustCompile(`^[\w/.+-]+$`)

func shellQuote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
