package cli

import (
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/spf13/cobra"
	"helm.sh/helm/v4/pkg/storage/driver"

	"github.com/refit-k8s/refit"
	"github.com/refit-k8s/refit/internal/deciding/check"
)

func newUninstall() *cobra.Command { return uninstallAs(false) }

// uninstallAs returns refit's command, or Helm's verb.
func uninstallAs(helm bool) *cobra.Command {
	var opts refit.UninstallOptions
	c := newCommand(&cobra.Command{
		Use:     "uninstall RELEASE...",
		Aliases: []string{"del", "delete", "un"},
		Short:   "Remove a release, and keep what holds data",
		Long: `Remove a release. Its CRDs with all other objects of their kinds, its Namespaces,
PersistentVolumes and PVCs stay. Its own Secrets and custom resources are backed
up first.

With --purge the CRDs and all their objects are backed up and deleted too: first
the objects, while their controller can finish them, then the CRDs, then the
operator. That asks on a terminal, and elsewhere needs --yes.`,
		Example: "  refit uninstall cert-manager -n cert-manager --dry-run\n  refit uninstall cert-manager -n cert-manager",
		Args:    takes(1, math.MaxInt),
	}, &opts.Options)
	c.releaseFlags()
	ignoreMissing := c.Flags().Bool("ignore-not-found", false, "succeed if the release does not exist")
	c.Flags().BoolVar(&opts.Purge, "purge", false, "also delete the CRDs with all their objects, after a backup")
	c.Flags().BoolVar(&opts.KeepHistory, "keep-history", false, "keep the release's records, and mark it uninstalled")
	c.Flags().StringVar(&opts.Cascade, "cascade", "background", "what becomes of dependents: background, foreground or orphan")
	c.confirmFlag(&opts.Confirm)
	c.perArgument = true
	uninstall := func(args []string) (*refit.Result, error) {
		result, err := refit.Uninstall(c.Context(), args[0], opts)
		if *ignoreMissing && errors.Is(err, refit.ErrNoRelease) {
			return &refit.Result{
				Action: "uninstall", Status: refit.Unchanged, Release: args[0], Namespace: opts.Namespace,
				Findings: []refit.Finding{}, Changes: []refit.Change{},
			}, nil
		}
		return result, err
	}
	if !helm {
		return c.run(uninstall)
	}
	v := asHelm(c)
	v.print = printUninstalled
	return v.run(func(args []string) (*refit.Result, error) {
		result, err := uninstall(args)
		if errors.Is(err, refit.ErrNoRelease) {
			err = lead("uninstall: Release not loaded: "+args[0], driver.ErrReleaseNotFound)
		}
		return result, inHelmsWords(result, err)
	})
}

func newRollback() *cobra.Command { return rollbackAs(false) }

// rollbackAs returns refit's command, or Helm's verb.
func rollbackAs(helm bool) *cobra.Command {
	var opts refit.Options
	c := newCommand(&cobra.Command{
		Use:   "rollback RELEASE [REVISION]",
		Short: "Take a release back to an earlier revision",
		Long: `Apply an earlier revision again, with the same checks as any other change.
Without REVISION, it is the last one that was deployed before the present state.
Two rollbacks in a row thus return to the start, so give the number in scripts.
CRDs stay as they are.`,
		Example: "  refit rollback cert-manager -n cert-manager\n  refit rollback cert-manager 3 -n cert-manager --dry-run --diff",
		Args:    takes(1, 2),
	}, &opts)
	c.revisionFlags()
	rollback := func(args []string) (*refit.Result, error) {
		if len(args) == 1 {
			return refit.Rollback(c.Context(), args[0], 0, opts)
		}
		revision, err := strconv.Atoi(args[1])
		if err != nil || revision < 0 {
			return nil, fmt.Errorf("%q is not a revision number", args[1])
		}
		return refit.Rollback(c.Context(), args[0], revision, opts)
	}
	if !helm {
		return c.run(rollback)
	}
	c.Long = `Apply an earlier revision again, with the same checks as any other change.
Without REVISION, it is the one before the newest. CRDs stay as they are.`
	v := asHelm(c)
	v.print = printRolledBack
	return v.run(func(args []string) (*refit.Result, error) {
		opts.Allow = append(opts.Allow, check.PendingRelease.Name) // in Helm, this is the cure for one
		result, err := rollback(args)
		if errors.Is(err, refit.ErrNoRelease) {
			err = driver.ErrReleaseNotFound
		}
		return result, inHelmsWords(result, err)
	})
}
