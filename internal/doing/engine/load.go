package engine

import (
	"context"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/doing/source"
)

// load renders a source that may not have been given.
func load(ctx context.Context, spec source.Spec, target source.Target) (*model.Rendered, error) {
	if spec.Ref == "" {
		return &model.Rendered{}, nil
	}
	src, err := source.Load(spec)
	if err != nil {
		return nil, err
	}
	return renderWithCRDs(ctx, src, target)
}

// renderWithCRDs renders a source with its CRD switch on.
func renderWithCRDs(ctx context.Context, src *source.Source, target source.Target) (*model.Rendered, error) {
	rendered, err := src.Render(ctx, target)
	if err != nil || len(rendered.Switches) == 0 {
		return rendered, err
	}
	on := rendered.Switches[0]
	rendered.Objects, rendered.Switches = append(rendered.Objects, on.CRDs...), nil
	rendered.Findings = append(rendered.Findings, check.CRDSwitch.Note(model.ObjectID{}, "The chart's CRDs were turned on with "+on.Value+"=true."))
	return rendered, nil
}
