package cli

import (
	"cmp"
	"fmt"
	"math"
	"os"

	"github.com/spf13/cobra"

	"github.com/refit-k8s/refit"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/doing/source"
	"github.com/refit-k8s/refit/internal/showing/export"
	"github.com/refit-k8s/refit/internal/showing/plain"
	"github.com/refit-k8s/refit/internal/showing/report"
)

func newExport() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Write CRDs or a release as input for kubectl, Helm, Flux or Argo CD",
		Long: `Write a source's CRDs, or a whole release, as input for another tool. No cluster
is needed. Exporting again over the same folder changes only what differs, and
touches no file that refit did not write: DIR/.refit-export lists those, so commit
it too. If a file that you edited is in the way, nothing is written.`,
		Example: "  refit export crds jetstack/cert-manager --out crds",
		// Without an action, cobra would answer a misspelt export with help and success.
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return fmt.Errorf("usage: %s crds|chart|flux|argocd|guard ...; see `%[1]s --help`", cmd.CommandPath())
		},
	}
	cmd.AddCommand(newExportCRDs(), newExportChart(), newExportFlux(), newExportArgoCD(), newExportGuard())
	return cmd
}

// exporter is what the export commands share.
type exporter struct {
	*cobra.Command
	req    export.Request
	source refit.SourceOptions
	out    string
}

func newExporter(cmd *cobra.Command) *exporter {
	e := &exporter{Command: cmd}
	cmd.SetUsageFunc(usage)
	cmd.Long += "\n\n" + sourceHelp
	c := &command{Command: cmd}
	c.sourceFlags(&e.source)
	c.ignores("render-subchart-notes")
	f := cmd.Flags()
	f.StringVar(&e.out, "out", "", "the folder to write to")
	f.StringVar(&e.req.KubeVersion, "kube-version", "", "fit the CRDs to this Kubernetes, 1.14 or later (default the newest)")
	// Helm keeps -n from a plugin, and passes it on in this variable.
	f.StringVarP(&e.req.Release.Namespace, "namespace", "n", cmp.Or(os.Getenv("HELM_NAMESPACE"), "default"), "the operator's namespace")
	return e
}

// releaseFlag is for the exports that take no RELEASE.
func (e *exporter) releaseFlag() {
	e.Flags().StringVar(&e.req.Release.Name, "release", "", "the operator's release, whose name a CRD's webhook may carry (default the chart's name)")
}

// run makes do the command's action. The source is the last argument.
func (e *exporter) run(toStdout bool, do func(args []string) (*export.Result, error)) *cobra.Command {
	e.RunE = func(_ *cobra.Command, args []string) error {
		ref := args[len(args)-1]
		if e.out == "" && !toStdout {
			return fmt.Errorf("%s writes a folder: pass --out DIR", e.CommandPath())
		}
		if e.out != "" {
			if err := export.CheckOutside(e.out, ref); err != nil {
				return err
			}
		}
		e.source.Stdin = e.InOrStdin()
		e.req.Source = source.Options(e.source).Spec(ref)
		result, err := do(args)
		if err != nil {
			return err
		}
		return e.deliver(result)
	}
	return e.Command
}

// deliver prints an export, or writes it to --out.
func (e *exporter) deliver(result *export.Result) error {
	for _, remark := range result.Remarks {
		fmt.Fprintln(e.ErrOrStderr(), report.Plain(remark))
	}
	if e.out == "" {
		_, err := fmt.Fprint(e.OutOrStdout(), plain.YAML(string(result.Stream())))
		return err
	}
	w, err := result.Write(e.out)
	if err != nil {
		return err
	}
	if len(w.Left) > 0 {
		fmt.Fprintln(e.ErrOrStderr(), report.Plain("Warning: no longer exported, but edited and so left in place: "+model.Few(w.Left)+"."))
	}
	summary := fmt.Sprintf("%s: %s written, %d unchanged, %d removed.\n", e.out, model.Count(len(w.Changed), "file"), len(w.Unchanged), len(w.Removed))
	for _, name := range w.Removed {
		summary += "- " + name + "\n"
	}
	_, err = fmt.Fprint(e.OutOrStdout(), report.Plain(summary))
	return err
}

func newExportCRDs() *cobra.Command {
	e := newExporter(&cobra.Command{
		Use:   "crds SOURCE",
		Short: "Write a source's CRDs as plain manifests",
		Long: `Print a source's CRDs or, with --out, write a file for each and a kustomization.
A chart's CRD switch is found and turned on, if its path has crd or customresource
in it. Pass any other with --set.`,
		Example: `  refit export crds jetstack/cert-manager | kubectl apply --server-side -f -
  refit export crds ./chart --kube-version 1.22 --out crds`,
		Args: takes(1, 1),
	})
	e.releaseFlag()
	return e.run(true, func([]string) (*export.Result, error) { return export.CRDs(e.Context(), e.req) })
}

func newExportChart() *cobra.Command {
	var opts export.ChartOptions
	e := newExporter(&cobra.Command{
		Use:   "chart SOURCE --out DIR",
		Short: "Write a Helm chart that holds only a source's CRDs",
		Long: `Write a Helm chart with a source's CRDs as templates, which Helm upgrades and
never deletes. With --static they go into crds/, which Helm only ever installs.
Over another release's CRDs, Helm needs --take-ownership for the templates.`,
		Example: "  refit export chart jetstack/cert-manager --out charts/cert-manager-crds",
		Args:    takes(1, 1),
	})
	e.releaseFlag()
	f := e.Flags()
	f.BoolVar(&opts.Static, "static", false, "put the CRDs into crds/")
	f.StringVar(&opts.Name, "name", "", "the new chart's name (default the source's, with -crds)")
	f.StringVar(&opts.Version, "chart-version", "", "the new chart's version (default the source's, or 0.1.0)")
	return e.run(false, func([]string) (*export.Result, error) { return export.Chart(e.Context(), e.req, opts) })
}

func newExportFlux() *cobra.Command {
	var opts export.FluxOptions
	e := newExporter(&cobra.Command{
		Use:   "flux RELEASE SOURCE --out DIR",
		Short: "Write a release for Flux",
		Long: `Write three Flux Kustomizations, each waiting for the one before: the CRDs, a
HelmRelease with its CRDs off, and a folder for your own custom resources.

If a HelmRelease already manages the release, pass it with --helmrelease. Flux
uninstalls a release whose names or namespaces change, and that flag keeps them.
It keeps all else of the HelmRelease too, but for its chart and its CRD policies.

A local chart, an archive's URL, an OCI digest or manifests become a chart in the
export, which Flux upgrades at every commit. Credentials are never written: the source
refers to the Secret RELEASE-auth or RELEASE-tls, which you create. --verify,
--skip-schema-validation and --enable-dns count only for what refit itself reads.`,
		Example: "  refit export flux cert-manager jetstack/cert-manager -n cert-manager -f values.yaml --out clusters/prod/cert-manager",
		Args:    takes(2, 2),
	})
	f := e.Flags()
	f.StringVar(&opts.Namespace, "flux-namespace", export.FluxNamespace, "the namespace of Flux's objects")
	f.StringVar(&opts.GitSource, "git-source", "flux-system", "the GitRepository that holds the export, as [NAMESPACE/]NAME")
	f.StringVar(&opts.HelmRelease, "helmrelease", "", "a file with the HelmRelease that the export replaces, whose identity and settings it keeps")
	return e.delivering(&opts.Place, func() (*export.Result, error) {
		// A default must not contradict the HelmRelease.
		if opts.HelmRelease != "" && !f.Changed("namespace") {
			e.req.Release.Namespace = ""
		}
		if !f.Changed("flux-namespace") {
			opts.Namespace = ""
		}
		opts.Dir = e.out
		return export.Flux(e.Context(), e.req, opts)
	})
}

func newExportArgoCD() *cobra.Command {
	var opts export.ArgoOptions
	e := newExporter(&cobra.Command{
		Use:   "argocd RELEASE SOURCE --git-url URL --out DIR",
		Short: "Write a release for Argo CD",
		Long: `Write three Argo CD Applications in sync waves: the CRDs, the chart with its CRDs
off, and a folder for your own custom resources. Credentials are never written, so
register a private repository with Argo CD yourself.`,
		Example: "  refit export argocd cert-manager jetstack/cert-manager -n cert-manager \\\n" +
			"    --git-url https://git.example.com/fleet.git --out apps/cert-manager",
		Args: takes(2, 2),
	})
	f := e.Flags()
	f.StringVar(&opts.Namespace, "argocd-namespace", "argocd", "the namespace of the Applications")
	f.StringVar(&opts.GitURL, "git-url", "", "the address at which Argo CD reads the Git repository that holds the export")
	f.StringVar(&opts.GitRevision, "git-revision", "HEAD", "the branch, tag or commit to follow")
	f.StringVar(&opts.Project, "project", "default", "the Applications' project")
	return e.delivering(&opts.Place, func() (*export.Result, error) { return export.ArgoCD(e.Context(), e.req, opts) })
}

func newExportGuard() *cobra.Command {
	e := &exporter{Command: &cobra.Command{
		Use:   "guard GROUP...",
		Short: "Write the policies of refit guard as plain manifests",
		Long: `Print the ValidatingAdmissionPolicies and bindings that refit guard would apply or,
with --out, write a file for each API group and a kustomization. They need
Kubernetes 1.30, and are marked so that Flux, Argo CD and Helm never prune them.`,
		Example: "  refit export guard cert-manager.io --out clusters/prod/guard",
		Args:    takes(1, math.MaxInt),
	}}
	e.Flags().StringVar(&e.out, "out", "", "the folder to write to")
	e.RunE = func(_ *cobra.Command, groups []string) error {
		result, err := export.Guard(groups)
		if err != nil {
			return err
		}
		return e.deliver(result)
	}
	return e.Command
}

// delivering is run for the exports that a GitOps engine reads from Git.
func (e *exporter) delivering(place *export.Place, do func() (*export.Result, error)) *cobra.Command {
	f := e.Flags()
	(&command{Command: e.Command}).ignores("post-renderer", "post-renderer-args") // they are refused
	f.StringVar(&place.Path, "path", "", "the export's path in its Git repository (default found from --out)")
	f.StringVar(&place.Name, "name", "", "the start of the engine's objects' names (default RELEASE)")
	return e.run(false, func(args []string) (_ *export.Result, err error) {
		e.req.Release.Name = args[0]
		place.Path, err = export.GitPath(e.out, place.Path)
		if err != nil {
			return nil, err
		}
		return do()
	})
}
