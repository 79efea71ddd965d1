package cli

import (
	"cmp"
	"errors"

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
its sub-groups, whoever installed them. It holds no volume's contents, and not the
operator itself.

A CRD belongs to each release whose record or crds/ has it. Failing that, it belongs
to the release whose roles name its API group, if Helm created both within two
minutes: that finds a sub-chart's CRDs. Purges and doctor go by the same rule.

The file can hold Secrets. It is plain text unless you pass --encrypt-to.`,
		Example: `  refit backup cert-manager certificates.tar.gz -n cert-manager
  refit backup --group cert-manager.io certificates.tar.gz.age --encrypt-to age1...`,
	}, &opts)
	c.encryptFlag()
	c.ignores("diff", "detailed-exitcode")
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

func newBackups() *cobra.Command {
	var opts refit.BackupsOptions
	c := newCommand(&cobra.Command{
		Use:   "backups [RELEASE]",
		Short: "List or delete the backups in the cluster",
		Long: `List what apply, rollback, uninstall and the other commands that deploy have saved
beside a release's records. Only --delete removes one, and an equal one is not
stored again. A Secret that is not the release's own is saved in its own namespace,
so that nobody new can read it.`,
		Example: "  refit backups -A\n  refit backups -n shop --delete upgrade-20300101-120000-k3x7a",
		Args:    takes(0, 1),
	}, &opts.Options)
	c.dryRunFlag()
	c.ignores("allow", "diff", "detailed-exitcode")
	c.Flags().BoolVarP(&opts.AllNamespaces, "all-namespaces", "A", false, "look in all namespaces")
	c.Flags().StringVar(&opts.Delete, "delete", "", "delete the backup of this name")
	return c.run(func(args []string) (*refit.Result, error) {
		if c.Flags().Changed("delete") && opts.Delete == "" {
			return nil, errors.New("--delete needs the name of a backup")
		}
		return refit.Backups(c.Context(), cmp.Or(args...), opts)
	})
}

func newRestore() *cobra.Command {
	var opts refit.Options
	c := newCommand(&cobra.Command{
		Use:   "restore {FILE... | --saved NAME}",
		Short: "Put a backup's objects back",
		Long: `Create what a backup holds and the cluster lacks, in dependency order, and mend
owner references. It is safe to repeat, and overwrites nothing unless allowed.
Of an object that several backups hold, the newest copy counts. A FILE may be a
pipe, and one that is damaged is refused before the first write.

Whoever can write Secrets in a namespace can make a backup there, so read the
--dry-run of one that you did not make.`,
		Example: `  refit restore certificates.tar.gz --dry-run
  refit restore certificates.tar.gz.age --identity key.txt
  refit restore --saved uninstall-20300101-120000-k3x7a -n shop`,
	}, &opts)
	c.writeFlags()
	c.ignores("diff")
	c.Flag("namespace").Usage = "the namespace that keeps the backups of --saved"
	saved := c.Flags().StringArray("saved", nil, "a backup in the namespace, as refit backups lists it; repeat it for more")
	c.Flags().StringArrayVar(&opts.IdentityFiles, "identity", nil, "a file with the private key that opens encrypted backups")
	return c.run(func(files []string) (*refit.Result, error) {
		return refit.RestoreSaved(c.Context(), *saved, files, opts)
	})
}
