package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"helm.sh/helm/v4/pkg/action"

	"github.com/refit-k8s/refit"
)

const helmVerbHelp = `It has Helm's defaults and output, and all of apply's checks and backups.
Findings go to standard error. It takes every flag that Helm 3.19 and 4.2 list.

` + sourceHelp

func newInstall() *cobra.Command {
	opts := &refit.ApplyOptions{InstallOnly: true}
	naming := &action.Install{}
	v := newDeployVerb(opts, &cobra.Command{
		Use:     "install RELEASE SOURCE",
		Short:   "Install a release as Helm does",
		Long:    "Install a release. " + helmVerbHelp,
		Example: "  refit install cert-manager jetstack/cert-manager -n cert-manager -f values.yaml --wait",
		Args: func(cmd *cobra.Command, args []string) error {
			if naming.GenerateName || naming.NameTemplate != "" {
				return takes(1, 2)(cmd, args)
			}
			return takes(2, 2)(cmd, args)
		},
	})
	f := v.Flags()
	f.BoolVarP(&naming.GenerateName, "generate-name", "g", false, "name the release after the source and the time, in place of RELEASE")
	f.StringVar(&naming.NameTemplate, "name-template", "", "name the release by this template, in place of RELEASE")
	f.BoolVar(&opts.Replace, "replace", false, "also install over a release that is uninstalled, or whose last revision failed")
	v.PreRun = func(*cobra.Command, []string) { v.offline = v.clientOnly() && opts.From == "" }
	v.print = v.printRelease
	return v.run(func(args []string) (*refit.Result, error) {
		release, source, err := naming.NameAndChart(args)
		if err != nil {
			return nil, fmt.Errorf("INSTALLATION FAILED: %w", err)
		}
		opts.Namespace = v.settings.Namespace() // also offline
		result, err := v.deploy(release, source, opts)
		return result, lead("INSTALLATION FAILED", err)
	})
}

func newUpgrade() *cobra.Command {
	opts := &refit.ApplyOptions{}
	v := newDeployVerb(opts, &cobra.Command{
		Use:     "upgrade RELEASE SOURCE",
		Short:   "Upgrade a release as Helm does",
		Long:    "Upgrade a release. " + helmVerbHelp,
		Example: "  refit upgrade --install cert-manager jetstack/cert-manager -n cert-manager --rollback-on-failure",
		Args:    takes(2, 2),
	})
	install := v.Flags().BoolP("install", "i", false, "install the release if it does not exist")
	installing := false
	v.print = func(w io.Writer, result *refit.Result) error {
		if !installing && v.output == "text" {
			fmt.Fprintf(w, "Release %q has been upgraded. Happy Helming!\n", result.Release)
		}
		return v.printRelease(w, result)
	}
	return v.run(func(args []string) (*refit.Result, error) {
		opts.UpgradeOnly = !*install
		opts.Helm.Installing = func() {
			if !installing && v.output == "text" {
				v.progress.Close()
				fmt.Fprintf(v.OutOrStdout(), "Release %q does not exist. Installing it now.\n", args[0])
				v.startProgress()
			}
			installing = true
		}
		result, err := v.deploy(args[0], args[1], opts)
		if errors.Is(err, refit.ErrNoRelease) && opts.From == "" {
			err = lead(fmt.Sprintf("%q has no deployed releases", args[0]), err)
		}
		if installing {
			return result, err
		}
		return result, lead("UPGRADE FAILED", err)
	})
}

func newDeployVerb(opts *refit.ApplyOptions, cmd *cobra.Command) *helmVerb {
	c := newCommand(cmd, &opts.Options)
	c.deployFlags(opts)
	c.helmCRDFlags(opts)
	c.Flag("output").Usage = "print the release as table, json or yaml, Secrets and all"
	c.Flag("dry-run").Usage = "print the manifest and write nothing; =server also checks an install, and lets lookup read"
	c.Flag("hide-secret").Usage = "leave Secrets out of the manifest of a dry run"
	c.Flag("hide-secret").Hidden = false
	return asHelm(c)
}

func (v *helmVerb) deploy(release, source string, opts *refit.ApplyOptions) (*refit.Result, error) {
	if v.on("hide-secret") && !opts.DryRun {
		return nil, errors.New("hiding Kubernetes secrets requires a dry-run mode")
	}
	result, err := refit.Apply(v.Context(), release, source, *opts)
	return result, inHelmsWords(result, err)
}
