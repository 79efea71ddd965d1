package source

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/postrenderer"

	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/redact"
)

// Unpack loads a packaged chart.
func Unpack(name string, data []byte) (*Source, error) {
	s := &Source{}
	return s, s.unpackChart(name, data)
}

// LoadChart loads the chart in a folder or a file.
func LoadChart(name, file string) (*Source, error) {
	s := &Source{}
	return s, s.loadChart(name, file)
}

// File returns one of a chart's, and whether it has that.
func (s *Source) File(name string) ([]byte, bool) {
	for _, file := range s.chart.Raw {
		if file.Name == name {
			return file.Data, true
		}
	}
	return nil, false
}

var askedAPI = regexp.MustCompile(`APIVersions\.Has +"([^"]+)"`)

// AskedAPIs returns the API versions that a chart's templates ask about by name, but for Kubernetes' own.
func (s *Source) AskedAPIs() (versions []string) {
	for _, file := range s.chart.Templates {
		for _, match := range askedAPI.FindAllSubmatch(file.Data, -1) {
			if group, _, _ := strings.Cut(string(match[1]), "/"); model.Custom(model.ObjectID{Group: group}) && !strings.Contains(group, "openshift") {
				versions = append(versions, string(match[1]))
			}
		}
	}
	for _, sub := range s.chart.Dependencies() {
		versions = append(versions, (&Source{chart: sub}).AskedAPIs()...)
	}
	return versions
}

// Deployment is how another tool renders a chart.
type Deployment struct {
	Values map[string]any
	// Defaults, unless they are nil, take the place of values.yaml, and Version that of the chart's.
	Defaults     map[string]any
	Version      string
	SkipSchema   bool
	PostRenderer postrenderer.PostRenderer
}

// RenderFor is Render for another tool. What the chart leaves to chance is the same in each render. It is safe for concurrent use.
func (s *Source) RenderFor(ctx context.Context, t Target, d Deployment) (*model.Rendered, error) {
	ch := s.chart
	if d.Version != "" {
		ch = copyOf(ch)
		ch.Metadata.Version = d.Version
	}
	t.rendering = rendering{skipSchema: d.SkipSchema || refersOut(ch), seed: 'a', unprotected: true}
	post := postRenderer{plugin: d.PostRenderer}
	if d.PostRenderer != nil {
		post.name = "kustomize"
	}
	out, err := (&Source{chart: ch}).renderChart(ctx, t, d.Values, d.Defaults, post)
	if err != nil {
		var secrets redact.Secrets
		secrets.LearnValues(d.Values)
		return nil, fmt.Errorf("rendering chart %s: %w", ch.Name(), secrets.Error(err))
	}
	return out, nil
}

// refersOut reports whether a chart's schema names another document. Helm would read that, from any file or address, and quote it.
func refersOut(ch *chart.Chart) bool {
	var schema any
	_ = json.Unmarshal(ch.Schema, &schema) // Helm reports one that does not parse
	return hasReference(schema) || slices.ContainsFunc(ch.Dependencies(), refersOut)
}

func hasReference(node any) bool {
	switch node := node.(type) {
	case []any:
		return slices.ContainsFunc(node, hasReference)
	case map[string]any:
		for key, value := range node {
			text, isText := value.(string)
			outside := strings.HasSuffix(strings.ToLower(key), "ref") && strings.HasPrefix(key, "$") && !strings.HasPrefix(text, "#") ||
				key == "$schema" && !strings.HasPrefix(text, "http://json-schema.org/") && !strings.HasPrefix(text, "https://json-schema.org/")
			if isText && outside || hasReference(value) {
				return true
			}
		}
	}
	return false
}

// ReadValues lays a values file over some values, as -f does.
func ReadValues(values map[string]any, name string, data []byte) error {
	text, err := new(budget).text(name, data)
	if err == nil {
		_, err = manifest.Values(values, name, text)
	}
	return err
}

// Documents cuts a file of manifests into its documents.
func Documents(name string, data []byte) ([]manifest.Doc, error) {
	text, err := new(budget).text(name, data)
	return manifest.Split(name, text), err
}
