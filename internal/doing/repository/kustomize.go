package repository

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	fluxkustomize "github.com/fluxcd/pkg/kustomize"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/resource"
	kustypes "sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/doing/artifact"
	"github.com/refit-k8s/refit/internal/doing/source"
)

// kustomize builds a folder, whose kustomization is top whatever its own files say.
func (t *tree) kustomize(files artifact.Files, dir string, top *kustypes.Kustomization, s substitution) (*build, error) {
	b, err := t.buildOnce(buildKey(dir, top, s), files, func() (*build, error) { return t.runKustomize(files, dir, top, s) })
	if err != nil {
		return nil, err
	}
	for i, o := range b.objects {
		if o.Line > 0 {
			b.objects[i].Path, b.objects[i].Line = origin(files, o.Path, o.Line)
		}
	}
	return b, nil
}

func (t *tree) runKustomize(files artifact.Files, dir string, top *kustypes.Kustomization, s substitution) (*build, error) {
	folder, err := files.Folder(dir)
	if err != nil {
		return nil, err
	}
	wanted := slices.Contains(top.BuildMetadata, kustypes.OriginAnnotations)
	top.BuildMetadata = append(top.BuildMetadata, kustypes.OriginAnnotations)
	disk := &confined{FileSystem: filesys.MakeFsOnDisk(), tree: t, roots: []string{files.Dir}, folder: folder, top: top, asked: sets.New[string]()}
	resources, err := source.Kustomize(disk, folder)
	if err != nil {
		return nil, err
	}
	b := &build{undefined: map[string][]string{}}
	if !t.proposed { // only the base's builds are used again
		b.files = disk.states()
	}
	places := lines{files, map[string][]manifest.Doc{}}
	for _, r := range resources.Resources() {
		from, _ := r.GetOrigin() // kustomize has written it
		from = cmp.Or(from, &resource.Origin{})
		name := path.Join(clean(dir), cmp.Or(from.Path, from.ConfiguredIn))
		if !wanted {
			err = r.SetOrigin(nil)
		}
		if err := cmp.Or(err, s.apply(t.ctx, r, b.undefined)); err != nil {
			return nil, fmt.Errorf("%s: %s %s: %w", name, r.GetKind(), r.GetName(), err)
		}
		some, err := objectsOf(r, name)
		if err != nil {
			return nil, err
		}
		for _, o := range some {
			if files.Has(name, "") && from.Path+from.ConfiguredIn != "" {
				o.Line = max(1, places.of(name, o.ID))
			}
			b.objects = append(b.objects, o)
		}
	}
	return b, nil
}

func objectsOf(r *resource.Resource, file string) ([]model.Object, error) {
	text, err := r.AsYAML()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return parse(manifest.Doc{Path: file, Line: 1, Text: string(text)})
}

// confined lets kustomize read only artifacts. It fetches remote bases in kustomize's place, which would run git with the user's credentials.
type confined struct {
	filesys.FileSystem
	tree   *tree
	roots  []string
	folder string
	top    *kustypes.Kustomization
	// asked are the files that kustomize has tried to read.
	asked sets.Set[string]
}

// states returns those of the files that were asked for, or nil if another artifact was admitted.
func (c *confined) states() map[string]fileState {
	if len(c.roots) > 1 {
		return nil
	}
	states := map[string]fileState{}
	for file := range c.asked {
		name := filepath.ToSlash(strings.TrimPrefix(file, c.roots[0]))
		states[name] = stateOf(artifact.Files{Dir: c.roots[0]}, name)
	}
	return states
}

func (c *confined) ReadFile(name string) ([]byte, error) {
	name = filepath.Clean(name)
	dir, base := filepath.Split(name)
	isKustomization := slices.Contains(konfig.RecognizedKustomizationFileNames(), base)
	switch {
	case !slices.ContainsFunc(c.roots, func(root string) bool {
		return strings.HasPrefix(name+string(filepath.Separator), root+string(filepath.Separator))
	}):
		return nil, fmt.Errorf("%w: a path to %s leads out of the repository", source.ErrRefused, base)
	case isKustomization && filepath.Clean(dir) == c.folder && base != konfig.DefaultKustomizationFileName():
		return nil, errors.New("the deployer has made its own of it")
	case isKustomization && filepath.Clean(dir) == c.folder:
		return c.localise(dir, c.top)
	}
	c.asked.Insert(name)
	data, err := artifact.ReadFile(name)
	if errors.Is(err, artifact.ErrLink) {
		return nil, fmt.Errorf("%w: %w", source.ErrRefused, err)
	} else if err != nil {
		return nil, err
	}
	if !isKustomization {
		return data, refuseAddresses(name, data)
	}
	k, err := readKustomization(name, data)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", source.ErrRefused, err)
	}
	return c.localise(dir, k)
}

func readKustomization(name string, data []byte) (*kustypes.Kustomization, error) {
	k := &kustypes.Kustomization{}
	if err := k.Unmarshal(data); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return k, nil
}

// localise returns a kustomization that names only local files.
func (c *confined) localise(dir string, original *kustypes.Kustomization) (_ []byte, err error) {
	k := *original
	k.FixKustomization()
	if common := &k.CommonLabels; len(*common) > 0 { //nolint:staticcheck // repositories still have it, and kustomize would warn of that on standard error
		k.Labels = append(slices.Clone(k.Labels), kustypes.Label{Pairs: *common, IncludeSelectors: true})
		*common = nil
	}
	k.Resources = slices.Clone(k.Resources)
	k.Components = slices.Clone(k.Components)
	for _, entries := range [][]string{k.Resources, k.Components} {
		for i := 0; i < len(entries) && err == nil; i++ {
			entries[i], err = c.local(dir, entries[i])
		}
	}
	if err == nil {
		err = c.inflate(dir, &k)
	}
	var data []byte
	if err == nil {
		data, err = yaml.Marshal(k)
	}
	if err == nil {
		k.Kind = ""
		k.APIVersion = konfig.BuiltinPluginApiVersion
		err = refuseAddresses(filepath.Join(dir, konfig.DefaultKustomizationFileName()), []byte(manifest.Marshal(k)))
	}
	if err != nil && !errors.Is(err, source.ErrRefused) {
		err = fmt.Errorf("%w: %w", source.ErrRefused, err)
	}
	return data, err
}

var gitUser = regexp.MustCompile(`^[\w.-]+@|^\w+://`)

func isRemoteBase(entry string) bool {
	return gitUser.MatchString(entry) || !fluxkustomize.IsLocalRelativePath(entry) && !path.IsAbs(entry)
}

// local fetches a remote base or file, and returns the way there.
func (c *confined) local(dir, entry string) (string, error) {
	if !isRemoteBase(entry) {
		return entry, nil
	}
	files, name, err := c.tree.fetchBase(entry)
	if err != nil {
		return "", err
	}
	return c.admit(dir, files, name)
}

// admit lets kustomize read another artifact, and returns the way to one of its files.
func (c *confined) admit(dir string, files artifact.Files, name string) (string, error) {
	target, err := files.Path(name)
	if err != nil {
		return "", err
	}
	c.roots = append(c.roots, files.Dir)
	return filepath.Rel(dir, target)
}

// gitBase matches kustomize's address of a folder in a Git repository, short of its query.
var gitBase = regexp.MustCompile(`^(?:git::)?((?:\w+://)?[^/]+[:/](?:.+?\.git|.+?//|[^/]+/[^/]+))/*(.*)$`)

func (t *tree) fetchBase(entry string) (files artifact.Files, name string, err error) {
	address, query, _ := strings.Cut(entry, "?")
	parameters, _ := url.ParseQuery(query) // what does not parse names no revision
	revision := artifact.Revision{Name: cmp.Or(parameters.Get("ref"), parameters.Get("version"))}
	match := gitBase.FindStringSubmatch(address)
	if match == nil || strings.HasPrefix(address, "http") && isManifest(address) && revision.Name == "" {
		data, err := t.store.File(entry)
		if err != nil {
			return files, "", err
		}
		if _, err := (manifest.Parser{}).Parse(manifest.Split("", string(data))); err != nil { // it could quote what any address answers
			return files, "", fmt.Errorf("%s has no valid manifests", artifact.Remote{URL: entry})
		}
		files, err = t.store.NewFiles()
		return files, "remote.yaml", cmp.Or(err, files.Write("remote.yaml", data))
	}
	repository := strings.TrimSuffix(match[1], "//")
	if !gitUser.MatchString(repository) {
		repository = "https://" + repository
	}
	files, err = t.store.Clone(t.ctx, t.remote(repository), revision)
	return files, match[2], err
}

// loaded are the keys, in a kustomization or in the configuration of one of kustomize's own plugins, whose values it would download.
var loaded = []string{"path", "paths", "files", "envs", "env", "crds", "configurations", "patchesStrategicMerge", "targetFilePath", "generators", "transformers", "validators"}

// refuseAddresses is for a file that may configure kustomize. With an address in place of a file's name, a
// generator would put whatever the machine that runs the check can reach into a ConfigMap, and so into a diff.
func refuseAddresses(name string, data []byte) error {
	if !strings.Contains(string(data), konfig.BuiltinPluginApiVersion) && !strings.ContainsAny(string(data), "\\!\x00") {
		return nil
	}
	docs, _ := source.Documents(name, data) // what is no text configures nothing
	for _, doc := range docs {
		var fields any
		if yaml.Unmarshal([]byte(doc.Text), &fields) == nil && configuresAddress(fields) {
			return fmt.Errorf("%w: %s has an address in place of a file, which refit takes only among resources and components", source.ErrRefused, name)
		}
	}
	return nil
}

func configuresAddress(node any) bool {
	fields, _ := node.(map[string]any)
	items, _ := node.([]any)
	more, _ := fields["items"].([]any)
	return model.Text(fields, "apiVersion") == konfig.BuiltinPluginApiVersion && hasAddress("", node) || slices.ContainsFunc(slices.Concat(items, more), configuresAddress)
}

func hasAddress(key string, node any) bool {
	switch node := node.(type) {
	case map[string]any:
		for key, value := range node {
			if hasAddress(key, value) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(node, func(item any) bool { return hasAddress(key, item) })
	case string:
		if !slices.ContainsFunc(loaded, func(name string) bool { return strings.EqualFold(name, key) }) {
			return false
		}
		if strings.Contains(node, ": ") || strings.HasPrefix(node, "{") { // a patch or a configuration, in place of its file
			return refuseAddresses("", []byte(node)) != nil
		}
		return strings.Contains(node, "://") || isRemoteBase(node)
	}
	return false
}

// inflate renders a kustomization's helmCharts with refit's own renderer, where kustomize would run helm.
func (c *confined) inflate(dir string, k *kustypes.Kustomization) error {
	own := artifact.Files{Dir: c.rootOf(dir)}
	inner := filepath.ToSlash(dir[len(own.Dir):])
	charts := slices.Clone(k.HelmCharts)
	k.Generators = slices.DeleteFunc(slices.Clone(k.Generators), func(name string) bool {
		var generator struct {
			Kind string `json:"kind"`
			kustypes.HelmChart
		}
		data, _ := own.Read(path.Join(inner, name)) // what is wrong with any other generator is for kustomize to say
		if len(manifest.Split(name, string(data))) != 1 || yaml.Unmarshal(data, &generator) != nil || generator.Kind != "HelmChartInflationGenerator" {
			return false
		}
		charts = append(charts, generator.HelmChart)
		return true
	})
	for _, chart := range charts {
		text, err := c.tree.inflated(own, inner, k, chart)
		if err != nil {
			return err
		}
		files, err := c.tree.store.NewFiles()
		if err != nil {
			return err
		}
		way, err := c.admit(dir, files, "chart.yaml")
		if err := cmp.Or(err, files.Write("chart.yaml", []byte(text))); err != nil {
			return err
		}
		k.Resources = append(k.Resources, way)
	}
	k.HelmCharts = nil
	k.HelmGlobals = nil
	return nil
}

func (c *confined) rootOf(dir string) string {
	return c.roots[slices.IndexFunc(c.roots, func(root string) bool { return strings.HasPrefix(dir, root+string(filepath.Separator)) })]
}
