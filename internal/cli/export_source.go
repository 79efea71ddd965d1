package cli

import (
	"cmp"
	"os"
	"path/filepath"

	"helm.sh/helm/v4/pkg/action"
	helmcli "helm.sh/helm/v4/pkg/cli"
	"helm.sh/helm/v4/pkg/cli/values"
	"k8s.io/client-go/util/homedir"

	"github.com/refit-k8s/refit"
	"github.com/refit-k8s/refit/internal/source"
)

// sourceSpec reads the source flags as the Go API does, which has no exports.
func sourceSpec(ref string, o refit.SourceOptions) source.Spec {
	settings := helmcli.New()
	settings.RegistryConfig = cmp.Or(o.RegistryConfig, settings.RegistryConfig)
	settings.RepositoryConfig = cmp.Or(o.RepositoryConfig, settings.RepositoryConfig)
	settings.RepositoryCache = cmp.Or(o.RepositoryCache, settings.RepositoryCache)
	if o.Devel {
		o.Version = cmp.Or(o.Version, ">0.0.0-0")
	}
	gnupg := cmp.Or(os.Getenv("GNUPGHOME"), filepath.Join(homedir.HomeDir(), ".gnupg"))
	return source.Spec{
		Ref: ref, Stdin: o.Stdin, Settings: settings,
		PostRenderer: o.PostRenderer, PostRendererArgs: o.PostRendererArgs,
		Fetch: action.ChartPathOptions{
			Version: o.Version, RepoURL: o.Repo, Verify: o.Verify, Keyring: cmp.Or(o.Keyring, filepath.Join(gnupg, "pubring.gpg")),
			Username: o.Username, Password: o.Password, PassCredentialsAll: o.PassCredentials, PlainHTTP: o.PlainHTTP,
			CaFile: o.CAFile, CertFile: o.CertFile, KeyFile: o.KeyFile, InsecureSkipTLSVerify: o.InsecureSkipTLSVerify,
		},
		Flags: values.Options{
			ValueFiles: o.ValueFiles, Values: o.Set, StringValues: o.SetString,
			FileValues: o.SetFile, JSONValues: o.SetJSON, LiteralValues: o.SetLiteral,
		},
	}
}
