package cli

import (
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/refit-k8s/refit"
)

func newRollback() *cobra.Command {
	var opts refit.Options
	c := newCommand(&cobra.Command{
		Use:   "rollback RELEASE [REVISION]",
		Short: "Take a release back to an earlier revision",
		Long: `Apply an earlier revision again, with the same checks as any other change.
Without REVISION, it is the last one that was deployed before the present state.
CRDs stay as they are.`,
		Example: "  refit rollback cert-manager -n cert-manager\n  refit rollback cert-manager 3 -n cert-manager --dry-run --diff",
		Args:    takes(1, 2),
	}, &opts)
	c.revisionFlags()
	return c.run(func(args []string) (*refit.Result, error) {
		revision := 0
		if len(args) == 2 {
			var err error
			revision, err = strconv.Atoi(args[1])
			if err != nil || revision < 0 {
				return nil, fmt.Errorf("%q is not a revision number", args[1])
			}
		}
		return refit.Rollback(c.Context(), args[0], revision, opts)
	})
}
