package source

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/redact"
)

func (s *Source) kustomize(dir string) error {
	files := &kustomizeFiles{FileSystem: filesys.MakeFsOnDisk()}
	var data []byte
	resources, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(files, dir)
	if err == nil {
		data, err = resources.AsYaml()
	}
	if files.refusal != nil {
		err = files.refusal // kustomize would go on to try the file as a folder, and say that
	}
	if err != nil {
		return fmt.Errorf("building the kustomization in %s: %w", dir, files.secrets().Error(err))
	}
	return s.addManifest("kustomization", data)
}

// kustomizeFiles holds what kustomize reads to the limits.
type kustomizeFiles struct {
	filesys.FileSystem
	limit   budget
	aliases manifest.Aliases
	refusal error
	read    []manifest.Doc
}

func (f *kustomizeFiles) ReadFile(name string) ([]byte, error) {
	data, err := f.limit.readFile(name)
	if errors.Is(err, errTooLarge) {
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
