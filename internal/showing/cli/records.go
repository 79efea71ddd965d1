package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	helmcli "helm.sh/helm/v4/pkg/cli"

	"github.com/refit-k8s/refit"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/doing/cluster"
)

// pointToRecords follows a verb of Helm's that has found no release. Helm looks only
// in the namespace that it is given, and Flux may keep the records in another.
// The verb has failed already, so a search that fails too adds nothing.
func pointToRecords(verb *cobra.Command, args []string) {
	settings := helmcli.New()
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	flags.SetNormalizeFunc(verb.Flags().GetNormalizeFunc())
	settings.AddFlags(flags)
	if flags.Parse(args) != nil {
		return
	}
	config, err := cluster.Config(settings)
	if err != nil {
		return
	}
	release, err := refit.Get(context.Background(), verb.Flags().Arg(0), refit.Options{RESTConfig: config, Namespace: settings.Namespace()})
	if err == nil && release.StorageNamespace != settings.Namespace() {
		fmt.Fprintf(verb.ErrOrStderr(), "Its records are in another namespace than its objects: pass %s.\n", model.Command("-n", release.StorageNamespace))
	}
}
