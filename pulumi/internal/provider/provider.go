// Package provider serves Pulumi's resource protocol over refit's public Go API.
package provider

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"sync"

	plugin "github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/emptypb"
	"sigs.k8s.io/yaml"
)

const (
	releaseType     = "refit:index:Release"
	certManagerType = "refit:index:CertManager"
)

//go:embed schema.yaml
var schemaYAML []byte

// Provider serves one cluster for the length of one Pulumi command.
type Provider struct {
	rpc.UnimplementedResourceProviderServer

	host     *plugin.HostClient
	schema   string
	version  string
	settings settings

	// life ends when Pulumi cancels.
	life context.Context
	end  context.CancelCauseFunc

	// declared maps each release of the program to the URN that names it.
	declared sync.Map
	// coming holds the API groups of the CRDs that this preview has so far planned to write.
	coming sync.Map
}

// New returns a provider that logs to host. With a nil host it logs nothing.
func New(host *plugin.HostClient) (*Provider, error) {
	schema, err := yaml.YAMLToJSON(schemaYAML)
	if err != nil {
		return nil, fmt.Errorf("reading the schema: %w", err)
	}
	var head struct{ Version string }
	if err := yaml.Unmarshal(schema, &head); err != nil {
		return nil, fmt.Errorf("reading the schema's version: %w", err)
	}
	p := &Provider{host: host, schema: string(schema), version: head.Version}
	p.life, p.end = context.WithCancelCause(context.Background())
	return p, nil
}

// GetPluginInfo gives the schema's version as the plugin's.
func (p *Provider) GetPluginInfo(context.Context, *emptypb.Empty) (*rpc.PluginInfo, error) {
	return &rpc.PluginInfo{Version: p.version}, nil
}

// GetSchema returns what Pulumi makes SDKs from.
func (p *Provider) GetSchema(context.Context, *rpc.GetSchemaRequest) (*rpc.GetSchemaResponse, error) {
	return &rpc.GetSchemaResponse{Schema: p.schema}, nil
}

// Cancel interrupts every run. Each undoes itself before its own call returns,
// and Pulumi waits for those calls.
func (p *Provider) Cancel(context.Context, *emptypb.Empty) (*emptypb.Empty, error) {
	p.end(errors.New("cancelled by Pulumi"))
	return &emptypb.Empty{}, nil
}
