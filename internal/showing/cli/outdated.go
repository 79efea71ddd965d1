package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/refit-k8s/refit"
)

func newOutdated() *cobra.Command {
	var opts refit.OutdatedOptions
	c := newCommand(&cobra.Command{
		Use:   "outdated [RELEASE]",
		Short: "Say how far each release can safely be upgraded, and by which stops",
		Long: `List each release with its version, the newest published one, the furthest that
one upgrade can reach now, and the stops or the blockers beyond that. It only reads.

The chart comes from --chart or --repo; else from the release's HelmRelease or
Application; else from the first of your repositories that has the installed version,
as of the last repo update.`,
		Example: "  refit outdated -A\n  refit outdated cert-manager -n cert-manager --chart oci://quay.io/jetstack/charts/cert-manager",
		Args:    takes(0, 1),
	}, &opts.Options)
	c.ignores("diff")
	c.fetchFlags(&opts.SourceOptions)
	c.Flags().StringVar(&opts.Chart, "chart", "", "the release's chart: REPO/NAME, oci://…, or a name with --repo")
	c.Flags().BoolVarP(&opts.AllNamespaces, "all-namespaces", "A", false, "list the releases of all namespaces")
	return c.run(func(args []string) (*refit.Result, error) { return refit.Outdated(c.Context(), cmp.Or(args...), opts) })
}
