package cli

import (
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/refit-k8s/refit"
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/showing/report"
)

// helmVerb is a command under Helm's contract. It differs from refit's own in its options and in what it prints.
type helmVerb struct {
	*command
	// print writes what Helm's standard output has after a success.
	print func(io.Writer, *refit.Result) error
}

// asHelm gives a command that has all its flags Helm's defaults.
func asHelm(c *command) *helmVerb {
	c.opts.Helm = &refit.HelmOptions{}
	c.opts.NoWait = true
	c.opts.NoUndo = true
	for name, usage := range map[string]string{
		"wait":                "wait as Helm does: watcher, which is the switch alone, legacy or hookOnly",
		"wait-for-jobs":       "with --wait, also wait until the release's Jobs have finished",
		"rollback-on-failure": "wait, and go back to the deployed revision after a failure",
		"atomic":              "the same as --rollback-on-failure",
		"cleanup-on-fail":     "delete what a failed run created",
	} {
		if f := c.Flags().Lookup(name); f != nil {
			f.DefValue = "false"
			f.Usage = usage
			f.Hidden = false
		}
	}
	v := &helmVerb{command: c}
	c.show = v.show
	return v
}

// run makes do the action, with the flags meaning what they do in Helm.
func (v *helmVerb) run(do func(args []string) (*refit.Result, error)) *cobra.Command {
	return v.command.run(func(args []string) (*refit.Result, error) {
		o := v.opts
		o.NoWait = o.NoWait && o.NoUndo
		o.WaitForJobs = o.WaitForJobs && !o.NoWait
		o.Helm.LegacyWait = v.word("wait") == "legacy"
		o.Helm.CleanupOnFail = v.on("cleanup-on-fail")
		o.Helm.ClientOnly = v.clientOnly()
		o.ReadOnly = o.Helm.ClientOnly // Helm's needs no permission to write
		return do(args)
	})
}

func (v *helmVerb) clientOnly() bool { return v.opts.DryRun && v.word("dry-run") != "server" }

// show leaves standard output to what Helm would print there. A format that Helm lacks is refit's report.
func (v *helmVerb) show(result *refit.Result) error {
	nameAllCRDsFlag(result)
	if v.output == "markdown" || v.output != "text" && v.source == nil {
		return v.report(result)
	}
	told := *result
	told.Notes = ""
	err := report.Write(v.ErrOrStderr(), &told, v.style(v.ErrOrStderr()))
	if result.Status != refit.Blocked && result.Error == "" {
		return v.print(v.OutOrStdout(), result) // also if nobody reads standard error
	}
	return err
}

const skipAllCRDs = "skip-all-crds"

// helmCRDFlags gives --skip-crds Helm's meaning, and refit's another name.
func (c *command) helmCRDFlags(opts *refit.ApplyOptions) {
	f := c.Flags()
	own := f.Lookup(check.SkipCRDs.Name)
	f.BoolVar(&opts.SkipCRDsFolder, skipAllCRDs, false, "leave out the CRDs of crds/")
	all := f.Lookup(skipAllCRDs)
	own.Value, all.Value = all.Value, own.Value
	own.Usage, all.Usage = all.Usage, own.Usage
}

// nameAllCRDsFlag mends the fixes that would name a flag which leaves templated CRDs in.
func nameAllCRDsFlag(result *refit.Result) {
	for i, finding := range result.Findings {
		result.Findings[i].Fix = strings.ReplaceAll(finding.Fix, check.SkipCRDs.Flag(), "--"+skipAllCRDs)
	}
}
