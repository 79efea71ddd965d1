package repository

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/gobwas/glob"
	"helm.sh/helm/v4/pkg/strvals"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/api/konfig"
	kustypes "sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/refit-k8s/refit/internal/deciding/deployer"
	"github.com/refit-k8s/refit/internal/deciding/hidden"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/doing/artifact"
	"github.com/refit-k8s/refit/internal/doing/source"
)

// render follows GenerateManifests in reposerver/repository/repository.go of Argo CD.
func (a *app) render(s appSource) (*model.Rendered, error) {
	t := a.tree
	switch {
	case s.Plugin != nil:
		return nil, fmt.Errorf("%w what a plugin makes", errUnsupported)
	case s.Chart != "":
		chart, err := t.chartAt(t.remote(s.RepoURL), s.Chart, s.TargetRevision)
		if err != nil {
			return nil, err
		}
		return a.renderChart(s, chart)
	case s.Path == "" && s.Ref != "":
		return &model.Rendered{}, nil
	}
	files, err := s.open()
	if err == nil {
		s.AppSource, err = a.overridden(s.AppSource, files)
	}
	if err != nil {
		return nil, err
	}
	var objects []model.Object
	switch dir := clean(s.Path); {
	case s.Helm != nil || s.Kustomize == nil && s.Directory == nil && files.Has(dir, "Chart.yaml"):
		chart, err := t.chartIn(files, dir)
		if err != nil {
			return nil, err
		}
		return a.renderChart(s, chart)
	case s.Kustomize != nil || s.Directory == nil && files.Has(dir, konfig.RecognizedKustomizationFileNames()...):
		objects, err = a.kustomize(files, dir, cmp.Or(s.Kustomize, &deployer.AppKustomize{}))
	default:
		objects, err = readDirectory(files, dir, cmp.Or(s.Directory, &deployer.AppDirectory{}))
	}
	return &model.Rendered{Objects: objects}, err
}

// overridden lays a folder's own .argocd-source files over a source.
func (a *app) overridden(s deployer.AppSource, files artifact.Files) (deployer.AppSource, error) {
	for _, name := range []string{".argocd-source.yaml", ".argocd-source-" + a.Name + ".yaml"} {
		if !files.Has(s.Path, name) {
			continue
		}
		data, err := files.Read(path.Join(s.Path, name))
		patch, invalid := yaml.YAMLToJSON(data)
		text, _ := json.Marshal(s) // it was decoded from JSON
		merged, failure := jsonpatch.MergePatch(text, patch)
		var next deployer.AppSource
		if err := cmp.Or(err, invalid, failure, json.Unmarshal(merged, &next)); err != nil {
			return s, fmt.Errorf("%s: %w", path.Join(s.Path, name), err)
		}
		s.Helm = next.Helm
		s.Kustomize = next.Kustomize
		s.Directory = next.Directory
	}
	return s, nil
}

func readDirectory(files artifact.Files, dir string, d *deployer.AppDirectory) ([]model.Object, error) {
	include, err := glob.Compile(cmp.Or(d.Include, "*"))
	exclude, invalid := glob.Compile(d.Exclude)
	if err := cmp.Or(err, invalid); err != nil {
		return nil, fmt.Errorf("the directory's include or exclude: %w", err)
	}
	var jsonnet error
	objects, err := readFolder(files, dir, func(name string) bool {
		if !d.Recurse && strings.Contains(name, "/") || !include.Match(name) || exclude.Match(name) {
			return false
		}
		if path.Ext(name) == ".jsonnet" {
			jsonnet = fmt.Errorf("%w Jsonnet, as in %s", errUnsupported, path.Join(dir, name))
		}
		// Argo CD passes over a file that does not look like a manifest.
		data, err := files.Read(path.Join(dir, name))
		docs, _ := source.Documents(name, data)
		looks := func(word string) bool {
			return slices.ContainsFunc(docs, func(doc manifest.Doc) bool { return strings.Contains(doc.Text, word) })
		}
		return isManifest(name) && (err != nil || looks("apiVersion") && looks("kind") && looks("metadata") && !looks("+argocd:skip-file-rendering"))
	})
	return objects, cmp.Or(jsonnet, err)
}

// kustomize edits the kustomization as Build in util/kustomize/kustomize.go has the program do.
func (a *app) kustomize(files artifact.Files, dir string, edits *deployer.AppKustomize) ([]model.Object, error) {
	names := konfig.RecognizedKustomizationFileNames()
	name := path.Join(dir, names[max(0, slices.IndexFunc(names, func(name string) bool { return files.Has(dir, name) }))])
	data, err := files.Read(name)
	if err != nil {
		return nil, err
	}
	k, err := readKustomization(name, data)
	if err != nil {
		return nil, err
	}
	k.NamePrefix = cmp.Or(edits.NamePrefix, k.NamePrefix)
	k.NameSuffix = cmp.Or(edits.NameSuffix, k.NameSuffix)
	k.Namespace = cmp.Or(edits.Namespace, k.Namespace)
	k.Patches = append(k.Patches, edits.Patches...)
	if len(edits.CommonLabels) > 0 {
		k.Labels = append(k.Labels, kustypes.Label{Pairs: edits.CommonLabels, IncludeSelectors: !edits.LabelWithoutSelector, IncludeTemplates: edits.LabelIncludeTemplates})
	}
	if len(edits.CommonAnnotations) > 0 {
		k.CommonAnnotations = labels.Merge(k.CommonAnnotations, edits.CommonAnnotations)
	}
	for _, component := range edits.Components {
		if !edits.IgnoreMissingComponents || files.Has(dir, component) {
			k.Components = append(k.Components, component)
		}
	}
	for _, r := range edits.Replicas {
		k.Replicas = append(k.Replicas, kustypes.Replica{Name: r.Name, Count: int64(r.Count.IntValue())})
	}
	for _, text := range edits.Images {
		image := imageOf(a.expand(text, deployer.AppSource{}))
		k.Images = append(slices.DeleteFunc(k.Images, func(other kustypes.Image) bool { return other.Name == image.Name }), image)
	}
	b, err := a.tree.kustomize(files, dir, k, substitution{})
	if err != nil {
		return nil, err
	}
	return b.objects, nil
}

// imageOf reads [OLD=]NAME[:TAG][@DIGEST].
func imageOf(text string) (image kustypes.Image) {
	old, next, renamed := strings.Cut(text, "=")
	if !renamed {
		next = old
	}
	image.Name = model.ImageRepository(old)
	image.NewName = model.ImageRepository(next)
	image.NewTag, image.Digest, _ = strings.Cut(strings.TrimPrefix(next[len(image.NewName):], ":"), "@")
	return image
}

var buildVariable = regexp.MustCompile(`\$(ARGOCD_\w+|\{ARGOCD_\w+\})`)

// expand fills in those of Argo CD's build environment that do not depend on the commit.
func (a *app) expand(text string, s deployer.AppSource) string {
	return buildVariable.ReplaceAllStringFunc(text, func(variable string) string {
		return cmp.Or(map[string]string{
			"ARGOCD_APP_NAME": a.Name, "ARGOCD_APP_NAMESPACE": a.Spec.Destination.Namespace, "ARGOCD_APP_SOURCE_PATH": s.Path,
			"ARGOCD_APP_SOURCE_REPO_URL": s.RepoURL, "ARGOCD_APP_SOURCE_TARGET_REVISION": s.TargetRevision,
		}[strings.Trim(variable, "${}")], hidden.Value)
	})
}

// locate returns the source that has a values file, and the file's path from its top.
func (a *app) locate(s appSource, name string) (appSource, string) {
	ref, inner, _ := strings.Cut(a.expand(name, s.AppSource), "/")
	switch from, named := a.refs[ref]; {
	case named && ref != "$":
		return from, clean(inner)
	case strings.HasPrefix(name, "/"):
		return s, clean(name)
	}
	return s, path.Join(s.Path, a.expand(name, s.AppSource))
}

// globBase returns a path or, for a pattern, the folder that has all that it matches.
func globBase(name string) string {
	if base, _ := doublestar.SplitPattern(name); strings.ContainsAny(name, "*?[") {
		return base
	}
	return name
}

// read returns the files that one of a source's valueFiles names.
func (a *app) read(s appSource, chart *source.Source, name string) ([][]byte, error) {
	from, inner := a.locate(s, name)
	switch {
	case strings.Contains(name, "://"):
		return nil, fmt.Errorf("%w values from a URL", errUnsupported)
	case from.open == nil:
		if data, found := chart.File(inner); found {
			return [][]byte{data}, nil
		}
		return nil, fmt.Errorf("the chart's %s: %w", name, fs.ErrNotExist)
	}
	files, err := from.open()
	if err != nil {
		return nil, err
	}
	names := []string{inner}
	if globBase(inner) != inner {
		names, err = doublestar.Glob(os.DirFS(files.Dir), inner, doublestar.WithFilesOnly())
	}
	contents := make([][]byte, len(names))
	for i := 0; i < len(names) && err == nil; i++ {
		contents[i], err = files.Read(names[i])
	}
	return contents, err
}

// values follows helmTemplate in reposerver/repository/repository.go.
func (a *app) values(s appSource, chart *source.Source, h *deployer.AppHelm) (map[string]any, error) {
	values := map[string]any{}
	for _, name := range h.ValueFiles {
		contents, err := a.read(s, chart, name)
		if errors.Is(err, fs.ErrNotExist) && h.IgnoreMissingValueFiles {
			continue
		}
		for i := 0; i < len(contents) && err == nil; i++ {
			err = source.ReadValues(values, name, contents[i])
		}
		if err != nil {
			return nil, err
		}
	}
	inline := h.Values
	if h.ValuesObject != nil {
		inline = manifest.Marshal(h.ValuesObject)
	}
	err := source.ReadValues(values, "the Application's values", []byte(inline))
	for _, p := range h.Parameters {
		p.Value = a.expand(p.Value, s.AppSource)
		err = cmp.Or(err, setParameter(values, p))
	}
	for _, p := range h.FileParameters {
		contents, failure := a.read(s, chart, p.Path)
		err = cmp.Or(err, failure, strvals.ParseLiteralInto(p.Name+"="+string(slices.Concat(contents...)), values))
	}
	return values, err
}

// renderChart is `helm template`, in which lookup finds nothing.
func (a *app) renderChart(s appSource, chart *source.Source) (*model.Rendered, error) {
	h := cmp.Or(s.Helm, &deployer.AppHelm{})
	values, err := a.values(s, chart, h)
	if err != nil {
		return nil, err
	}
	catalog := withAPIs(a.catalog, h.APIVersions)
	if h.KubeVersion != "" {
		assumed, err := source.OfflineCatalog(h.KubeVersion)
		if err != nil {
			return nil, err
		}
		catalog.Server = assumed.Server
	}
	rendered, _, err := a.tree.render(chart, rendering{
		Deployment: source.Deployment{Values: values, SkipSchema: h.SkipSchemaValidation}, catalog: catalog,
		release: model.ReleaseID{Namespace: cmp.Or(h.Namespace, a.Spec.Destination.Namespace), Name: cmp.Or(h.ReleaseName, a.Name)},
	})
	if err == nil && h.SkipCrds {
		rendered.Objects = slices.DeleteFunc(rendered.Objects, func(o model.Object) bool { return o.OutsideManifest })
	}
	return rendered, err
}

func setParameter(values map[string]any, p deployer.AppParameter) error {
	if !strings.HasPrefix(p.Value, "{") || !strings.HasSuffix(p.Value, "}") {
		p.Value = strings.ReplaceAll(strings.ReplaceAll(p.Value, `\,`, ","), ",", `\,`)
	}
	if p.ForceString {
		return strvals.ParseIntoString(p.Name+"="+p.Value, values)
	}
	return strvals.ParseInto(p.Name+"="+p.Value, values)
}
