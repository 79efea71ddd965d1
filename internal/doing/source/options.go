package source

import (
	"cmp"
	"io"
	"os"
	"path/filepath"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/cli"
	"helm.sh/helm/v4/pkg/cli/values"
	"k8s.io/client-go/util/homedir"
)

// Options has the very fields of the Go API's SourceOptions, which converts to it.
type Options struct {
	Version string
	Devel   bool
	Repo    string
	Verify  bool
	Keyring string

	Username, Password                                              string
	PassCredentials                                                 bool
	CAFile, CertFile, KeyFile                                       string
	InsecureSkipTLSVerify, PlainHTTP                                bool
	RegistryConfig, RepositoryConfig, RepositoryCache, ContentCache string

	ValueFiles, Set, SetString, SetFile, SetJSON, SetLiteral []string
	Values                                                   map[string]any

	DependencyUpdate, SkipSchemaValidation, EnableDNS, RenderSubchartNotes bool

	PostRenderer     string
	PostRendererArgs []string
	Stdin            io.Reader
}

// Spec fills in the defaults from the user's Helm configuration.
func (o Options) Spec(ref string) Spec {
	settings := cli.New()
	settings.RegistryConfig = cmp.Or(o.RegistryConfig, settings.RegistryConfig)
	settings.RepositoryConfig = cmp.Or(o.RepositoryConfig, settings.RepositoryConfig)
	settings.RepositoryCache = cmp.Or(o.RepositoryCache, settings.RepositoryCache)
	settings.ContentCache = cmp.Or(o.ContentCache, settings.ContentCache)
	if o.Devel {
		o.Version = cmp.Or(o.Version, ">0.0.0-0")
	}
	gnupg := cmp.Or(os.Getenv("GNUPGHOME"), filepath.Join(homedir.HomeDir(), ".gnupg"))
	return Spec{
		Ref: ref, Stdin: o.Stdin, Settings: settings, Values: o.Values,
		PostRenderer: o.PostRenderer, PostRendererArgs: o.PostRendererArgs,
		dependencyUpdate: o.DependencyUpdate,
		rendering:        rendering{skipSchema: o.SkipSchemaValidation, dns: o.EnableDNS, subchartNotes: o.RenderSubchartNotes},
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
