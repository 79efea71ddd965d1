package cli

import (
	"errors"
	"math"

	"github.com/spf13/cobra"

	"github.com/refit-k8s/refit"
)

func newUninstall() *cobra.Command {
	var opts refit.UninstallOptions
	c := newCommand(&cobra.Command{
		Use:     "uninstall RELEASE...",
		Aliases: []string{"del", "delete", "un"},
		Short:   "Remove a release, and keep what holds data",
		Long: `Remove a release. Its CRDs with all other objects of their kinds, its Namespaces,
PersistentVolumes and PVCs stay. Its own Secrets and custom resources are backed
up first.

With --purge the CRDs and all their objects are backed up and deleted too.`,
		Example: "  refit uninstall cert-manager -n cert-manager --dry-run\n  refit uninstall cert-manager -n cert-manager",
		Args:    takes(1, math.MaxInt),
	}, &opts.Options)
	c.releaseFlags()
	ignoreMissing := c.Flags().Bool("ignore-not-found", false, "succeed if the release does not exist")
	c.Flags().BoolVar(&opts.Purge, "purge", false, "also delete the CRDs with all their objects, after a backup")
	c.Flags().BoolVar(&opts.KeepHistory, "keep-history", false, "keep the release's records, and mark it uninstalled")
	c.Flags().StringVar(&opts.Cascade, "cascade", "background", "what becomes of dependents: background, foreground or orphan")
	confirmation := c.confirmFlag()
	return c.runEach(func(args []string) (*refit.Result, error) {
		opts.Confirm = confirmation()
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
