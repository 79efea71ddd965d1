package cli

import (
	"math"

	"github.com/spf13/cobra"

	"github.com/refit-k8s/refit"
)

func newBackup() *cobra.Command {
	var opts refit.Options
	c := newCommand(&cobra.Command{
		Use:   "backup RELEASE FILE",
		Short: "Archive a release's CRDs and all their objects",
		Long: `Write a release's CRDs, all their objects with status, and the objects that those
own or name into a new .tar.gz. It can hold Secrets, unencrypted.`,
		Example: "  refit backup cert-manager certificates.tar.gz -n cert-manager",
		Args:    takes(2, 2),
	}, &opts)
	return c.run(func(args []string) (*refit.Result, error) { return refit.Backup(c.Context(), args[0], args[1], opts) })
}

func newRestore() *cobra.Command {
	var opts refit.Options
	c := newCommand(&cobra.Command{
		Use:   "restore FILE...",
		Short: "Put a backup's objects back",
		Long: `Create what a backup holds and the cluster lacks, in dependency order, and mend
owner references. It is safe to repeat, and overwrites nothing unless allowed.
Of an object that several backups hold, the newest copy counts.`,
		Example: "  refit restore certificates.tar.gz --dry-run\n  refit restore certificates.tar.gz",
		Args:    takes(1, math.MaxInt),
	}, &opts)
	c.dryRunFlag()
	return c.run(func(args []string) (*refit.Result, error) { return refit.RestoreAll(c.Context(), args, opts) })
}
