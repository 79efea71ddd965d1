package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/fatih/color"
	chartutil "helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/cli/output"
	"helm.sh/helm/v4/pkg/kube"
	"helm.sh/helm/v4/pkg/release/common"
	helm "helm.sh/helm/v4/pkg/release/v1"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"

	"github.com/refit-k8s/refit"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/showing/plain"
)

// printRelease ends an install or an upgrade, with Helm's own types and encoders.
func (v *helmVerb) printRelease(w io.Writer, result *refit.Result) (err error) {
	release := *result.HelmRelease
	if v.on("hide-secret") {
		release.Manifest, err = withoutSecrets(release.Manifest)
		if err != nil {
			return err
		}
	}
	var text strings.Builder
	switch v.output {
	case "json":
		return output.EncodeJSON(plain.NewJSONWriter(w), &release)
	case "yaml":
		err = output.EncodeYAML(&text, &release)
		if err == nil {
			_, err = io.WriteString(w, plain.YAML(text.String()))
		}
		return err
	}
	if err := v.status(&text, &release, v.colours(w)); err != nil {
		return err
	}
	_, err = io.WriteString(w, text.String())
	return err
}

// status is Helm's table for a revision that no test has run on. Helm does not export its printer,
// so the differential test holds this one to it.
func (v *helmVerb) status(w io.Writer, r *helm.Release, coloured bool) error {
	paint := func(attribute color.Attribute, text string) string {
		c := color.New(attribute)
		c.DisableColor()
		if coloured {
			c.EnableColor()
		}
		return c.Sprint(text)
	}
	state := paint(color.FgYellow, r.Info.Status.String())
	if r.Info.Status == common.StatusDeployed {
		state = paint(color.FgGreen, r.Info.Status.String())
	}
	fmt.Fprintf(w, "NAME: %s\nLAST DEPLOYED: %s\nNAMESPACE: %s\nSTATUS: %s\nREVISION: %d\nDESCRIPTION: %s\n",
		r.Name, r.Info.LastDeployed.Local().Format(time.ANSIC), paint(color.FgCyan, r.Namespace), state, r.Version, r.Info.Description)
	if !slices.ContainsFunc(r.Hooks, func(h *helm.Hook) bool { return slices.Contains(h.Events, helm.HookTest) }) {
		fmt.Fprintln(w, "TEST SUITE: None")
	}
	if v.settings.Debug {
		if err := printValues(w, r); err != nil {
			return err
		}
	}
	if v.settings.Debug || strings.EqualFold(r.Info.Description, model.DryRunComplete) {
		fmt.Fprintln(w, "HOOKS:")
		for _, h := range r.Hooks {
			fmt.Fprintf(w, "---\n# Source: %s\n%s\n", h.Path, h.Manifest)
		}
		fmt.Fprintf(w, "MANIFEST:\n%s\n", r.Manifest)
	}
	if r.Info.Notes != "" && !v.on("hide-notes") {
		fmt.Fprintf(w, "NOTES:\n%s\n", strings.TrimSpace(r.Info.Notes))
	}
	return nil
}

func printValues(w io.Writer, r *helm.Release) error {
	computed, err := chartutil.CoalesceValues(r.Chart, r.Config)
	if err != nil {
		return err
	}
	for i, values := range []map[string]any{r.Config, computed} {
		fmt.Fprintln(w, []string{"USER-SUPPLIED", "COMPUTED"}[i], "VALUES:")
		if err := output.EncodeYAML(w, values); err != nil {
			return err
		}
		fmt.Fprintln(w)
	}
	return nil
}

// withoutSecrets is Helm's --hide-secret.
func withoutSecrets(text string) (string, error) {
	objects, err := manifest.Parser{}.Stored(text)
	for i, o := range objects {
		if model.Is(o.ID, model.Secret) {
			objects[i].Text = "# HIDDEN: The Secret output has been suppressed"
		}
	}
	return manifest.Join(objects), err
}

func printRolledBack(w io.Writer, _ *refit.Result) error {
	_, err := fmt.Fprintln(w, "Rollback was a success! Happy Helming!")
	return err
}

func printUninstalled(w io.Writer, result *refit.Result) error {
	if kept := keptByPolicy(result); kept != "" {
		fmt.Fprintln(w, "These resources were kept due to the resource policy:\n"+kept)
	}
	_, err := fmt.Fprintf(w, "release %q uninstalled\n", result.Release)
	return err
}

// keptByPolicy lists what the manifest marks for keeping, in Helm's order, less what a purge has deleted.
func keptByPolicy(result *refit.Result) string {
	if result.HelmRelease == nil {
		return ""
	}
	// The report names all that stays, also where Helm's code cannot read the manifest.
	_, docs, _ := releaseutil.SortManifests(releaseutil.SplitManifests(result.HelmRelease.Manifest), nil, releaseutil.UninstallOrder)
	var kept strings.Builder
	for _, doc := range docs {
		meta := doc.Head.Metadata
		if meta == nil || !strings.EqualFold(strings.TrimSpace(meta.Annotations[kube.ResourcePolicyAnno]), kube.KeepPolicy) {
			continue
		}
		if !slices.ContainsFunc(result.Changes, func(c refit.Change) bool {
			return c.Action == "delete" && c.Object.Kind == doc.Head.Kind && c.Object.Name == meta.Name
		}) {
			fmt.Fprintf(&kept, "[%s] %s\n", doc.Head.Kind, meta.Name)
		}
	}
	return kept.String()
}
