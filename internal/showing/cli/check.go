package cli

import (
	"github.com/spf13/cobra"

	"github.com/refit-k8s/refit"
)

func newCheck() *cobra.Command {
	var opts refit.CheckOptions
	c := newCommand(&cobra.Command{
		Use:   "check NEW",
		Short: "Check what a source's CRDs would do to objects",
		Long: `Check the CRDs of the source NEW against the cluster's CRDs and objects. With
--old, compare it with another source instead, with no cluster; that also lists
changes to immutable fields.

` + sourceHelp,
		Example: "  refit check ./crds.yaml\n  refit check ./chart --old ./main/chart --objects ./examples -o markdown",
		Args:    takes(1, 1),
	}, &opts.Options)
	c.sourceFlags(&opts.SourceOptions)
	f := c.Flags()
	f.StringVar(&opts.Old, "old", "", "compare with this source in place of a cluster")
	f.StringVar(&opts.OldVersion, "old-version", "", "the chart version of --old")
	f.StringVar(&opts.Objects, "objects", "", "a file or folder of objects to check")
	f.StringVar(&opts.KubeVersion, "kube-version", "", "the Kubernetes version to assume with --old (default the newest)")
	c.PreRun = func(*cobra.Command, []string) { c.offline = opts.Old != "" }
	return c.run(func(args []string) (*refit.Result, error) {
		opts.Stdin = c.InOrStdin()
		return refit.Check(c.Context(), args[0], opts)
	})
}
