package source

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/refit-k8s/refit/internal/deciding/manifest"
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
