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
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/refit-k8s/refit"
)

// Create installs a release, or takes one over.
func (p *Provider) Create(ctx context.Context, req *rpc.CreateRequest) (*rpc.CreateResponse, error) {
	id, outputs, err := p.write(ctx, req, req.GetProperties(), nil, nil)
	return &rpc.CreateResponse{Id: id, Properties: outputs}, err
}

// Update upgrades or moves a release. One that is blocked leaves the stack as it was.
func (p *Provider) Update(ctx context.Context, req *rpc.UpdateRequest) (*rpc.UpdateResponse, error) {
	old, err := readState(req.GetOlds())
	if err != nil {
		return nil, err
	}
	_, outputs, err := p.write(ctx, req, req.GetNews(), req.GetOldInputs(), &old)
	return &rpc.UpdateResponse{Properties: outputs}, err
}

type writeRequest interface {
	GetUrn() string
	GetTimeout() float64
	GetPreview() bool
}

// write previews or runs a creation or an update. Where a failed run has a state, the error carries it as
// a partial one: Pulumi saves that, and updates the resource next time whatever the program says.
func (p *Provider) write(ctx context.Context, req writeRequest, inputs, earlier *structpb.Struct, old *state) (id string, outputs *structpb.Struct, err error) {
	ctx, done := p.bound(ctx, req.GetTimeout())
	defer done()
	c, err := p.begin(req.GetUrn(), inputs, earlier)
	if err != nil {
		return "", nil, err
	}
	if req.GetPreview() {
		outputs, err = c.preview(ctx, old)
		return "", outputs, c.public(err)
	}
	now, err := c.deploy(ctx, old)
	if now == nil {
		return "", nil, c.public(err)
	}
	outputs, encodeErr := now.outputs(c.in)
	if err := c.public(errors.Join(err, encodeErr)); err != nil {
		return "", nil, rpcerror.WithDetails(rpcerror.New(codes.Unknown, err.Error()), &rpc.ErrorResourceInitFailed{
			Id: now.id(c.in), Properties: outputs, Inputs: inputs, Reasons: []string{err.Error()},
		})
	}
	return now.id(c.in), outputs, nil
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
	if slices.ContainsFunc(plan.Findings, func(f refit.Finding) bool { return f.Severity == refit.Blocker }) {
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
