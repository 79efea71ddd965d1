package cli

import (
	"cmp"
	"fmt"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/refit-k8s/refit"
	"github.com/refit-k8s/refit/internal/deciding/check"
)

func newDiff() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff",
		Short: "Show the plan as the helm-diff plugin would be asked for it",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return fmt.Errorf("usage: %s upgrade RELEASE SOURCE; helm-diff's other commands need that plugin", cmd.CommandPath())
		},
	}
	// Unlike Helm's --color, this one is a switch.
	cmd.PersistentFlags().Bool("color", false, "colour the output")
	cmd.PersistentFlags().Bool("no-color", false, "do not colour the output")
	cmd.AddCommand(newDiffUpgrade())
	return cmd
}

func newDiffUpgrade() *cobra.Command {
	opts := &refit.ApplyOptions{}
	c := connected(&cobra.Command{
		Use:   "upgrade RELEASE SOURCE",
		Short: "Show what upgrade would change, with helm-diff's flags",
		Long: `Show the plan with its diffs, as helmfile asks for it. With no change nothing is
printed. A blocked plan fails, but a namespace or a custom kind that is still
missing only warns. Secrets' values stay hidden whatever the flags.`,
		Example: "  refit diff upgrade widgets ./chart --allow-unreleased --detailed-exitcode",
		Args:    takes(2, 2),

		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: os.Getenv("HELM_DIFF_IGNORE_UNKNOWN_FLAGS") == "true"},
	}, &opts.Options)
	c.deployFlags(opts)
	view := &diffView{command: c}
	c.show = view.show

	f := c.Flags()
	f.Bool("allow-unreleased", false, "plan an install if the release does not exist")
	f.BoolP("install", "i", false, "the same as --allow-unreleased")
	f.Bool("disable-validation", false, "the same as --allow "+check.Rejected.Name)
	f.StringVar(&view.format, "output", cmp.Or(os.Getenv("HELM_DIFF_OUTPUT"), "diff"), "print as diff, simple, json or template")
	opts.DiffContext = f.IntP("context", "C", contextLines(), "the lines to show around a change; -1 shows all")
	f.StringArrayVar(&view.kinds, "suppress", nil, "show no diffs of this kind")
	f.BoolP("suppress-secrets", "q", false, "the same as --suppress Secret")
	f.StringArrayVar(&view.patterns, "suppress-output-line-regex", nil, "leave out the diffs' lines that match")
	// The plan is that of upgrade, which asks the cluster and compares parsed objects with the live ones.
	c.alwaysFlags("include-crds", "normalize-manifests", "strip-trailing-cr", "three-way-merge")
	f.Bool("include-tests", false, "no effect")
	f.Bool("show-secrets", false, "no effect")
	f.Bool("show-secrets-decoded", false, "no effect")
	f.Float32P("find-renames", "D", 0, "no effect")
	f.StringArrayP("api-versions", "a", nil, "no effect: the cluster is asked")
	f.String("kube-version", "", "no effect: the cluster is asked")

	return c.run(func(args []string) (*refit.Result, error) {
		if err := view.prepare(); err != nil {
			return nil, err
		}
		if c.on("disable-validation") {
			opts.Allow = append(opts.Allow, check.Rejected.Name)
		}
		opts.UpgradeOnly = !c.on("allow-unreleased") && !c.on("install") && !opts.DryRun
		opts.Diff = view.diffs()
		opts.AssumeComing = true
		opts.Stdin = c.InOrStdin()
		return refit.Plan(c.Context(), args[0], args[1], *opts)
	})
}

func contextLines() int {
	if lines, err := strconv.Atoi(os.Getenv("HELM_DIFF_OUTPUT_CONTEXT")); err == nil {
		return lines
	}
	return 3
}
