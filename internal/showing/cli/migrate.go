package cli

import (
	"math"

	"github.com/spf13/cobra"

	"github.com/refit-k8s/refit"
)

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
	return c.run(func(args []string) (*refit.Result, error) { return refit.Migrate(c.Context(), args, opts) })
}
