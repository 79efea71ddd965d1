package cli

import (
	"cmp"
	"fmt"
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
touches no file that refit did not write.`,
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
	(&command{Command: cmd}).sourceFlags(&e.source)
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
		fmt.Fprintln(e.ErrOrStderr(), report.Plain(remark.String()))
	}
	if e.out == "" {
		_, err := fmt.Fprint(e.OutOrStdout(), plain.YAML(string(result.Stream())))
		return err
	}
	return e.write(result)
}

func (e *exporter) write(result *export.Result) error {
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
