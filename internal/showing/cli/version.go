package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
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
	versions, own := map[string]string{}, ""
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

func newVersion() *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:   "version",
		Short: "Print refit's version and those of its libraries",
		Args:  takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch b := readBuild(); output {
			case "json":
				return json.NewEncoder(cmd.OutOrStdout()).Encode(b)
			case "text":
				_, err := fmt.Fprintf(cmd.OutOrStdout(), "refit %s (Helm %s, client-go %s, %s, %s)\n", b.Version, b.Helm, b.ClientGo, b.Go, b.Platform)
				return err
			}
			return fmt.Errorf("--output %s: use text, json", output)
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "text", "print as text or json")
	return cmd
}
