package cli

import (
	"errors"
	"fmt"
	"io"
	"net/http"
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
	"github.com/refit-k8s/refit/internal/showing/plain"
	"github.com/refit-k8s/refit/internal/showing/report"
)

// command is what the commands share: a cluster, and a way to report.
type command struct {
	*cobra.Command
	opts     *refit.Options
	settings *helmcli.EnvSettings
	progress report.Progress
	source   *refit.SourceOptions // nil for a command that takes none

	// show prints a result.
	show func(*refit.Result) error

	output  string
	verbose bool
	// confirming says that a plan has been shown, to be confirmed.
	confirming    bool
	logLevel      int
	detailedExit  bool
	takeOwnership bool
	// offline says that the command needs no cluster.
	offline bool
	// perArgument says that it runs for each argument in turn, until one fails.
	perArgument bool
}

// newCommand is connected, for a command that reports in refit's formats.
func newCommand(cmd *cobra.Command, opts *refit.Options) *command {
	c := connected(cmd, opts)
	c.show = c.report
	f := cmd.Flags()
	f.StringVarP(&c.output, "output", "o", "text", "print the result as "+strings.Join(report.Formats, ", "))
	f.BoolVar(&opts.Diff, "diff", false, "show how each object changes")
	f.BoolVar(&c.verbose, "verbose", false, "list every change and note, in place of the summary")
	for _, name := range []string{"color", "colour"} {
		f.StringVar(&c.settings.ColorMode, name, c.settings.ColorMode, "colour the output: never, auto or always")
	}
	return c
}

// connected adds the flags that every command has, bound to opts.
func connected(cmd *cobra.Command, opts *refit.Options) *command {
	c := &command{Command: cmd, opts: opts, settings: helmcli.New(), output: "text"}
	cmd.SetUsageFunc(usage)
	c.connectionFlags()
	f := cmd.Flags()
	f.BoolVar(&c.detailedExit, "detailed-exitcode", false, "exit with 2 when a plan has changes")
	f.Var(allowFlag{&opts.Allow}, "allow", "override a check: CHECK, or CHECK=OBJECT as a fix names it (see refit explain)")
	f.IntVar(&opts.Concurrency, "concurrency", 16, "the most requests in flight")
	f.DurationVar(&opts.Timeout, "timeout", 5*time.Minute, "how long each step or hook may take")
	return c
}

// run makes do the command's action.
func (c *command) run(do func(args []string) (*refit.Result, error)) *cobra.Command {
	c.RunE = func(_ *cobra.Command, args []string) (pending error) {
		if err := c.prepare(); err != nil {
			return err
		}
		if !c.perArgument {
			return c.once(do, args)
		}
		for arg := range slices.Chunk(args, 1) {
			if err := c.once(do, arg); errors.Is(err, errPending) {
				pending = err
			} else if err != nil {
				return err
			}
		}
		return pending
	}
	return c.Command
}

func (c *command) once(do func(args []string) (*refit.Result, error), args []string) error {
	c.confirming = false
	c.startProgress()
	c.opts.Progress = func(event refit.Event) { c.progress.Show(event) }
	stop := outlivePipes()
	result, err := do(args)
	c.progress.Close()
	stop()
	if result == nil {
		return err
	}
	result.Findings = append(result.Findings, c.flagNotes()...)
	if printErr := c.show(result); err != nil || printErr != nil {
		return errors.Join(err, printErr)
	}
	if c.detailedExit && result.Status == refit.Planned {
		return errPending
	}
	return nil
}

func (c *command) report(result *refit.Result) error {
	if c.on("hide-notes") && c.output != "json" && c.output != "yaml" {
		result.Notes = ""
	}
	style := c.style(c.OutOrStdout())
	style.Format = c.output
	style.PlanShown = c.confirming && isTerminal(c.OutOrStdout())
	return report.Write(c.OutOrStdout(), result, style)
}

func (c *command) style(w io.Writer) report.Style {
	return report.Style{Colour: c.colours(w), Verbose: c.verbose, Columns: report.Columns(w)}
}

func (c *command) prepare() (err error) {
	if c.output == "table" { // Helm's name for it
		c.output = "text"
	}
	if !slices.Contains(report.Formats, c.output) {
		return fmt.Errorf("--output %s: use %s", c.output, strings.Join(report.Formats, ", "))
	}
	if !slices.Contains([]string{"never", "auto", "always"}, c.settings.ColorMode) {
		return fmt.Errorf("--color %s: use never, auto, always", c.settings.ColorMode)
	}
	if value := c.value("server-side"); c.Flags().Changed("server-side") && !slices.Contains([]string{"true", "false", "auto"}, value) {
		return fmt.Errorf("--server-side %s: use true, false, auto", value)
	}
	if c.source != nil {
		c.source.Stdin = c.InOrStdin()
	}
	c.opts.Diff = c.opts.Diff || c.settings.Debug
	if c.takeOwnership {
		c.opts.Allow = append(c.opts.Allow, check.Unowned.Name, check.OwnedElsewhere.Name)
	}
	if c.on("force-conflicts") {
		c.opts.Allow = append(c.opts.Allow, check.FieldConflict.Name)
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
	if err == nil && c.logsRequests() {
		c.opts.RESTConfig.Wrap(func(next http.RoundTripper) http.RoundTripper { return requestLog{next, c.ErrOrStderr()} })
	}
	return err
}

// logsRequests follows client-go, which logs them from level 6.
func (c *command) logsRequests() bool { return c.settings.Debug || c.logLevel >= 6 }

func (c *command) startProgress() {
	c.progress = report.NewProgress(c.ErrOrStderr(), isTerminal(c.ErrOrStderr()) && os.Getenv("TERM") != "dumb" && !c.logsRequests())
}

// colours follows --color, whose default comes from NO_COLOR and HELM_COLOR.
func (c *command) colours(w io.Writer) bool {
	mode := c.settings.ColorMode
	return mode == "always" || mode == "auto" && isTerminal(w) && os.Getenv("TERM") != "dumb"
}

// isTerminal takes a reader or a writer.
func isTerminal(stream any) bool {
	if w, ok := stream.(io.Writer); ok {
		stream = plain.Beneath(w)
	}
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// requestLog prints a line for each request to the API server, and never a header or a body.
type requestLog struct {
	next http.RoundTripper
	w    io.Writer
}

func (l requestLog) RoundTrip(req *http.Request) (*http.Response, error) {
	start := time.Now()
	resp, err := l.next.RoundTrip(req)
	outcome := "no answer"
	if err == nil {
		outcome = resp.Status
	}
	fmt.Fprintf(l.w, "debug: %s %s: %s in %s\n", req.Method, req.URL.RequestURI(), report.Plain(outcome), time.Since(start).Round(time.Millisecond))
	return resp, err
}
