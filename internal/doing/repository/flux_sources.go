package repository

import (
	"cmp"
	"fmt"

	swapi "github.com/fluxcd/source-watcher/api/v2/v1beta1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/doing/artifact"
)

// fluxReader reads a tree's units as Flux's controllers do.
type fluxReader struct{ *tree }

// The kinds of Flux's sources.
const (
	sourceGroup      = "source.toolkit.fluxcd.io"
	gitRepository    = "GitRepository"
	helmRepository   = "HelmRepository"
	helmChart        = "HelmChart"
	ociRepository    = "OCIRepository"
	externalArtifact = "ExternalArtifact"
)

var generatorKind = schema.GroupKind{Group: swapi.GroupVersion.Group, Kind: swapi.ArtifactGeneratorKind}

func sourceKind(kind string) schema.GroupKind {
	return schema.GroupKind{Group: sourceGroup, Kind: kind}
}

// sourceOf returns the source that a field of an object's spec refers to.
func sourceOf(obj *unstructured.Unstructured, field ...string) model.ObjectID {
	ref := model.Table(model.Table(obj.Object, "spec"), field...)
	return model.NewID(sourceKind(model.Text(ref, "kind")), cmp.Or(model.Text(ref, "namespace"), obj.GetNamespace()), model.Text(ref, "name"))
}

// require is find for an object that a unit cannot do without.
func (t fluxReader) require(n *node, id model.ObjectID) (*unstructured.Unstructured, error) {
	obj, err := t.find(n, id)
	if obj == nil && err == nil {
		return nil, t.missing(id)
	}
	n.Reads = append(n.Reads, id)
	return obj, err
}

func (t fluxReader) missing(id model.ObjectID) error {
	if t.cluster == nil {
		return fmt.Errorf("%s is not in the repository", id)
	}
	return fmt.Errorf("%s is neither in the repository nor in the cluster", id)
}

// fluxSource finds a source, and notes whether it is this checkout or costly to get.
func (t fluxReader) fluxSource(n *node, id model.ObjectID, depth int) (opener, error) {
	own := t.ownSources.Has(id) || len(t.ownSources) == 0 && id.Name == bootstrapped
	switch {
	case id.Kind == externalArtifact:
		return t.generatedArtifact(n, id, depth)
	case own && t.objects[id] == nil && (n.Parent != nil || t.cluster == nil || t.ownSources.Has(id)):
		n.Reads = append(n.Reads, id)
		return t.own(n, t.liveIgnore(id)), nil
	}
	obj, err := t.require(n, id)
	if err != nil {
		return nil, err
	}
	address := model.Text(obj.Object, "spec", "url")
	ignore := model.Text(obj.Object, "spec", "ignore")
	switch {
	case own && id.Kind != gitRepository: // CI pushes the checkout there
		return t.own(n, ignore), nil
	case id.Kind == gitRepository && len(model.Maps(obj.Object, "spec", "include")) > 0:
		return nil, fmt.Errorf("%w the spec.include of %s", errUnsupported, id)
	case id.Kind == gitRepository:
		open, err := t.gitSource(n, address, revisionOf(obj), own)
		return func() (artifact.Files, error) {
			files, err := open()
			if err != nil {
				return files, err
			}
			return t.store.Ignoring(files, ignore)
		}, err
	case id.Kind == ociRepository:
		n.Costly = true
		return func() (artifact.Files, error) {
			data, _, err := t.pull(obj)
			if err != nil {
				return artifact.Files{}, err
			}
			return t.store.Unpack(data)
		}, nil
	}
	return nil, fmt.Errorf("%w a %s", errUnsupported, id.Kind)
}

func (t fluxReader) liveIgnore(id model.ObjectID) string {
	if t.cluster == nil {
		return ""
	}
	return model.Text(cmp.Or(t.cluster.Ask.Get(id)[id].Value, &unstructured.Unstructured{}).Object, "spec", "ignore")
}

// own opens the checkout as Flux's source-controller archives it.
func (t fluxReader) own(n *node, ignore string) opener {
	n.local = true
	return func() (artifact.Files, error) {
		if t.files.Dir == "" {
			return t.files, errNoRevision
		}
		return t.store.Ignoring(t.files, ignore)
	}
}

// revisionOf has Flux's order of precedence, and its default.
func revisionOf(repository *unstructured.Unstructured) artifact.Revision {
	ref := model.Table(repository.Object, "spec", "ref")
	if name := cmp.Or(model.Text(ref, "commit"), model.Text(ref, "name")); name != "" || ref["semver"] == nil {
		return artifact.Revision{Name: cmp.Or(name, model.Text(ref, "tag"), model.Text(ref, "branch"), "master")}
	}
	return artifact.Revision{Range: model.Text(ref, "semver")}
}

// pull returns the layer of an OCIRepository, and the digest of its manifest.
func (t fluxReader) pull(repository *unstructured.Unstructured) ([]byte, string, error) {
	spec := model.Table(repository.Object, "spec")
	ref := model.Table(spec, "ref")
	reference := artifact.Reference{Name: cmp.Or(model.Text(ref, "digest"), model.Text(ref, "tag"), "latest")}
	if ref["digest"] == nil && ref["semver"] != nil {
		reference = artifact.Reference{Range: model.Text(ref, "semver"), Filter: model.Text(ref, "semverFilter")}
	}
	remote := t.remote(model.Text(spec, "url"))
	remote.PlainHTTP = spec["insecure"] == true
	if err := refuseHidden(remote.URL, reference.Name, reference.Range); err != nil {
		return nil, "", err
	}
	return t.store.Pull(t.ctx, remote, reference, model.Text(spec, "layerSelector", "mediaType"))
}
