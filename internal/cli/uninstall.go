package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/refit-k8s/refit"
)

func newUninstall() *cobra.Command {
	var opts refit.UninstallOptions
	c := newCommand(&cobra.Command{
		Use:   "uninstall RELEASE",
		Short: "Remove a release, and keep what holds data",
		Long: `Remove a release. Its CRDs with all other objects of their kinds, its Namespaces,
volumes and claims stay. Its own Secrets and custom resources are backed up first.`,
		Example: "  refit uninstall cert-manager -n cert-manager --dry-run\n  refit uninstall cert-manager -n cert-manager",
		Args:    takes(1, 1),
	}, &opts.Options)
	c.releaseFlags()
	ignoreMissing := c.Flags().Bool("ignore-not-found", false, "succeed if the release does not exist")
	return c.run(func(args []string) (*refit.Result, error) {
		result, err := refit.Uninstall(c.Context(), args[0], opts)
		if *ignoreMissing && errors.Is(err, refit.ErrNoRelease) {
			return &refit.Result{
				Action: "uninstall", Status: refit.Unchanged, Release: args[0], Namespace: opts.Namespace,
				Findings: []refit.Finding{}, Changes: []refit.Change{},
			}, nil
		}
		return result, err
	})
}
