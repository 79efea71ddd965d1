package repository

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/strvals"
	"sigs.k8s.io/yaml"

	"github.com/refit-k8s/refit/internal/deciding/deployer"
	"github.com/refit-k8s/refit/internal/deciding/hidden"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/doing/artifact"
	"github.com/refit-k8s/refit/internal/doing/source"
)

// helmfileState is one document of what `helmfile build` prints.
type helmfileState struct {
	Namespace    string `json:"namespace"`
	HelmDefaults struct {
		CreateNamespace *bool    `json:"createNamespace"`
		TakeOwnership   *bool    `json:"takeOwnership"`
		SkipCRDs        bool     `json:"skipCRDs"`
		Args            []string `json:"args"`
	} `json:"helmDefaults"`
	Repositories []helmfileRepository `json:"repositories"`
	Releases     []helmfileRelease    `json:"releases"`
	APIVersions  []string             `json:"apiVersions"`
	// file has it, from the checkout's top.
	file string
}

type helmfileRepository struct {
	Name      string `json:"name"`
	URL       string `json:"url"`
	PlainHTTP bool   `json:"plainHttp"`
}

type helmfileRelease struct {
	Name                 string            `json:"name"`
	Namespace            string            `json:"namespace"`
	Chart                string            `json:"chart"`
	Version              string            `json:"version"`
	Installed            *bool             `json:"installed"`
	Needs                []string          `json:"needs"`
	Labels               map[string]string `json:"labels"`
	CreateNamespace      *bool             `json:"createNamespace"`
	TakeOwnership        *bool             `json:"takeOwnership"`
	SkipSchemaValidation bool              `json:"skipSchemaValidation"`
	PlainHTTP            bool              `json:"plainHttp"`
	Values               []any             `json:"values"`
	Secrets              []any             `json:"secrets"`
	Set                  []helmfileSet     `json:"set"`
	SetString            []helmfileSet     `json:"setString"`
	Hooks                []any             `json:"hooks"`
	// helmfile has programs change the chart for these.
	PostRenderer          string `json:"postRenderer"`
	Dependencies          []any  `json:"dependencies"`
	JSONPatches           []any  `json:"jsonPatches"`
	StrategicMergePatches []any  `json:"strategicMergePatches"`
	Transformers          []any  `json:"transformers"`
	ForceNamespace        string `json:"forceNamespace"`
}

type helmfileSet struct {
	Name   string   `json:"name"`
	Value  string   `json:"value"`
	File   string   `json:"file"`
	Values []string `json:"values"`
}

var stateSource = regexp.MustCompile(`(?m)^#  Source: (.*)$`)

func readStates(files artifact.Files, output string) (states []*helmfileState, err error) {
	for _, doc := range manifest.Split("helmfile build", output) {
		state := &helmfileState{}
		if err := yaml.Unmarshal([]byte(doc.Text), state); err != nil {
			return nil, fmt.Errorf("the output of helmfile build: %w", err)
		}
		if match := stateSource.FindStringSubmatch(doc.Text); match != nil {
			way, _ := filepath.Rel(files.Dir, match[1]) // both are absolute
			state.file = filepath.ToSlash(way)
		}
		states = append(states, state)
	}
	return states, nil
}

// lineOf returns the line that names a release, or the first.
func (s *helmfileState) lineOf(files artifact.Files, name string) int {
	data, _ := files.Read(s.file)
	start := max(0, strings.Index(string(data), "releases:"))
	if at := regexp.MustCompile(`(?m)name: *["']?` + regexp.QuoteMeta(name) + `["']?\s*(#.*|[,}].*)?$`).FindIndex(data[start:]); at != nil {
		return 1 + strings.Count(string(data[:start+at[0]]), "\n")
	}
	return 1
}

// localChart returns the path from the checkout's top of a chart that is a file or a folder.
func (s *helmfileState) localChart(files artifact.Files, chart string) (string, bool) {
	if filepath.IsAbs(chart) {
		return files.Within(chart), true
	}
	name := path.Join(path.Dir(s.file), chart)
	return name, strings.HasPrefix(chart, ".") || !strings.Contains(chart, "://") && files.Has(name, "")
}

func (t helmfileReader) helmfileChart(state *helmfileState, r helmfileRelease) (*source.Source, error) {
	if name, isLocal := state.localChart(t.files, r.Chart); isLocal {
		if t.Helmfile.Trusted && !filepath.IsLocal(name) {
			return source.LoadChart(r.Chart, t.files.Outside(name))
		}
		return t.chartIn(t.files, name)
	}
	prefix, name := path.Split(r.Chart)
	remote := t.remote(strings.TrimSuffix(prefix, "/"))
	if !strings.HasPrefix(r.Chart, "oci://") {
		alias, rest, _ := strings.Cut(r.Chart, "/")
		i := slices.IndexFunc(state.Repositories, func(repository helmfileRepository) bool { return repository.Name == alias })
		if i < 0 {
			return nil, fmt.Errorf("%w the chart %s, which is in none of the helmfile's repositories", errUnsupported, alias+"/"+path.Base(rest))
		}
		name = rest
		remote = t.remote(state.Repositories[i].URL)
		remote.PlainHTTP = state.Repositories[i].PlainHTTP
	}
	remote.PlainHTTP = remote.PlainHTTP || r.PlainHTTP
	name, tag, _ := strings.Cut(name, ":")
	return t.chartAt(remote, name, cmp.Or(tag, r.Version))
}

func (t helmfileReader) helmfileValues(state *helmfileState, r helmfileRelease) (map[string]any, error) {
	values := map[string]any{}
	var err error
	for i, some := range slices.Concat(r.Values, r.Secrets) {
		if table, isTable := some.(map[string]any); isTable && i >= len(r.Values) {
			some = hidden.Decrypted(table)
		}
		err = cmp.Or(err, source.ReadValues(values, "the values of release "+r.Name, []byte(manifest.Marshal(some))))
	}
	for i, set := range slices.Concat(r.Set, r.SetString) {
		parse := strvals.ParseInto
		if i >= len(r.Set) {
			parse = strvals.ParseIntoString
		}
		escape := strings.NewReplacer(",", `\,`, "{", `\{`, "}", `\}`).Replace
		switch {
		case set.File != "":
			data, failure := t.files.Read(path.Join(path.Dir(state.file), set.File))
			err = cmp.Or(err, failure, strvals.ParseLiteralInto(set.Name+"="+string(data), values))
		case len(set.Values) > 0:
			err = cmp.Or(err, parse(set.Name+"={"+strings.Join(model.Map(set.Values, escape), ",")+"}", values))
		default:
			err = cmp.Or(err, parse(set.Name+"="+escape(set.Value), values))
		}
	}
	return hidden.Unresolved(values), err
}

func (t helmfileReader) renderHelmfileRelease(state *helmfileState, r helmfileRelease, id model.ReleaseID, s deployer.HelmfileSettings, installed int) (*deployer.Content, error) {
	if r.PostRenderer != "" || r.ForceNamespace != "" || len(r.Dependencies)+len(r.JSONPatches)+len(r.StrategicMergePatches)+len(r.Transformers) > 0 {
		return nil, fmt.Errorf("%w a release with a postRenderer, dependencies, patches, transformers or forceNamespace", errUnsupported)
	}
	chart, err := t.helmfileChart(state, r)
	if err != nil {
		return nil, err
	}
	values, err := t.helmfileValues(state, r)
	if err != nil {
		return nil, err
	}
	rendered, sawSecret, err := t.render(chart, rendering{
		Deployment: source.Deployment{Values: values, SkipSchema: r.SkipSchemaValidation}, release: id, installed: installed, catalog: withAPIs(t.Catalog, state.APIVersions), lookup: true,
	})
	if err != nil {
		return nil, err
	}
	content := &deployer.Content{Rendered: *rendered, Installation: deployer.Installation{
		Release: id, StorageNamespace: id.Namespace, Revision: installed + 1,
		ChartName: rendered.Chart.Name(), ChartVersion: rendered.Chart.Metadata.Version, ServerSide: s.ServerSide,
	}}
	if sawSecret || hidden.In(values) {
		content.Unchecked = append(content.Unchecked, hiddenStays)
	}
	if len(r.Hooks) > 0 {
		content.Unchecked = append(content.Unchecked, "helmfile's hooks were not run, so what they change is unknown")
	}
	return content, nil
}
