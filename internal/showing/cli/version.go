package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"text/template"

	"github.com/spf13/cobra"
	"helm.sh/helm/v4/pkg/chart/common"
)

// releaseVersion is set by the linker in a release's build.
var releaseVersion string

type buildInfo struct {
	Version  string `json:"version"`
	Helm     string `json:"helm"`
	ClientGo string `json:"clientGo"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

func readBuild() buildInfo {
	versions := map[string]string{}
	own := ""
	if info, ok := debug.ReadBuildInfo(); ok {
		own = info.Main.Version
		for _, module := range info.Deps {
			versions[module.Path] = module.Version
		}
	}
	return buildInfo{
		Version:  cmp.Or(releaseVersion, own, "(devel)"),
		Helm:     cmp.Or(versions["helm.sh/helm/v4"], "unknown"),
		ClientGo: cmp.Or(versions["k8s.io/client-go"], "unknown"),
		Go:       runtime.Version(),
		Platform: runtime.GOOS + "/" + runtime.GOARCH,
	}
}

func newVersion() *cobra.Command { return versionAs(false) }

// versionAs returns refit's command, or Helm's verb.
func versionAs(helm bool) *cobra.Command {
	var output, format string
	var short bool
	cmd := &cobra.Command{
		Use:     "version",
		Short:   "Print refit's version and those of its libraries",
		Example: "  refit version -o json",
		Args:    takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch b := readBuild(); {
			case format != "":
				return helmVersion(cmd.OutOrStdout(), format, b.Helm)
			case short:
				_, err := fmt.Fprintln(cmd.OutOrStdout(), b.Helm)
				return err
			case output == "json":
				return json.NewEncoder(cmd.OutOrStdout()).Encode(b)
			case output == "text" && helm:
				return helmVersion(cmd.OutOrStdout(), `{{printf "%#v\n" .}}`, b.Helm)
			case output == "text":
				_, err := fmt.Fprintf(cmd.OutOrStdout(), "refit %s (Helm %s, client-go %s, %s, %s)\n", b.Version, b.Helm, b.ClientGo, b.Go, b.Platform)
				return err
			}
			return fmt.Errorf("--output %s: use text, json", output)
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "text", "print as text or json")
	cmd.Flags().BoolVar(&short, "short", false, "print only the version of the Helm inside, as Helm does")
	cmd.Flags().StringVar(&format, "template", "", "print the version of the Helm inside by this template, as Helm does")
	cmd.Flags().BoolP("client", "c", true, "no effect, as in Helm 3")
	cmd.Flag("client").Hidden = true
	return cmd
}

func helmVersion(w io.Writer, format, version string) error {
	t, err := template.New("--template").Parse(format)
	if err != nil {
		return err
	}
	info := common.DefaultCapabilities.HelmVersion
	info.Version = version // its own has no patch level
	return t.Execute(w, info)
}
