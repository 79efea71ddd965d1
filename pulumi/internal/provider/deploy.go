package provider

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/diag"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil/rpcerror"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/refit-k8s/refit"
)

// Create installs a release, or takes one over.
func (p *Provider) Create(ctx context.Context, req *rpc.CreateRequest) (*rpc.CreateResponse, error) {
	ctx, done := p.bound(ctx, req.GetTimeout())
	defer done()
	c, err := p.begin(req.GetUrn(), req.GetProperties(), nil)
	if err != nil {
		return nil, err
	}
	if req.GetPreview() {
		outputs, err := c.preview(ctx, nil)
		return &rpc.CreateResponse{Properties: outputs}, c.public(err)
	}
	now, err := c.deploy(ctx, nil)
	outputs, err := c.outcome(now, req.GetProperties(), err)
	if err != nil {
		return nil, err
	}
	return &rpc.CreateResponse{Id: now.id(c.in), Properties: outputs}, nil
}

// outcome returns a run's outputs. Where a failed run has a state, the error carries it as
// a partial one: Pulumi saves that, and updates the resource next time whatever the program says.
func (c *call) outcome(now *state, inputs *structpb.Struct, err error) (*structpb.Struct, error) {
	if now == nil {
		return nil, c.public(err)
	}
	outputs, encodeErr := now.outputs(c.in)
	err = c.public(errors.Join(err, encodeErr))
	if err != nil {
		return nil, rpcerror.WithDetails(rpcerror.New(codes.Unknown, err.Error()), &rpc.ErrorResourceInitFailed{
			Id: now.id(c.in), Properties: outputs, Inputs: inputs, Reasons: []string{err.Error()},
		})
	}
	return outputs, nil
}

// Update upgrades or moves a release. One that is blocked leaves the stack as it was.
func (p *Provider) Update(ctx context.Context, req *rpc.UpdateRequest) (*rpc.UpdateResponse, error) {
	ctx, done := p.bound(ctx, req.GetTimeout())
	defer done()
	c, err := p.begin(req.GetUrn(), req.GetNews(), req.GetOldInputs())
	if err != nil {
		return nil, err
	}
	old, err := readState(req.GetOlds())
	if err != nil {
		return nil, err
	}
	if req.GetPreview() {
		outputs, err := c.preview(ctx, &old)
		return &rpc.UpdateResponse{Properties: outputs}, c.public(err)
	}
	now, err := c.deploy(ctx, &old)
	outputs, err := c.outcome(now, req.GetNews(), err)
	if err != nil {
		return nil, err
	}
	return &rpc.UpdateResponse{Properties: outputs}, nil
}

func (c *call) preview(ctx context.Context, old *state) (*structpb.Struct, error) {
	if c.in.props.ContainsUnknowns() {
		c.log(diag.Info, "Some inputs are not known yet, so the checks wait for the update.")
		c.provider.coming.Store(anyGroup, true)
		return previewOutputs(c.in)
	}
	_, plan, err := c.plan(ctx, old)
	if err != nil {
		return nil, err
	}
	findings := c.provider.deferToUpdate(plan.Findings)
	if err := c.report(findings); err != nil {
		return nil, err
	}
	c.provider.expect(plan)
	c.log(diag.Info, summary(plan))
	return previewOutputs(c.in)
}

// plan returns the run's options and what it would do. A blocked plan is no error.
func (c *call) plan(ctx context.Context, old *state) (refit.ApplyOptions, *refit.Result, error) {
	if err := errors.Join(c.invalid.err(), c.connect()); err != nil {
		return refit.ApplyOptions{}, nil, err
	}
	r, err := c.findRoute(ctx, old)
	if err != nil {
		return refit.ApplyOptions{}, nil, err
	}
	opts := c.applyOptions(c.in.at)
	opts.From = r.from
	opts.Labels = map[string]string{identityLabel: r.identity, stackLabel: c.stack()}
	plan, err := refit.Plan(ctx, c.in.at.name, c.in.source, opts)
	if err != nil && !errors.Is(err, refit.ErrBlocked) {
		return opts, nil, err
	}
	plan.Findings = blockSharing(plan.Findings, c.in.allow)
	if lost := dropped(r.inherited, c.in.values); len(lost) > 0 {
		c.log(diag.Warning, "The release that is taken over has values that the program lacks, and loses them: "+strings.Join(lost, ", ")+".")
	}
	return opts, plan, nil
}

// dropped returns the paths, and never the contents, of the old values that the new lack.
func dropped(old, next map[string]any) []string {
	var paths []string
	for _, key := range slices.Sorted(maps.Keys(old)) {
		value, kept := next[key]
		if !kept {
			paths = append(paths, key)
		} else if nextTable, ok := value.(map[string]any); ok {
			oldTable, _ := old[key].(map[string]any)
			for _, path := range dropped(oldTable, nextTable) {
				paths = append(paths, key+"."+path)
			}
		}
	}
	return paths
}

// deploy returns a state, also with an error, whenever the release has come to
// carry the resource's identity, and whenever an update's run has begun.
func (c *call) deploy(ctx context.Context, old *state) (*state, error) {
	// The plan comes first because refit itself would go on with shared CRDs, and
	// the preview may have been skipped.
	opts, plan, err := c.plan(ctx, old)
	if err != nil {
		return nil, err
	}
	if blocked(plan.Findings) {
		return nil, c.report(plan.Findings)
	}
	digest := digestOf(c.in)
	result, err := refit.Apply(ctx, c.in.at.name, c.in.source, opts)
	err = c.conclude(result, err)
	if result == nil || result.Status == refit.Blocked {
		return nil, err
	}
	ctx = context.WithoutCancel(ctx)
	if err != nil && old != nil {
		// Until a move has dropped the old records, the resource is still that release.
		if release, getErr := c.get(ctx, old.at); getErr != nil {
			return old, err
		} else if c.holds(old, release) {
			now := stateOf(release)
			now.from = old.from
			now.digest = old.digest
			return &now, err
		}
	}
	release, getErr := c.get(ctx, c.in.at)
	if getErr != nil {
		return old, errors.Join(err, fmt.Errorf("reading the release after the run: %w", getErr))
	}
	if release == nil || release.Labels[identityLabel] != opts.Labels[identityLabel] {
		if err == nil {
			err = fmt.Errorf("somebody else took or removed release %s during the run", c.in.at)
		}
		return old, err
	}
	now := stateOf(release)
	if err == nil {
		now.from = c.in.from
		now.digest = digest
	}
	return &now, err
}
