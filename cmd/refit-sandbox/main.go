// Command refit-sandbox gives a command, or a shell, a throwaway Kubernetes control plane.
package main

import (
	"errors"
	"fmt"
	"os"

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
	root := &cobra.Command{
		Use:   "refit-sandbox",
		Short: "A throwaway Kubernetes control plane",
		Long: `refit-sandbox starts a real etcd, kube-apiserver and kube-controller-manager on
127.0.0.1, with a stand-in for the nodes. No container runs.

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
programs first on PATH, removes the control plane and exits with the command's code.`,
		Example: "  refit-sandbox run -- kubectl get nodes\n  refit-sandbox run -- bash",
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 && opts.Programs != "" {
				return errors.New("--programs takes a command, since nothing outside its network namespace can reach the sandbox")
			}
			if len(args) == 0 {
				return stayUp(opts)
			}
			return runCommand(opts, args)
		},
	}
	run.Flags().StringVar(&opts.Programs, "programs", "",
		"run the programs in `DIR` in place of the containers whose images are named like them, in a network namespace with only loopback")
	run.Flags().SetInterspersed(false)
	root.AddCommand(run)
	return root
}
