package provider

import (
	"context"
	"errors"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/common/diag"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/refit-k8s/refit"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Read refreshes a resource or, given only an ID, imports a release. It writes nothing.
func (p *Provider) Read(ctx context.Context, req *rpc.ReadRequest) (*rpc.ReadResponse, error) {
	ctx, done := p.bound(ctx, req.GetTimeout())
	defer done()
	c, err := p.begin(req.GetUrn(), req.GetInputs(), nil)
	if err != nil {
		return nil, err
	}
	old, err := readState(req.GetProperties())
	err = errors.Join(err, c.connect())
	if err != nil {
		return nil, c.public(err)
	}
	var response *rpc.ReadResponse
	if old.revision == 0 {
		response, err = c.importRelease(ctx, req.GetId())
	} else {
		response, err = c.refresh(ctx, old)
	}
	return response, c.public(err)
}

// refresh leaves the inputs alone. Nothing says which of a record's values are
// secret, so none of them may enter the state.
func (c *call) refresh(ctx context.Context, old state) (*rpc.ReadResponse, error) {
	release, err := c.get(ctx, old.at)
	if err != nil {
		return nil, err
	}
	if !c.holds(&old, release) {
		if release != nil {
			c.log(diag.Warning, fmt.Sprintf("Release %s no longer carries this resource's identity, so the resource leaves the stack.", old.at))
		}
		return &rpc.ReadResponse{}, nil
	}
	now := stateOf(release)
	now.from = old.from
	now.digest = old.digest
	for _, line := range c.drift(ctx, old, now) {
		now.drift = append(now.drift, c.secrets.hide(line))
	}
	outputs, err := now.outputs(c.in)
	return &rpc.ReadResponse{Id: now.id(c.in), Properties: outputs}, errors.Join(err, context.Cause(ctx))
}

// drift lists what applying the stack's inputs again would change.
func (c *call) drift(ctx context.Context, old, now state) []string {
	differs := []string{fmt.Sprintf("revision %d is not what the inputs ask for", now.revision)}
	if len(c.invalid) > 0 {
		return nil // a resource that is only looked up has no inputs
	}
	plan, err := refit.Plan(ctx, now.at.name, c.in.source, c.applyOptions(now.at))
	if err != nil && !errors.Is(err, refit.ErrBlocked) {
		// A source that has gone away must not stand in the way of a refresh.
		c.log(diag.Warning, "The release's objects were not checked for drift: "+err.Error())
		if now.revision != old.revision {
			return differs
		}
		return old.drift
	}
	var lines []string
	for _, change := range plan.Changes {
		if change.Action != "hook" {
			lines = append(lines, change.Action+" "+change.Object.String())
		}
	}
	if len(lines) == 0 && plan.Status != refit.Unchanged {
		return differs
	}
	return lines
}

func (c *call) importRelease(ctx context.Context, id string) (*rpc.ReadResponse, error) {
	at := placeOf(id, defaultNamespace)
	if !at.valid() {
		return nil, fmt.Errorf("%q is no import ID: name a release as NAMESPACE/NAME", id)
	}
	release, err := c.get(ctx, at)
	if err != nil || release == nil {
		return &rpc.ReadResponse{}, err
	}
	ins, err := encode(c.importedInputs(release))
	if err != nil {
		return nil, err
	}
	outputs, err := stateOf(release).outputs(c.in)
	return &rpc.ReadResponse{Id: at.String(), Properties: outputs, Inputs: ins}, err
}

// importedInputs leave out the values, any of which may be a password: Pulumi
// prints even secret inputs in the code that it generates.
func (c *call) importedInputs(release *refit.Release) resource.PropertyMap {
	props := resource.NewPropertyMapFromMap(map[string]any{
		"name": release.Name, "namespace": release.Namespace, "version": release.ChartVersion,
	})
	if len(release.Values) > 0 {
		c.log(diag.Warning, fmt.Sprintf("The release's values are not imported, since they may hold secrets. "+
			"Copy them into the program from `%s`.", model.Command("helm", "get", "values", release.Name, "-n", release.Namespace)))
	}
	if c.urn.Type() == releaseType || release.Chart != certManagerChart {
		props["source"] = resource.NewProperty(release.Chart)
		c.log(diag.Warning, "Helm does not record where a chart came from: set `source` in the program, and `repo` if it needs one.")
	}
	if c.urn.Type() == certManagerType && len(release.CRDs) == 0 {
		props["installCRDs"] = resource.NewProperty(false)
	}
	return props
}
