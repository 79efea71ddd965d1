package source

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/kustomize/kyaml/openapi/kubernetesapi"
	"sigs.k8s.io/yaml"

	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/redact"
)

func (s *Source) kustomize(dir string) error {
	files := &kustomizeFiles{FileSystem: filesys.MakeFsOnDisk()}
	files.load = files.limit.readFile
	resources, err := files.build(krusty.MakeDefaultOptions(), dir)
	if err != nil {
		return err
	}
	data, err := resources.AsYaml()
	if err != nil {
		return err
	}
	return s.addManifest("kustomization", data)
}

// kustomizing guards kustomize's OpenAPI schema, which is global and which a kustomization can replace.
var kustomizing sync.Mutex

// Kustomize builds a kustomization as Flux and Argo CD do, with no plugins. It is for files to keep it within its repository.
func Kustomize(files filesys.FileSystem, dir string) (resmap.ResMap, error) {
	kustomizing.Lock()
	defer kustomizing.Unlock()
	defer func() {
		if openapi.GetSchemaVersion() != kubernetesapi.DefaultOpenAPI {
			openapi.ResetOpenAPI()
		}
	}()
	limited := &kustomizeFiles{FileSystem: files, load: files.ReadFile}
	return limited.build(&krusty.Options{LoadRestrictions: types.LoadRestrictionsNone, PluginConfig: types.DisabledPluginConfig()}, dir)
}

func (f *kustomizeFiles) build(options *krusty.Options, dir string) (resources resmap.ResMap, err error) {
	defer func() {
		if cause := recover(); cause != nil { // kustomize panics on some malformed patches
			err = fmt.Errorf("%v", cause)
		}
		if err != nil {
			// After a refusal, kustomize goes on to try the file as a folder, and says that.
			err = fmt.Errorf("building the kustomization in %s: %w", dir, f.secrets().Error(cmp.Or(f.refusal, err)))
		}
	}()
	return krusty.MakeKustomizer(options).Run(f, dir)
}

// ErrRefused is in the error of a file that may not be read, which then is the error of the build.
var ErrRefused = errors.New("refused")

// kustomizeFiles holds what kustomize reads to the limits.
type kustomizeFiles struct {
	filesys.FileSystem
	load    func(name string) ([]byte, error)
	limit   budget
	aliases manifest.Aliases
	refusal error
	read    []manifest.Doc
}

func (f *kustomizeFiles) ReadFile(name string) ([]byte, error) {
	data, err := f.load(name)
	if errors.Is(err, errTooLarge) || errors.Is(err, ErrRefused) {
		f.refusal = err
	}
	if err != nil {
		return nil, err
	}
	text, err := decode(name, data)
	if err != nil {
		return data, nil //nolint:nilerr // a generator's binary file
	}
	if err := f.limit.nodes.Add(name, string(text)); err != nil {
		f.refusal = err
		return nil, err
	}
	// The text need not be YAML either, and kustomize says so if it should be.
	if err := f.aliases.Add(manifest.Doc{Path: name, Line: 1, Text: string(text)}); errors.Is(err, manifest.ErrAliases) {
		f.refusal = err
		return nil, err
	}
	f.read = append(f.read, manifest.Doc{Path: name, Text: string(text)})
	if isManifestFile(name) && !utf8.Valid(data) {
		return text, nil // of UTF-16, kustomize would read the first document alone
	}
	return data, nil
}

// secrets returns the values that kustomize was to put into Secrets. Its errors
// quote whole generators and patches.
func (f *kustomizeFiles) secrets() *redact.Secrets {
	var secrets redact.Secrets
	if f.refusal != nil {
		return &secrets // the error is refit's own
	}
	for _, file := range f.read {
		for _, doc := range manifest.Split(file.Path, file.Text) {
			var content map[string]any
			if yaml.Unmarshal([]byte(doc.Text), &content) != nil {
				continue
			}
			values := slices.Concat(f.generated(content), patched(content))
			secrets.Learn(&unstructured.Unstructured{Object: content},
				&unstructured.Unstructured{Object: map[string]any{"kind": model.Secret.Kind, "stringData": values}})
		}
	}
	return &secrets
}

// generated returns the literals of a kustomization's secretGenerator, and the lines of its env files.
func (f *kustomizeFiles) generated(kustomization map[string]any) (values []any) {
	for _, generator := range model.Maps(kustomization, "secretGenerator") {
		pairs, _, _ := unstructured.NestedStringSlice(generator, "literals")
		envs, _, _ := unstructured.NestedStringSlice(generator, "envs")
		for _, file := range f.read {
			if slices.ContainsFunc(envs, func(env string) bool { return filepath.Base(env) == filepath.Base(file.Path) }) {
				pairs = append(pairs, strings.Split(file.Text, "\n")...)
			}
		}
		for _, pair := range pairs {
			_, value, _ := strings.Cut(pair, "=")
			values = append(values, pair, value)
		}
	}
	return values
}

// patched returns the text of a kustomization's own patches for Secrets.
func patched(kustomization map[string]any) (values []any) {
	patches := slices.Concat(model.Maps(kustomization, "patches"), model.Maps(kustomization, "patchesJson6902"))
	merges, _, _ := unstructured.NestedStringSlice(kustomization, "patchesStrategicMerge")
	for _, text := range merges {
		patches = append(patches, map[string]any{"patch": text})
	}
	for _, patch := range patches {
		text := model.Text(patch, "patch")
		if model.Text(patch, "target", "kind") == model.Secret.Kind || strings.Contains(text, model.Secret.Kind) && strings.Contains(text, "kind") {
			values = append(values, text)
		}
	}
	return values
}
