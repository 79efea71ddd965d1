package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/refit-k8s/refit"
)

// onlyInARun are the flags of apply that change nothing of what a plan shows.
var onlyInARun = []string{"wait-for-jobs", "wait-for-resources", "rollback-on-failure", "atomic", "description", "labels"}

func newPlan() *cobra.Command {
	opts := &refit.ApplyOptions{}
	c := newCommand(&cobra.Command{
		Use:   "plan RELEASE [SOURCE]",
		Short: "Show what apply would do and what stands in its way",
		Long: `Run all of apply's checks, and write nothing. It takes all of apply's flags but
--expect.

A plan makes dry runs on the server, so it needs the same RBAC permissions as the
apply. With --read-only it needs only get and list on the release's objects, their
CRDs and Helm's records, which are Secrets.

Without a source, compare the cluster with the deployed revision, and list what was
edited by hand. That needs only get and list. Hooks are not compared, and a field
that was added does not count for --detailed-exitcode, since an apply keeps it.

` + sourceHelp,
		Example: `  refit plan cert-manager jetstack/cert-manager -n cert-manager --diff
  refit plan widgets ./chart -o markdown --detailed-exitcode
  refit plan widgets`,
		Args: takes(1, 2),
	}, &opts.Options)
	c.Flags().BoolVar(&opts.ReadOnly, "read-only", false, "make only get and list requests; admission, quotas and RBAC permissions stay unchecked")
	var common []string
	c.Flags().VisitAll(func(f *pflag.Flag) { common = append(common, f.Name) })
	c.deployFlags(opts)
	c.ignores("dry-run", "hide-notes")
	c.ignores(onlyInARun...)
	return c.run(func(args []string) (_ *refit.Result, err error) {
		if len(args) == 2 {
			return refit.Plan(c.Context(), args[0], args[1], *opts)
		}
		c.LocalFlags().VisitAll(func(f *pflag.Flag) {
			if f.Changed && !slices.Contains(common, f.Name) {
				err = fmt.Errorf("--%s needs a SOURCE; without one, plan compares the cluster with the deployed revision", f.Name)
			}
		})
		if err != nil {
			return nil, err
		}
		return refit.Drift(c.Context(), args[0], opts.Options)
	})
}

// expecting adds --expect to a command that applies a source.
func expecting(opts *refit.ApplyOptions, cmd *cobra.Command) *cobra.Command {
	file := cmd.Flags().String("expect", "", "block unless the changes are those in this file, the JSON of a reviewed plan")
	cmd.PreRunE = func(*cobra.Command, []string) (err error) {
		if cmd.Flags().Changed("expect") { // an unset variable must not switch the guard off
			opts.Expect, err = readPlan(*file)
		}
		return err
	}
	return cmd
}

func readPlan(file string) (*refit.Result, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("--expect: %w", err)
	}
	var plan refit.Result
	if json.Unmarshal(data, &plan) != nil || !slices.Contains([]string{"install", "upgrade", "move"}, plan.Action) {
		return nil, fmt.Errorf("--expect: %s is not the output of `refit plan RELEASE SOURCE -o json`", file)
	}
	if plan.Status != refit.Planned && plan.Status != refit.Unchanged {
		return nil, fmt.Errorf("--expect: the plan in %s is %q; give one that could be applied", file, plan.Status)
	}
	return &plan, nil
}
