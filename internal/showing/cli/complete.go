package cli

import (
	"io"
	"slices"

	"github.com/spf13/cobra"
	helmcmd "helm.sh/helm/v4/pkg/cmd"
)

// completesLike names the verb of Helm's whose arguments a command has.
var completesLike = map[string]string{
	"apply": "upgrade", "plan": "upgrade", "prepare": "upgrade", "upgrade": "upgrade",
	"install": "install", "rollback": "rollback", "uninstall": "uninstall",
}

func asksForCompletion(args []string) bool {
	return len(args) > 1 && (args[0] == cobra.ShellCompRequestCmd || args[0] == cobra.ShellCompNoDescRequestCmd)
}

// useHelmCompletion has Helm complete the releases, charts, revisions,
// namespaces and contexts of one of refit's commands.
func useHelmCompletion(own *cobra.Command, args []string) {
	helm, err := helmcmd.NewRootCmd(io.Discard, args, helmcmd.SetupLogging)
	if err != nil {
		return // the shell still completes flags and files
	}
	if normalize := own.GlobalNormalizationFunc(); normalize != nil { // Helm has read the line without kubectl's names
		helm.SetGlobalNormalizationFunc(normalize)
		_ = helm.PersistentFlags().Parse(args) // the line is unfinished
	}
	for _, name := range []string{"namespace", "kube-context"} {
		if complete, ok := helm.GetFlagCompletionFunc(name); ok {
			_ = own.RegisterFlagCompletionFunc(name, complete) // it fails only for a flag that is missing, or has one
		}
	}
	verbs := helm.Commands()
	if i := slices.IndexFunc(verbs, func(verb *cobra.Command) bool { return verb.Name() == completesLike[own.Name()] }); i >= 0 {
		own.ValidArgsFunction = verbs[i].ValidArgsFunction
	}
}
