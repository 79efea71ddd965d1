package repository

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/refit-k8s/refit/internal/deciding/applicationset"
	"github.com/refit-k8s/refit/internal/deciding/deployer"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/doing/artifact"
	"github.com/refit-k8s/refit/internal/doing/source"
)

// definesUnit goes by a document's lines if that does not parse, as a chart's template does not.
func definesUnit(doc manifest.Doc) bool {
	kind := kindLine.FindStringSubmatch(doc.Text)
	return slices.ContainsFunc(unitKinds, func(unit schema.GroupKind) bool {
		if !strings.Contains(doc.Text, unit.Group+"/") {
			return false
		}
		objects, err := parse(doc)
		return err != nil && kind != nil && kind[1] == unit.Kind || slices.ContainsFunc(objects, func(o model.Object) bool { return model.Is(o.ID, unit) })
	})
}

// Is reports whether a path is read as a repository, and not as one source: a helmfile, a folder of
// manifests in a Git checkout, or anything that defines a Kustomization, a HelmRelease or an Application.
func Is(name string) bool {
	full, _ := filepath.Abs(name)
	info, err := os.Stat(full)
	if err != nil {
		return false
	}
	files := artifact.Files{Dir: filepath.Dir(full)}
	base := filepath.Base(full)
	return isHelmfile(files, base) || info.IsDir() && !files.Has(base, "Chart.yaml") && artifact.GitTop(full) != "" || Defines(name)
}

// Defines reports whether a file, or one in a folder, defines a unit.
func Defines(name string) (found bool) {
	full, err := filepath.EvalSymlinks(name)
	if name == "" || err != nil {
		return false
	}
	full, _ = filepath.Abs(full)
	files := artifact.Files{Dir: filepath.Dir(full)}
	_ = files.Walk(filepath.Base(full), func(name string) error { // what cannot be read is reported by whoever reads the source
		if isManifest(name) {
			data, _ := files.Read(name)
			docs, _ := source.Documents(name, data)
			found = slices.ContainsFunc(docs, definesUnit)
		}
		if found {
			return filepath.SkipAll
		}
		return nil
	})
	return found
}

func isManifest(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(name)))
}

// clean returns a path from a repository's top in its shortest form.
func clean(name string) string { return path.Clean(strings.TrimLeft(name, "/")) }

// rootsAmong returns the units that deploy the cluster's folder itself.
func (t *tree) rootsAmong(objects []model.Object, source func(model.ObjectID) *unstructured.Unstructured) (roots []model.Object) {
	var likely []model.Object
	for _, o := range objects {
		spec := model.Table(o.Body.Object, "spec")
		switch {
		case model.Is(o.ID, deployer.Kustomization) && clean(model.Text(spec, "path")) == t.way:
			id := sourceOf(o.Body, "sourceRef")
			if obj := source(id); obj != nil && t.isRemote(model.Text(obj.Object, "spec", "url")) {
				roots = append(roots, o)
			} else if id.Name == bootstrapped {
				likely = append(likely, o)
			}
		case model.Is(o.ID, deployer.Application):
			for _, s := range append(model.Maps(spec, "sources"), model.Table(spec, "source")) {
				if model.Text(s, "path") != "" && clean(model.Text(s, "path")) == t.way && (t.isRemote(model.Text(s, "repoURL")) || len(t.remotes) == 0) {
					roots = append(roots, o)
					break
				}
			}
		}
	}
	if len(roots) == 0 {
		return likely
	}
	return roots
}

// bootstrapped is the name that `flux bootstrap` and the Flux Operator give the source of a cluster's folder.
const bootstrapped = "flux-system"

func (r *reading) isRemote(address string) bool {
	return slices.Contains(r.remotes, artifact.Identity(address))
}

// plant adds the units at the top: those that the cluster or the folder itself says deploy it, or else the folder.
func (t *tree) plant() error {
	if isHelmfile(t.files, t.way) {
		return helmfileReader{t}.plant()
	}
	var roots []model.Object
	if t.cluster != nil {
		roots = t.cluster.roots
	}
	folder := t.newFolder(t.folder)
	objects := map[model.ObjectID]model.Object{}
	for _, o := range folder.Have().Objects {
		objects[o.ID] = o
	}
	source := func(id model.ObjectID) *unstructured.Unstructured { return objects[id].Body }
	if len(roots) == 0 {
		roots = t.rootsAmong(folder.Have().Objects, source)
	}
	for _, root := range roots {
		t.follow(root.Body, source)
		if own, found := objects[root.ID]; found {
			root = own // it deploys itself, so the pull request's copy is the one that will count
		}
		if _, err := t.add(root, nil); err != nil {
			return err
		}
	}
	if len(t.branches) == 0 {
		t.branches = t.history.DefaultBranches(t.ctx)
	}
	if len(roots) > 0 {
		return nil
	}
	return t.plantFolder(folder)
}

// newFolder returns the unit for the path itself.
func (t *tree) newFolder(build func() (*deployer.Content, error)) *node {
	unit := &deployer.Unit{ID: model.NewID(deployer.Folder, "", t.way), File: t.way, Object: &unstructured.Unstructured{Object: map[string]any{}}}
	n := &node{Unit: unit, tree: t, local: true, hub: !t.inHand(applicationset.InCluster)}
	t.setContent(n, build)
	return n
}

func (t *tree) plantFolder(folder *node) error {
	t.units[folder.ID] = folder
	t.order = append(t.order, folder)
	return t.expand(folder)
}

// follow notes a root's source and branch as the checkout's. The first tree's count, since a pull request may change them.
func (t *tree) follow(root *unstructured.Unstructured, source func(model.ObjectID) *unstructured.Unstructured) {
	branch := ""
	address := ""
	if model.Is(model.IDOf(root), deployer.Kustomization) {
		id := sourceOf(root, "sourceRef")
		t.ownSources.Insert(id)
		obj := source(id)
		if t.cluster != nil {
			obj = cmp.Or(t.cluster.Ask.Get(id)[id].Value, obj)
		}
		if obj != nil && id.Kind == gitRepository {
			branch = revisionOf(obj).String()
			address = model.Text(obj.Object, "spec", "url")
		}
	} else {
		spec := model.Table(root.Object, "spec")
		for _, s := range append(model.Maps(spec, "sources"), model.Table(spec, "source")) {
			if model.Text(s, "path") != "" && clean(model.Text(s, "path")) == t.way {
				branch = model.Text(s, "targetRevision")
				address = model.Text(s, "repoURL")
			}
		}
	}
	if t.proposed && t.base != nil && len(t.branches) > 0 {
		return
	}
	if branch != "" && branch != "HEAD" {
		t.branches = append(t.branches, strings.TrimPrefix(branch, "refs/heads/"))
	}
	if address != "" {
		t.remotes = append(t.remotes, artifact.Identity(address))
	}
}

// folder reads the cluster's folder with no deployer's settings.
func (t *tree) folder() (*deployer.Content, error) {
	var objects []model.Object
	var err error
	switch {
	case t.files.Has(t.way, "Chart.yaml"):
		return t.folderChart()
	case t.hasKustomization():
		b, err := fluxReader{t}.build(t.files, t.way, &unstructured.Unstructured{Object: map[string]any{}}, substitution{})
		if err != nil {
			return nil, err
		}
		objects = b.objects
	default:
		objects, err = readFolder(t.files, t.way, func(name string) bool { return isManifest(name) && !strings.Contains("/"+name, "/.") })
	}
	if err != nil {
		return nil, err
	}
	for i, o := range objects {
		if model.Is(o.ID, deployer.Application, deployer.ApplicationSet) && t.Namespace == "default" {
			objects[i].ID.Namespace = cmp.Or(o.ID.Namespace, "argocd")
		}
	}
	return t.placed(objects, t.Namespace), nil
}

func (t *tree) hasKustomization() (found bool) {
	_ = t.files.Walk(t.way, func(name string) error { // reading the folder reports any error
		found = found || slices.Contains(konfig.RecognizedKustomizationFileNames(), path.Base(name))
		return nil
	})
	return found
}

// folderChart renders an app of apps with its own values.
func (t *tree) folderChart() (*deployer.Content, error) {
	chart, err := t.chartIn(t.files, t.way)
	if err != nil {
		return nil, err
	}
	rendered, _, err := t.render(chart, rendering{release: model.ReleaseID{Namespace: "argocd", Name: path.Base(t.way)}, catalog: t.catalog})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.way, err)
	}
	return &deployer.Content{Rendered: *rendered}, nil
}

// placed gives objects the namespaces that they will have.
func (t *tree) placed(objects []model.Object, namespace string) *deployer.Content {
	catalog := t.Catalog.With(objects)
	for i, o := range objects {
		objects[i].ID = catalog.Place(o.ID, namespace)
		o.Body.SetNamespace(objects[i].ID.Namespace)
	}
	return &deployer.Content{Rendered: model.Rendered{Objects: objects}}
}

func sortedIDs[T any](all map[model.ObjectID]T) []model.ObjectID {
	return slices.SortedFunc(maps.Keys(all), model.CompareIDs)
}
