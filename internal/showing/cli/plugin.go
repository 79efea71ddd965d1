package cli

import (
	"cmp"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// asPlugin fits the command line to the program that runs refit as its plugin,
// and returns the arguments to run. Under Helm only the name changes: the flags
// that Helm keeps for itself arrive as HELM_* variables, which refit reads anyway.
func asPlugin(root *cobra.Command, program string, args []string) []string {
	switch name := programName(program); {
	case name == "kubectl_complete-refit":
		return append([]string{cobra.ShellCompRequestCmd}, args...)
	case name == "kubectl-refit":
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl refit"}
		// helm-diff's --context is a number of lines.
		if cmd, _, _ := root.Find(subject(args)); !cmd.HasParent() || cmd.Parent().Name() != "diff" {
			root.SetGlobalNormalizationFunc(kubectlFlag)
		}
	case name == "helm":
		root.Use = name
	case os.Getenv("HELM_PLUGIN_NAME") == "refit":
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "helm refit"}
	}
	return args
}

// kubectlFlag takes kubectl's names for Helm's connection flags.
func kubectlFlag(_ *pflag.FlagSet, name string) pflag.NormalizedName {
	helms := map[string]string{"context": "kube-context", "token": "kube-token", "as": "kube-as-user", "as-group": "kube-as-group", "server": "kube-apiserver"}
	return pflag.NormalizedName(cmp.Or(helms[name], name))
}
