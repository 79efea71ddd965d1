package repository

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	kustypes "sigs.k8s.io/kustomize/api/types"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/doing/artifact"
)

// build is what kustomize has made of a folder. A pull request leaves most as they are, and those are built once for both trees.
type build struct {
	// objects have their paths and lines in the artifact. One with no line has no file of its own.
	objects []model.Object
	// undefined has the variables that were not set, by kind and name.
	undefined map[string][]string
	// files are all that kustomize has asked for, and nil if the build is not to be used again.
	files map[string]fileState
}

// fileState tells a file's contents from any others, and from the reasons why there are none.
type fileState struct {
	digest [sha256.Size]byte
	err    string
}

func stateOf(files artifact.Files, name string) fileState {
	data, err := files.Read(name)
	if err != nil {
		return fileState{err: strings.ReplaceAll(err.Error(), files.Dir, "")}
	}
	return fileState{digest: sha256.Sum256(data)}
}

// buildKey stands for all that a build is made of besides files.
func buildKey(dir string, top *kustypes.Kustomization, s substitution) [sha256.Size]byte {
	text, _ := json.Marshal(top) // it was decoded from JSON
	return sha256.Sum256(fmt.Appendf(text, "%q %#v", dir, s))
}

// buildOnce returns the base's build if it has the same key and the same files, and otherwise what run returns.
func (t *tree) buildOnce(key [sha256.Size]byte, files artifact.Files, run func() (*build, error)) (*build, error) {
	if t.proposed {
		if earlier, found := t.builds.LoadAndDelete(key); found && earlier.(*build).holdsFor(files) {
			return earlier.(*build), nil
		}
		return run()
	}
	b, err := run()
	if err == nil && b.files != nil {
		t.builds.Store(key, b.copy())
	}
	return b, err
}

func (b *build) holdsFor(files artifact.Files) bool {
	for name, state := range b.files {
		if stateOf(files, name) != state {
			return false
		}
	}
	return true
}

// copy returns a build whose objects stay as they are when the first one's are changed.
func (b *build) copy() *build {
	other := *b
	other.objects = slices.Clone(b.objects)
	for i, o := range other.objects {
		other.objects[i].Body = o.Body.DeepCopy()
	}
	return &other
}
