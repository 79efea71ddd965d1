package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	helmcli "helm.sh/helm/v4/pkg/cli"

	"github.com/refit-k8s/refit"
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/doing/cluster"
	"github.com/refit-k8s/refit/internal/showing/report"
)

// clusterCommands are the commands that plan against a cluster.
func clusterCommands() []*cobra.Command {
	return []*cobra.Command{
		newPlan(), newApply(), newInstall(), newUpgrade(), newPrepare(), newRollback(), newUninstall(), newCheck(), newMigrate(),
		newBackup(), newRestore(), newDoctor(),
	}
}

// command is what the commands share: a cluster, and a way to report.
type command struct {
	*cobra.Command
	opts     *refit.Options
	settings *helmcli.EnvSettings
	progress report.Progress

	output        string
	detailedExit  bool
	takeOwnership bool
	// offline says that the command needs no cluster.
	offline bool
}

// newCommand adds the flags that every command has, bound to opts.
func newCommand(cmd *cobra.Command, opts *refit.Options) *command {
	c := &command{Command: cmd, opts: opts, settings: helmcli.New()}
	c.connectionFlags()
	f := cmd.Flags()
	f.StringVarP(&c.output, "output", "o", "text", "print the result as "+strings.Join(report.Formats, ", "))
	f.BoolVar(&opts.Diff, "diff", false, "show how each object changes")
	f.BoolVar(&c.detailedExit, "detailed-exitcode", false, "exit with 2 when a plan has changes")
	f.StringSliceVar(&opts.Allow, "allow", nil, "override a check: CHECK, or CHECK=OBJECT for one object (see refit explain)")
	f.IntVar(&opts.Concurrency, "concurrency", 16, "the most requests in flight")
	f.DurationVar(&opts.Timeout, "timeout", 5*time.Minute, "how long each step or hook may take")
	return c
}

// run makes do the command's action.
func (c *command) run(do func(args []string) (*refit.Result, error)) *cobra.Command {
	c.RunE = func(_ *cobra.Command, args []string) error {
		if err := c.prepare(); err != nil {
			return err
		}
		c.startProgress()
		c.opts.Progress = func(event refit.Event) { c.progress.Show(event) }
		result, err := do(args)
		c.progress.Close()
		if result == nil {
			return err
		}
		if printErr := report.Write(c.OutOrStdout(), result, c.output, colours(c.OutOrStdout())); err != nil || printErr != nil {
			return errors.Join(err, printErr)
		}
		if c.detailedExit && result.Status == refit.Planned {
			return errPending
		}
		return nil
	}
	return c.Command
}

func (c *command) prepare() (err error) {
	if c.output == "table" { // Helm's name for it
		c.output = "text"
	}
	if !slices.Contains(report.Formats, c.output) {
		return fmt.Errorf("--output %s: use %s", c.output, strings.Join(report.Formats, ", "))
	}
	if c.takeOwnership {
		c.opts.Allow = append(c.opts.Allow, check.Unowned.Name, check.OwnedElsewhere.Name)
	}
	if c.Flags().Changed("history-max") && c.opts.HistoryMax == 0 {
		c.opts.HistoryMax = -1
	}
	if c.offline {
		c.opts.Namespace = c.Flag("namespace").Value.String()
		return nil
	}
	c.opts.Namespace = c.settings.Namespace()
	c.opts.RESTConfig, err = cluster.Config(c.settings)
	return err
}

func (c *command) startProgress() {
	c.progress = report.NewProgress(c.ErrOrStderr(), isTerminal(c.ErrOrStderr()) && os.Getenv("TERM") != "dumb")
}

func colours(w io.Writer) bool {
	return isTerminal(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

// isTerminal takes a reader or a writer.
func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
