package cli

import (
	"github.com/spf13/cobra"

	"github.com/refit-k8s/refit"
)

func newDoctor() *cobra.Command {
	var opts refit.DoctorOptions
	c := newCommand(&cobra.Command{
		Use:   "doctor",
		Short: "Find trouble with CRDs and releases across the cluster",
		Long: `List the cluster's operators, and each fault with the command that mends it.
It exits with 3 if anything needs action.`,
		Example: "  refit doctor\n  refit doctor --fix\n  refit doctor --kube-version 1.36",
		Args:    takes(0, 0),
	}, &opts.Options)
	c.writeFlags()
	c.Flags().BoolVar(&opts.Fix, "fix", false, "make the repairs that can lose nothing")
	c.Flags().StringVar(&opts.KubeVersion, "kube-version", "", "also name the releases that would break on this Kubernetes")
	confirmation := c.confirmFlag()
	return c.run(func([]string) (*refit.Result, error) {
		opts.Confirm = confirmation()
		return refit.Doctor(c.Context(), opts)
	})
}
