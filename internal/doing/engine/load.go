package engine

import (
	"context"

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
	return src.RenderWithCRDs(ctx, target)
}
