package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/refit-k8s/refit"
)

const sourceHelp = `SOURCE is anything Helm takes as a chart (folder, .tgz, repo/name, URL, oci://),
a manifest (file, folder, URL, or - for standard input), or a folder with a
kustomization.`

func newApply() *cobra.Command {
	opts := &refit.ApplyOptions{}
	return expecting(opts, deploying(refit.Apply, opts, &cobra.Command{
		Use:   "apply RELEASE SOURCE",
		Short: "Install, upgrade or move a release",
		Long: `Check the whole change, then install or upgrade the release. A run that fails is
undone, and one that is killed is finished by the same command. If nothing changes,
nothing is written. What --only-crds or --skip-crds leaves out is not pruned.

` + sourceHelp,
		Example: `  refit apply cert-manager jetstack/cert-manager -n cert-manager --create-namespace --set crds.enabled=true
  refit apply gateway-api ./standard-install.yaml
  refit apply certs ./chart -n security --create-namespace --from cert-manager/cert-manager`,
	}).Command)
}

func newPrepare() *cobra.Command {
	c := deploying(refit.Prepare, &refit.ApplyOptions{}, &cobra.Command{
		Use:   "prepare RELEASE SOURCE",
		Short: "Do only what Helm cannot, so that helm or helmfile then succeeds",
		Long: `After all of apply's checks, adopt, upgrade and migrate the CRDs, and clear
changes to immutable fields. Give it the chart and values that Helm will get.

It marks keep on the CRDs, and on the Namespaces, volumes and PVCs that the chart
drops. A workload whose selector changes is replaced with its live pod spec, so its
pods roll once more under Helm. It writes no revision, runs no hook and prunes
nothing. It is not undone when it fails: run it again.`,
		Example: "  refit prepare widgets ./chart -f values.yaml && helm upgrade --install widgets ./chart -f values.yaml",
	})
	c.ignores("from", "only-crds", "no-hooks", "history-max", "hide-notes")
	c.ignores(onlyInARun...)
	return c.Command
}

// deploying makes cmd one of the commands that apply a source.
func deploying(deploy func(context.Context, string, string, refit.ApplyOptions) (*refit.Result, error), opts *refit.ApplyOptions, cmd *cobra.Command) *command {
	cmd.Args = takes(2, 2)
	c := newCommand(cmd, &opts.Options)
	c.deployFlags(opts)
	c.run(func(args []string) (*refit.Result, error) {
		return deploy(cmd.Context(), args[0], args[1], *opts)
	})
	return c
}

// deployFlags are those of the commands that apply a source.
func (c *command) deployFlags(opts *refit.ApplyOptions) {
	c.revisionFlags()
	c.sourceFlags(&opts.SourceOptions)
	c.alwaysFlags("disable-openapi-validation", "hide-secret")
	f := c.Flags()
	f.Bool("hide-notes", false, "do not print the chart's notes")
	f.StringToStringVarP(&opts.Labels, "labels", "l", nil, "label the release's record: key1=val1,key2=null")
	f.StringVar(&opts.From, "from", "", "rename or move the release [NAMESPACE/]NAME into this one")
	f.BoolVar(&opts.CreateNamespace, "create-namespace", false, "create the release's namespace if it does not exist")
	f.BoolVar(&opts.OnlyCRDs, "only-crds", false, "apply only the CRDs, templated ones included")
	f.BoolVar(&opts.SkipCRDs, "skip-crds", false, "apply all but the CRDs, templated ones included")
	f.BoolVar(&opts.ResetValues, "reset-values", false, "forget the last revision's values")
	f.BoolVar(&opts.ReuseValues, "reuse-values", false, "reuse the last revision's values, the old chart's defaults included")
	f.BoolVar(&opts.ResetThenReuseValues, "reset-then-reuse-values", false, "reuse the last revision's values over the new chart's defaults")
}
