package cli

import (
	"math"

	"github.com/spf13/cobra"

	"github.com/refit-k8s/refit"
)

func newBackup() *cobra.Command {
	var opts refit.Options
	c := newCommand(&cobra.Command{
		Use:   "backup {RELEASE | --group GROUP} FILE",
		Short: "Archive the CRDs of a release or an API group, and all their objects",
		Long: `Write a release's CRDs, all their objects with status, and the objects that those
own or name into a new .tar.gz. With --group it takes the CRDs of an API group and
its sub-groups, whoever installed them.

The file can hold Secrets. It is plain text unless you pass --encrypt-to.`,
		Example: `  refit backup cert-manager certificates.tar.gz -n cert-manager
  refit backup --group cert-manager.io certificates.tar.gz.age --encrypt-to age1...`,
	}, &opts)
	c.encryptFlag()
	groups := c.Flags().StringSlice("group", nil, "an API group to back up in place of a release; repeat it for more")
	c.Args = func(cmd *cobra.Command, args []string) error {
		if cmd.Flags().Changed("group") {
			return takes(1, 1)(cmd, args)
		}
		return takes(2, 2)(cmd, args)
	}
	return c.run(func(args []string) (*refit.Result, error) {
		if len(args) == 1 {
			return refit.BackupGroups(c.Context(), *groups, args[0], opts)
		}
		return refit.Backup(c.Context(), args[0], args[1], opts)
	})
}

func newRestore() *cobra.Command {
	var opts refit.Options
	c := newCommand(&cobra.Command{
		Use:   "restore FILE...",
		Short: "Put a backup's objects back",
		Long: `Create what a backup holds and the cluster lacks, in dependency order, and mend
owner references. It is safe to repeat, and overwrites nothing unless allowed.
Of an object that several backups hold, the newest copy counts.`,
		Example: "  refit restore certificates.tar.gz --dry-run\n  refit restore certificates.tar.gz.age --identity key.txt",
		Args:    takes(1, math.MaxInt),
	}, &opts)
	c.dryRunFlag()
	c.Flags().StringArrayVar(&opts.IdentityFiles, "identity", nil, "a file with the private key that opens encrypted backups")
	return c.run(func(args []string) (*refit.Result, error) { return refit.RestoreAll(c.Context(), args, opts) })
}
