package cli

import (
	"math"

	"github.com/spf13/cobra"

	"github.com/refit-k8s/refit"
)

func newGuard() *cobra.Command {
	var opts refit.Options
	c := newCommand(&cobra.Command{
		Use:   "guard [--off] [GROUP...]",
		Short: "Have the API server refuse to delete the CRDs of API groups",
		Long: `Have the API server refuse to delete the present and future CRDs of these API
groups and their sub-groups, whoever asks. It takes a ValidatingAdmissionPolicy
and Kubernetes 1.30, and nothing runs in the cluster. With no GROUP, list what
is guarded.

It returns once a dry run of a deletion is refused; with several API servers, that
speaks for the one that answered. You must be allowed to list and write admission
policies and their bindings, and to list and delete CRDs.

A guard does not stop the deletion of the objects, their namespace or the policy.`,
		Example: "  refit guard cert-manager.io\n  refit guard\n  refit guard --off cert-manager.io",
	}, &opts)
	c.dryRunFlag()
	c.ignores("namespace")
	off := c.Flags().Bool("off", false, "lift the guards of these groups")
	return c.run(func(groups []string) (*refit.Result, error) {
		if *off {
			return refit.Unguard(c.Context(), groups, opts)
		}
		return refit.Guard(c.Context(), groups, opts)
	})
}

func newPurge() *cobra.Command {
	var opts refit.PurgeOptions
	c := newCommand(&cobra.Command{
		Use:   "purge GROUP...",
		Short: "Delete the CRDs of API groups with all their objects, after a backup",
		Long: `Back up and delete the CRDs of these API groups and their sub-groups, with all
their objects. It is for CRDs that no release lists: those that an operator or
kubectl created, or that an uninstall kept. For a release's own, use
refit uninstall --purge. PVCs, volumes and Namespaces stay. No hook runs, and no
operator is deleted.`,
		Example: "  refit purge cert-manager.io --dry-run\n  refit purge cert-manager.io",
		Args:    takes(1, math.MaxInt),
	}, &opts.Options)
	c.writeFlags()
	c.Flag("namespace").Usage = "where to look for the Secrets that cluster-wide objects name, if no operator runs"
	c.confirmFlag(&opts.Confirm)
	return c.run(func(groups []string) (*refit.Result, error) {
		return refit.Purge(c.Context(), groups, opts)
	})
}
