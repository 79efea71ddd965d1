package repository

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	swapi "github.com/fluxcd/source-watcher/api/v2/v1beta1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/deployer"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/doing/artifact"
	"github.com/refit-k8s/refit/internal/doing/source"
)

// generatedArtifact finds the ArtifactGenerator that makes an ExternalArtifact.
func (t fluxReader) generatedArtifact(n *node, id model.ObjectID, depth int) (opener, error) {
	generator, output, err := t.generatorOf(n, id)
	if err != nil {
		return nil, err
	}
	if depth > mostLevels {
		return nil, fmt.Errorf("%s is generated from itself", id)
	}
	sources := map[string]opener{}
	for _, ref := range generator.Spec.Sources {
		sources[ref.Alias], err = t.fluxSource(n, model.NewID(sourceKind(ref.Kind), cmp.Or(ref.Namespace, id.Namespace), ref.Name), depth+1)
		if err != nil {
			return nil, err
		}
	}
	n.Costly = n.Costly && !n.local // its files may change, and only its objects can tell
	type key struct {
		*tree
		model.ObjectID
	}
	return func() (artifact.Files, error) {
		return artifact.Once(t.store, key{t.tree, id}, func() (artifact.Files, error) { return t.generate(output, sources) })
	}, nil
}

func (t fluxReader) generatorOf(n *node, id model.ObjectID) (*swapi.ArtifactGenerator, swapi.OutputArtifact, error) {
	var candidates []*unstructured.Unstructured
	for _, other := range sortedIDs(t.objects) {
		if model.Is(other, generatorKind) {
			candidates = append(candidates, t.objects[other])
		}
	}
	settled := t.settled || t.elsewhere.Has(id)
	if settled && t.cluster != nil {
		candidates = append(candidates, slices.DeleteFunc(slices.Clone(t.cluster.generators), func(live *unstructured.Unstructured) bool { return t.objects[model.IDOf(live)] != nil })...)
	}
	for _, obj := range candidates {
		generator, err := deployer.Decode[swapi.ArtifactGenerator](obj)
		if err != nil || obj.GetNamespace() != id.Namespace {
			continue
		}
		if i := slices.IndexFunc(generator.Spec.OutputArtifacts, func(a swapi.OutputArtifact) bool { return a.Name == id.Name }); i >= 0 {
			n.inputs = append(n.inputs, obj)
			n.Reads = append(n.Reads, model.IDOf(obj))
			return generator, generator.Spec.OutputArtifacts[i], nil
		}
	}
	if !settled {
		return nil, swapi.OutputArtifact{}, notYet(id)
	}
	return nil, swapi.OutputArtifact{}, fmt.Errorf("%w %s, which no ArtifactGenerator lists by name", errUnsupported, id)
}

// generate copies as internal/builder of Flux's source-watcher does.
func (t fluxReader) generate(output swapi.OutputArtifact, sources map[string]opener) (artifact.Files, error) {
	to, err := t.store.NewFiles()
	if err != nil {
		return to, err
	}
	origins := map[string]string{}
	to.Origin = func(name string) string { return origins[name] }
	for _, op := range output.Copy {
		alias, pattern, _ := strings.Cut(strings.TrimPrefix(op.From, "@"), "/")
		if sources[alias] == nil {
			return to, fmt.Errorf("the artifact %s copies from @%s, which is not among its generator's sources", output.Name, alias)
		}
		if op.Strategy == swapi.ExtractStrategy {
			return to, fmt.Errorf("%w the strategy %s of the artifact %s", errUnsupported, op.Strategy, output.Name)
		}
		from, err := sources[alias]()
		if err != nil {
			return to, err
		}
		copied := 0
		base, _ := doublestar.SplitPattern(pattern)
		err = from.Walk(base, func(name string) error {
			target, matches := destination(op, clean(pattern), name, to)
			if !matches || excluded(op.Exclude, name, base) {
				return nil
			}
			copied++
			if from.Origin != nil {
				origins[target] = from.Origin(name)
			}
			if op.Strategy == swapi.MergeStrategy && to.Has(target, "") {
				return mergeFile(to, target, from, name)
			}
			return to.Link(target, from, name)
		})
		if err != nil || copied == 0 {
			return to, cmp.Or(err, fmt.Errorf("the artifact %s copies %s, which matches no file", output.Name, op.From))
		}
	}
	return to, nil
}

// destination returns where an operation copies a file, if it does.
func destination(op swapi.CopyOperation, pattern, name string, to artifact.Files) (string, bool) {
	target := clean(strings.TrimPrefix(op.To, "@artifact/"))
	_, notFolder := to.Folder(target)
	switch {
	case name == pattern && (strings.HasSuffix(op.To, "/") || notFolder == nil):
		return path.Join(target, path.Base(name)), true
	case name == pattern:
		return target, true
	case !strings.ContainsAny(pattern, "*?[{"): // a folder goes in whole, under its own name
		inner, below := strings.CutPrefix(name, pattern+"/")
		return path.Join(target, path.Base(pattern), inner), below || pattern == "."
	}
	if prefix, whole := strings.CutSuffix(pattern, "/**"); whole && strings.HasPrefix(name, prefix+"/") {
		return path.Join(target, name[len(prefix):]), true
	}
	return path.Join(target, name), doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern+"/**", name)
}

func excluded(patterns []string, name, base string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern, strings.TrimPrefix(name, base+"/")) ||
			!strings.Contains(pattern, "/") && doublestar.MatchUnvalidated(pattern, path.Base(name))
	})
}

// mergeFile lays one values file over another.
func mergeFile(to artifact.Files, target string, from artifact.Files, name string) error {
	values := map[string]any{}
	for _, file := range []struct {
		artifact.Files
		name string
	}{{to, target}, {from, name}} {
		data, err := file.Read(file.name)
		if err := cmp.Or(err, source.ReadValues(values, file.name, data)); err != nil {
			return err
		}
	}
	return to.Write(target, []byte(manifest.Marshal(values)))
}
