package cli

import (
	"math"

	"github.com/spf13/cobra"

	"github.com/refit-k8s/refit"
)

func newDoctor() *cobra.Command {
	var opts refit.DoctorOptions
	c := newCommand(&cobra.Command{
		Use:   "doctor",
		Short: "Find trouble with CRDs and releases across the cluster",
		Long: `List the cluster's operators, and each fault with the command that mends it.
It exits with 3 if anything needs action. What it may not read is listed as unchecked.

--fix marks CRDs keep, migrates stored objects, mends release records and deletes
undo Secrets that are left over. It asks on a terminal, and elsewhere needs --yes.`,
		Example: "  refit doctor\n  refit doctor --fix\n  refit doctor --kube-version 1.36",
		Args:    takes(0, 0),
	}, &opts.Options)
	c.writeFlags()
	c.ignores("diff")
	c.Flag("namespace").Usage = "the namespace whose releases are read, if you may not list all"
	c.Flags().BoolVar(&opts.Fix, "fix", false, "make the repairs that can lose nothing")
	c.Flags().StringVar(&opts.KubeVersion, "kube-version", "", "also name the releases that would break on this Kubernetes")
	c.confirmFlag(&opts.Confirm)
	return c.run(func([]string) (*refit.Result, error) {
		return refit.Doctor(c.Context(), opts)
	})
}

func newMigrate() *cobra.Command {
	var opts refit.Options
	c := newCommand(&cobra.Command{
		Use:   "migrate CRD...",
		Short: "Rewrite objects in the storage version and trim storedVersions",
		Long: `Rewrite every object of the CRDs in the storage version, mend managedFields that
name a removed version, and then drop the old versions from storedVersions.
It is safe beside other writers, and can be stopped and run again.`,
		Example: "  refit migrate referencegrants.gateway.networking.k8s.io",
		Args:    takes(1, math.MaxInt),
	}, &opts)
	c.writeFlags()
	c.ignores("diff", "namespace")
	return c.run(func(args []string) (*refit.Result, error) { return refit.Migrate(c.Context(), args, opts) })
}
