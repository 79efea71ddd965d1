package provider

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/homedir"
)

// settings say which cluster a provider serves.
type settings struct{ kubeconfig, context string }

func readSettings(props resource.PropertyMap) (settings, failures) {
	r := newReader(props)
	s := settings{kubeconfig: r.text("kubeconfig"), context: r.text("context")}
	// A misspelt setting would mean the wrong cluster. These are Pulumi's own.
	r.skip("version", "pluginDownloadURL")
	r.rejectRest("the provider takes only kubeconfig and context")
	return s, r.failures
}

// inline tells a kubeconfig's contents, in YAML or JSON, from its path.
func (s settings) inline() bool {
	text := strings.TrimSpace(s.kubeconfig)
	return strings.Contains(text, "\n") || strings.HasPrefix(text, "{")
}

// cluster reads the kubeconfig anew, since an earlier resource may have written
// it. No error quotes the setting, which may hold credentials.
func (s settings) cluster() (*rest.Config, error) {
	loader, err := s.loader()
	if err != nil {
		return nil, err
	}
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured: set the provider's kubeconfig and context, or KUBECONFIG")
	}
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	return config, nil
}

func (s settings) loader() (clientcmd.ClientConfig, error) {
	overrides := &clientcmd.ConfigOverrides{CurrentContext: s.context}
	if s.kubeconfig == "" {
		return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), overrides), nil
	}
	if s.inline() {
		config, err := clientcmd.Load([]byte(s.kubeconfig))
		if err != nil {
			return nil, errors.New("the provider's kubeconfig holds text that is not a kubeconfig")
		}
		return clientcmd.NewDefaultClientConfig(*config, overrides), nil
	}
	path := strings.TrimSpace(s.kubeconfig)
	if below, found := strings.CutPrefix(path, "~/"); found {
		path = filepath.Join(homedir.HomeDir(), below)
	}
	_, err := os.Stat(path)
	if missing, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("the provider's kubeconfig is neither a kubeconfig's text nor the path of one: %w", missing.Err)
	}
	config, err := (&clientcmd.ClientConfigLoadingRules{ExplicitPath: path}).Load()
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	return clientcmd.NewDefaultClientConfig(*config, overrides), nil
}

// CheckConfig makes a kubeconfig's contents secret, whether or not the program did.
func (p *Provider) CheckConfig(_ context.Context, req *rpc.CheckRequest) (*rpc.CheckResponse, error) {
	props, err := decode(req.GetNews())
	if err != nil {
		return nil, err
	}
	s, failed := readSettings(props)
	if s.inline() && !props["kubeconfig"].IsSecret() {
		props["kubeconfig"] = resource.MakeSecret(props["kubeconfig"])
	}
	inputs, err := encode(props)
	return &rpc.CheckResponse{Inputs: inputs, Failures: failed}, err
}

// DiffConfig replaces the provider, and so its releases, only when the API
// server's address changes: new credentials are no reason to reinstall.
func (p *Provider) DiffConfig(_ context.Context, req *rpc.DiffRequest) (*rpc.DiffResponse, error) {
	before := server(req.GetOldInputs())
	after := server(req.GetNews())
	if before == "" || after == "" || before == after {
		return &rpc.DiffResponse{}, nil // Pulumi compares the settings itself
	}
	return &rpc.DiffResponse{Changes: rpc.DiffResponse_DIFF_SOME, Replaces: []string{"kubeconfig", "context"}}, nil
}

// server returns the address that settings lead to, or "" if that is unknown.
func server(raw *structpb.Struct) string {
	props, err := decode(raw)
	if err != nil || props.ContainsUnknowns() {
		return ""
	}
	s, _ := readSettings(props) // CheckConfig reports failures
	config, err := s.cluster()
	if err != nil {
		return ""
	}
	return config.Host
}

// Configure keeps the settings. While any is unknown, Pulumi calls neither this
// nor a resource's methods, which is how a preview skips a cluster yet to be made.
func (p *Provider) Configure(_ context.Context, req *rpc.ConfigureRequest) (*rpc.ConfigureResponse, error) {
	props, err := decode(req.GetArgs())
	if err != nil {
		return nil, err
	}
	if !req.GetSendsOldInputs() || !req.GetSendsOldInputsToDelete() {
		return nil, errors.New("this Pulumi CLI is too old to send a resource's previous inputs; upgrade it")
	}
	p.settings, _ = readSettings(props) // CheckConfig reports failures
	return &rpc.ConfigureResponse{AcceptSecrets: true, SupportsPreview: true}, nil
}
