package source

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"text/template"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/redact"
)

// Target is what a source is rendered for.
type Target struct {
	Release  model.ReleaseID
	Revision int
	Install  bool
	Catalog  *model.Catalog
	// Lookup is nil when there is no cluster. Then, as under helm template, lookup finds nothing.
	Lookup Lookup
	// Sought, unless it is nil, is told of each lookup that has no cluster to read.
	Sought func(kind, namespace, name string)
	// SkipCRDs says that the CRDs of crds/ will not be installed.
	SkipCRDs bool

	Previous *model.Record // whose values may be reused
	Reuse    Reuse
	// Memo, unless it is nil, is shared with the other renders of the same source. Their bodies must not be changed.
	Memo *manifest.Memo

	rendering rendering // the source's
}

// For returns the target with which a stored revision was rendered.
func (t Target) For(stored *model.Record) Target {
	t.Revision = stored.Version
	t.Install = stored.WasInstall()
	return t
}

// Render returns what the source asks for.
func (s *Source) Render(ctx context.Context, t Target) (*model.Rendered, error) {
	if s.chart == nil {
		out := &model.Rendered{Chart: &chart.Chart{Metadata: s.Metadata()}}
		docs, err := s.post.run(ctx, s.docs, true)
		if err == nil {
			err = assemble(out, docs, t, true)
		}
		if err == nil && len(out.Objects)+len(out.Hooks) == 0 {
			err = errors.New("the source holds no Kubernetes objects, Chart.yaml or kustomization")
		}
		return out, err
	}
	t.rendering = s.rendering
	values, defaults, err := s.reuse(t.Reuse, t.Previous)
	if err != nil {
		return nil, err
	}
	out, err := s.renderChart(ctx, t, values, defaults, s.post)
	if err != nil {
		var secrets redact.Secrets // a template or a schema may quote what it refuses
		secrets.LearnValues(values)
		return nil, fmt.Errorf("rendering chart %s: %w", s.chart.Name(), secrets.Error(err))
	}
	out.Given = s.Values
	out.Findings = append(out.Findings, s.findings...)
	if defaults != nil {
		out.Findings = append(out.Findings, switchedOn(out, t.Previous)...)
	}
	if len(out.CRDs()) == 0 {
		out.Switches = s.findSwitches(ctx, t, out, defaults)
	}
	return out, nil
}

func (s *Source) renderChart(ctx context.Context, t Target, values, defaults map[string]any, post postRenderer) (*model.Rendered, error) {
	ch := copyOf(s.chart)
	out := &model.Rendered{Chart: ch, Values: values, Findings: staleDependencies(ch)}
	if err := prepare(ch, values, defaults); err != nil {
		return nil, err
	}
	static, err := staticCRDs(ch, t.Memo)
	if err != nil {
		return nil, err
	}
	out.Objects = static
	// Helm installs crds/ before it renders, so templates see those objects and their kinds.
	var installed []model.Object
	if !t.SkipCRDs {
		installed = model.Map(static, func(o model.Object) model.Object { return model.Object{ID: o.ID, Body: o.Body} }) // the texts are large
	}
	catalog := t.Catalog.With(installed)
	files, err := renderTemplates(ctx, ch, values, t, catalog, installed)
	if err != nil {
		return nil, err
	}
	out.Notes = t.rendering.notes(ch, files)
	out.Findings = append(out.Findings, unavailableAPIs(ch, catalog)...)
	again := probe{ctx: ctx, chart: s.chart, target: t, values: values, defaults: defaults, catalog: catalog, installed: installed}
	out.Random = again.random
	out.Ignored = again.ignored
	var docs []manifest.Doc
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if !strings.HasSuffix(name, "NOTES.txt") && !strings.HasPrefix(path.Base(name), "_") {
			docs = append(docs, manifest.Split(name, files[name])...)
		}
	}
	docs, err = post.run(ctx, docs, false)
	if err != nil {
		return nil, err
	}
	return out, assemble(out, docs, t, false)
}

// prepare leaves a chart with the sub-charts that are on. defaults, unless they are nil, take the place of its own.
func prepare(ch *chart.Chart, values, defaults map[string]any) error {
	if defaults != nil {
		ch.Values = clone(defaults)
	}
	return chartutil.ProcessDependencies(ch, values)
}

// copyOf returns a chart that a render may change. It shares the files.
func copyOf(ch *chart.Chart) *chart.Chart {
	out := *ch
	out.Metadata = new(*ch.Metadata)
	out.Metadata.Dependencies = slices.Clone(ch.Metadata.Dependencies)
	for i, d := range out.Metadata.Dependencies {
		out.Metadata.Dependencies[i] = new(*d)
	}
	out.Values = cloneValue(ch.Values).(map[string]any)
	out.SetDependencies(model.Map(ch.Dependencies(), copyOf)...)
	return &out
}

// reload returns a rendered chart as it was before.
func reload(ch *chart.Chart) (*chart.Chart, error) {
	files := make([]*archive.BufferedFile, len(ch.Raw))
	for i, f := range ch.Raw {
		files[i] = &archive.BufferedFile{Name: f.Name, ModTime: f.ModTime, Data: f.Data}
	}
	return loader.LoadFiles(files)
}

func staticCRDs(ch *chart.Chart, memo *manifest.Memo) ([]model.Object, error) {
	var docs []manifest.Doc
	for _, file := range ch.CRDObjects() {
		text, err := decode(file.Filename, file.File.Data)
		if err != nil {
			return nil, err
		}
		docs = append(docs, manifest.Split(file.Filename, string(text))...)
	}
	parsed, err := manifest.Parser{Memo: memo}.Parse(docs)
	objects := slices.Concat(parsed...)
	for i := range objects {
		objects[i].OutsideManifest = true
	}
	return objects, err
}

func renderTemplates(ctx context.Context, ch *chart.Chart, values map[string]any, t Target, catalog *model.Catalog, installed []model.Object) (map[string]string, error) {
	server := catalog.Server
	if want := ch.Metadata.KubeVersion; want != "" && !chartutil.IsCompatibleRange(want, server.GitVersion) {
		return nil, fmt.Errorf("it requires Kubernetes %s, and the cluster is %s", want, server.GitVersion)
	}
	capabilities := &common.Capabilities{
		KubeVersion: common.KubeVersion{Version: server.GitVersion, Major: server.Major, Minor: server.Minor},
		APIVersions: catalog.APIVersions,
		HelmVersion: common.DefaultCapabilities.HelmVersion,
	}
	release := common.ReleaseOptions{
		Name: t.Release.Name, Namespace: t.Release.Namespace, Revision: t.Revision, IsInstall: t.Install, IsUpgrade: !t.Install,
	}
	top, err := util.ToRenderValuesWithSchemaValidation(ch, values, release, capabilities, t.rendering.skipSchema)
	if err != nil {
		return nil, err
	}
	funcs := template.FuncMap{"lookup": func(apiVersion, kind, namespace, name string) (map[string]any, error) {
		if t.Lookup != nil {
			return t.lookup(catalog, installed, schema.FromAPIVersionAndKind(apiVersion, kind), namespace, name)
		}
		if t.Sought != nil {
			t.Sought(kind, namespace, name)
		}
		return map[string]any{}, nil
	}}
	if t.rendering.seed != 0 {
		maps.Copy(funcs, steadyFuncs(t.rendering.seed))
	}
	return engine.Engine{EnableDNS: t.rendering.dns, CustomTemplateFuncs: funcs}.RenderWithContext(ctx, ch, top)
}

// unavailableAPIs finds templates that ask for a kind of an API that did not
// answer. They would be told that the kind is not there.
func unavailableAPIs(ch *chart.Chart, catalog *model.Catalog) []model.Finding {
	var findings []model.Finding
	for gv, err := range catalog.Unavailable {
		for _, file := range ch.Templates {
			if text := string(file.Data); strings.Contains(text, ".APIVersions") && strings.Contains(text, `"`+gv.String()+"/") {
				findings = append(findings, check.Unreadable.Block(model.APIServiceOf(gv),
					fmt.Sprintf("%s asks which kinds %s has, and that API is unavailable: %v.", file.Name, gv, err),
					"repair the API, or {option} to render as if it had none.", check.Unreadable.Allow()))
			}
		}
	}
	for _, sub := range ch.Dependencies() {
		findings = append(findings, unavailableAPIs(sub, catalog)...)
	}
	return findings
}

// rendering holds Helm's --skip-schema-validation, --enable-dns and --render-subchart-notes.
type rendering struct {
	skipSchema, dns, subchartNotes bool
	seed                           byte // of steadyFuncs, for renders that are to be compared
	unprotected                    bool // another tool deploys it, and marks nothing for keeping
}

// notes has the chart's own first. Helm's order is random, which would make every run a change.
func (r rendering) notes(ch *chart.Chart, files map[string]string) string {
	own := path.Join(ch.Name(), "templates", "NOTES.txt")
	all := []string{files[own]}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if r.subchartNotes && name != own && strings.HasSuffix(name, "NOTES.txt") {
			all = append(all, files[name])
		}
	}
	return strings.Join(slices.DeleteFunc(all, func(text string) bool { return text == "" }), "\n")
}
