package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"helm.sh/helm/v4/pkg/postrenderer"

	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/redact"
)

// postRenderer is a plugin, as Helm 4 takes, or a program, as Helm 3 does. The
// zero value changes nothing.
type postRenderer struct {
	name    string
	args    []string
	plugin  postrenderer.PostRenderer
	program string
}

func findPostRenderer(spec Spec) (postRenderer, error) {
	p := postRenderer{name: spec.PostRenderer, args: spec.PostRendererArgs}
	if p.name == "" {
		return p, nil
	}
	var err error
	p.plugin, err = postrenderer.NewPostRendererPlugin(spec.Settings, p.name, p.args...)
	if err == nil {
		return p, nil
	}
	p.program, err = exec.LookPath(p.name)
	if err != nil {
		return p, fmt.Errorf("post-renderer %s is neither a Helm plugin nor a program: %w", p.name, err)
	}
	return p, nil
}

// run filters the documents. A plugin sees hooks too, as under Helm 4; a
// program does not, as under Helm 3.
func (p postRenderer) run(ctx context.Context, docs []manifest.Doc, strict bool) ([]manifest.Doc, error) {
	if p.name == "" {
		return docs, nil
	}
	parsed, err := manifest.Parser{Strict: strict}.Parse(docs)
	if err != nil {
		return nil, err
	}
	var unseen []manifest.Doc
	var input []model.Object
	for i, objects := range parsed {
		if p.plugin == nil && manifest.HookList(docs[i], objects) != nil {
			unseen = append(unseen, docs[i])
			continue
		}
		for _, o := range objects {
			if manifest.IsHook(o.Body) && p.plugin == nil {
				unseen = append(unseen, manifest.Doc{Path: o.Path, Line: 1, Text: o.Text})
			} else {
				input = append(input, o)
			}
		}
	}
	manifest.Sort(input)
	output, err := p.filter(ctx, manifest.Join(input))
	if err != nil {
		var secrets redact.Secrets // its complaint may quote its input
		secrets.Learn((&model.Rendered{Objects: input}).Bodies()...)
		return nil, fmt.Errorf("post-renderer %s: %w", p.name, secrets.Error(err))
	}
	return append(manifest.SplitStored("post-renderer output", output), unseen...), nil
}

func (p postRenderer) filter(ctx context.Context, input string) (string, error) {
	if p.plugin != nil {
		output, err := p.plugin.Run(bytes.NewBufferString(input))
		if err != nil {
			return "", err
		}
		return output.String(), nil
	}
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, p.program, p.args...)
	cmd.Stdin = strings.NewReader(input)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, strings.TrimSpace(stderr.String()))
	}
	if len(bytes.TrimSpace(output)) == 0 && input != "" {
		return "", errors.New("it printed nothing")
	}
	return string(output), nil
}
