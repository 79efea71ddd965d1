// Package cli is refit's command line, over the Go API.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	helmcli "helm.sh/helm/v4/pkg/cli"
	"k8s.io/klog/v2"

	"github.com/refit-k8s/refit"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/showing/plain"
	"github.com/refit-k8s/refit/internal/showing/report"
)

// The exit codes.
const (
	exitDone    = 0
	exitError   = 1
	exitPending = 2
	exitBlocked = 3
)

// errPending asks for exitPending.
var errPending = errors.New("changes are pending")

// Main runs the process's command line and returns its exit code.
func Main(ctx context.Context) int {
	root := newRoot()
	args := asPlugin(root, os.Args[0], os.Args[1:])
	standIn(root, os.Args[0], args)
	if code, ran := runHelmCommand(root, args); ran {
		return code
	}

	// Helm's and Kubernetes' libraries log what refit reports itself, and some
	// of their lines quote values.
	slog.SetDefault(slog.New(slog.DiscardHandler))
	klog.SetLogger(logr.Discard())

	// Go ends a crash with exit code 2, which that flag gives another meaning.
	if slices.ContainsFunc(os.Args, func(arg string) bool { return strings.HasPrefix(arg, "--detailed-exitcode") }) {
		debug.SetTraceback("crash")
	}

	paceCollector()
	ctx, stop := interruptible(ctx)
	defer stop()
	return execute(ctx, root, args, os.Stdin, os.Stdout, os.Stderr)
}

func execute(ctx context.Context, root *cobra.Command, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	stdout = plain.NewWriter(stdout)
	stderr = plain.NewWriter(stderr)
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	switch err := root.ExecuteContext(ctx); {
	case err == nil:
		return exitDone
	case errors.Is(err, errPending):
		return exitPending
	case errors.Is(err, refit.ErrBlocked):
		if _, sought := errors.AsType[helmError](err); sought {
			fmt.Fprintln(stderr, "Error: "+report.Plain(err.Error()))
		}
		return exitBlocked
	default:
		fmt.Fprintln(stderr, "Error: "+report.Plain(strings.TrimSpace(err.Error())))
		return exitError
	}
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "refit",
		Short: "Install, upgrade, move and remove Kubernetes operators safely",
		Long: `refit installs, upgrades, moves and removes Kubernetes operators without CRD
conflicts, half-applied releases or lost objects. It checks the whole change
before the first write, and leaves an ordinary Helm release. It stands in for
the helm program.

Exit codes: 0 done, 1 error, 2 changes pending (with --detailed-exitcode),
3 blocked with nothing written.`,
		Example: `  refit plan  cert-manager jetstack/cert-manager -n cert-manager -f values.yaml
  refit apply cert-manager jetstack/cert-manager -n cert-manager -f values.yaml
  refit check clusters/prod`,
		Version:       readBuild().Version,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(explainFlag)
	// Helm's global flags may stand before or after any command. One that has a use for a flag defines it again.
	helmcli.New().AddFlags(root.PersistentFlags())
	root.PersistentFlags().VisitAll(func(f *pflag.Flag) { f.Hidden = true })
	for _, group := range commandGroups() {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title + ":"})
		for _, cmd := range group.commands {
			cmd.GroupID = group.title
			root.AddCommand(cmd)
		}
	}
	root.AddCommand(newVersion())
	return root
}

// takes checks the number of arguments, and shows the usage line if it is wrong.
func takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("usage: %s (got %s)", cmd.UseLine(), model.Count(len(args), "argument"))
		}
		return nil
	}
}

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
