package cli

import (
	"github.com/spf13/cobra"

	"github.com/refit-k8s/refit"
)

func newCheck() *cobra.Command {
	var opts refit.CheckOptions
	c := newCommand(&cobra.Command{
		Use:   "check PATH",
		Short: "Check a pull request to a Flux, Argo CD or helmfile repository, or a source's CRDs",
		Long: `Say what is lost, what gets stuck and what changes if a repository is merged as
it is. PATH is a cluster's folder, or a helmfile. It is compared with the cluster,
which takes only get and list, or with --old, the same path in another checkout.

For a chart, a file of manifests, or any source with --objects, check only what
its CRDs would do to objects. With --old that also lists changes to immutable fields.
A chart's CRD switch is found and turned on.

` + sourceHelp,
		Example: `  refit check clusters/prod
  refit check clusters/prod --old ../base/clusters/prod -o markdown
  refit check helmfile.yaml -e production
  refit check ./chart --old ./main/chart --objects ./examples`,
		Args: takes(1, 1),
	}, &opts.Options)
	c.sourceFlags(&opts.SourceOptions)
	c.ignores("render-subchart-notes")
	f := c.Flags()
	f.StringVar(&opts.Old, "old", "", "compare with this in place of a cluster")
	f.StringVar(&opts.OldVersion, "old-version", "", "the chart version of --old")
	f.StringVar(&opts.Objects, "objects", "", "a file or folder of objects to check")
	f.StringVar(&opts.KubeVersion, "kube-version", "", "the Kubernetes version to assume with --old (default the newest)")
	f.StringVar(&opts.Destination, "destination", "", "the name or URL by which Argo CD knows the cluster to check (default its own)")
	f.StringVarP(&opts.Environment, "environment", "e", "", "helmfile's environment")
	f.StringArrayVarP(&opts.Selectors, "selector", "l", nil, "helmfile's selector of releases")
	f.StringVar(&opts.HelmBinary, "helm-binary", "", "what helmfile deploys with, if the helmfile does not name it")
	f.BoolVar(&opts.TrustHelmfile, "trust-helmfile", false, "let the helmfile run hooks and programs, and read the environment and any file")
	c.PreRun = func(*cobra.Command, []string) { c.offline = opts.Old != "" }
	return c.run(func(args []string) (*refit.Result, error) {
		return refit.Check(c.Context(), args[0], opts)
	})
}
