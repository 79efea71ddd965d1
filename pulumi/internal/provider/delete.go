package provider

import (
	"context"
	"errors"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/common/diag"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/refit-k8s/refit"
)

// Delete uninstalls a release that is still the resource's. Its CRDs stay.
func (p *Provider) Delete(ctx context.Context, req *rpc.DeleteRequest) (*emptypb.Empty, error) {
	ctx, done := p.bound(ctx, req.GetTimeout())
	defer done()
	c, err := p.begin(req.GetUrn(), req.GetOldInputs(), nil)
	if err != nil {
		return nil, err
	}
	old, err := readState(req.GetProperties())
	err = errors.Join(err, c.connect())
	if err == nil {
		err = c.uninstall(ctx, old)
	}
	return &emptypb.Empty{}, c.public(err)
}

func (c *call) uninstall(ctx context.Context, old state) error {
	release, err := c.get(ctx, old.at)
	if err != nil || release == nil {
		return err
	}
	if !c.holds(&old, release) {
		c.log(diag.Info, fmt.Sprintf("Release %s no longer carries this resource's identity, and stays installed.", old.at))
		return nil
	}
	return c.conclude(refit.Uninstall(ctx, old.at.name, refit.UninstallOptions{Options: c.options(old.at)}))
}
