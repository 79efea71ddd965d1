package repository

import (
	"cmp"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/deployer"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/owner"
	"github.com/refit-k8s/refit/internal/doing/artifact"
	"github.com/refit-k8s/refit/internal/doing/observe"
)

// cluster is the present state, as the deployers' own objects and Helm's records tell it.
type cluster struct {
	*observe.Memory
	catalog *model.Catalog
	units   map[model.ObjectID]*deployer.Unit
	// unlisted says why the units of a kind are unknown.
	unlisted map[schema.GroupKind]error
	roots    []model.Object
	// generators are its ArtifactGenerators.
	generators []*unstructured.Unstructured
	// deployed reads a live unit as the repository's are read.
	deployed *tree
	// marked are the objects that have Helm's marks.
	marked func() (map[model.ReleaseID][]model.ObjectID, error)
}

var unitKinds = []schema.GroupKind{deployer.Kustomization, deployer.HelmRelease, deployer.Application, deployer.ApplicationSet}

// connect reads the cluster's units. It returns the revision that they were deployed from, if the checkout has that.
func (r *reading) connect(next *tree) (base *tree, err error) {
	c := &cluster{Memory: observe.Remember(r.Ask, r.Catalog), catalog: r.Catalog, units: map[model.ObjectID]*deployer.Unit{}, unlisted: map[schema.GroupKind]error{}}
	c.marked = sync.OnceValues(c.findMarked)
	r.cluster = c
	kinds := append([]schema.GroupKind{generatorKind, sourceKind(gitRepository), sourceKind(helmRepository), sourceKind(ociRepository)}, unitKinds...)
	var units []model.Object
	for i, listing := range c.List(kinds...) {
		c.unlisted[kinds[i]] = listing.Err()
		for _, obj := range listing.Value {
			r.learnHosts(obj)
			if kinds[i] == generatorKind {
				c.generators = append(c.generators, obj)
			}
			if id := model.IDOf(obj); model.Is(id, unitKinds...) {
				c.units[id] = c.unit(obj)
				units = append(units, model.Object{ID: id, Body: obj})
			}
		}
	}
	c.roots = next.rootsAmong(units, func(id model.ObjectID) *unstructured.Unstructured { return c.Ask.Get(id)[id].Value })
	files := artifact.Files{}
	if len(c.roots) > 0 {
		found := false
		files, found, err = r.store.At(r.ctx, r.history, artifact.Revision{Name: commitOf(c.roots[0].Body)})
		if found && err == nil {
			files.Origin = func(name string) string { return name }
			base = r.newTree(files, next.way)
		}
	}
	c.deployed = r.newTree(files, next.way)
	c.deployed.settled = true
	c.deployed.ownSources = next.ownSources
	return base, err
}

// commitOf returns the one that a Kustomization or an Application last tried, or "".
func commitOf(root *unstructured.Unstructured) string {
	revision := cmp.Or(model.Text(root.Object, "status", "lastAttemptedRevision"), model.Text(root.Object, "status", "sync", "revision"))
	if commit := revision[strings.LastIndex(revision, ":")+1:]; len(commit) >= 40 {
		return commit
	}
	return ""
}

func (c *cluster) unit(obj *unstructured.Unstructured) *deployer.Unit {
	u := &deployer.Unit{ID: model.IDOf(obj), Object: obj}
	u.Content = sync.OnceValue(func() *deployer.Content {
		switch u.ID.GroupKind() {
		case deployer.HelmRelease:
			return c.helmRelease(obj)
		case deployer.Kustomization:
			return listed(inventory(obj), obj)
		case deployer.ApplicationSet:
			return c.generated(u)
		}
		app, err := deployer.Decode[deployer.App](obj)
		if err != nil {
			return &deployer.Content{Err: err}
		}
		return listed(app.Resources(), obj)
	})
	if model.Value(obj.Object, "spec", "kubeConfig") != nil {
		u.Skipped = forAnotherCluster
	}
	return u
}

// present returns the live unit. A release may be installed though its unit is new.
func (c *cluster) present(n *node) *deployer.Unit {
	live := c.units[n.ID]
	switch err := c.unlisted[n.ID.GroupKind()]; {
	case err != nil:
		return &deployer.Unit{ID: n.ID, Object: n.Object, Content: func() *deployer.Content { return &deployer.Content{Err: err} }}
	case live != nil && (n.storedAs.Name == "" || len(model.Maps(live.Object.Object, "status", "history")) > 0), n.storedAs.Name == "":
		return live
	}
	n.stored = cmp.Or(n.stored, &deployer.Unit{ID: n.ID, Object: cmp.Or(live, n.Unit).Object, Content: sync.OnceValue(func() *deployer.Content { return c.release(n.storedAs, n.release) })})
	return n.stored
}

func listed(ids []model.ObjectID, unit *unstructured.Unstructured) *deployer.Content {
	content := &deployer.Content{Failure: failure(unit)}
	content.Objects = model.Map(ids, func(id model.ObjectID) model.Object { return model.Object{ID: id} })
	return content
}

// inventory reads Flux's NAMESPACE_NAME_GROUP_KIND, in which two underscores stand for a name's colon.
func inventory(obj *unstructured.Unstructured) (ids []model.ObjectID) {
	for _, entry := range model.Maps(obj.Object, "status", "inventory", "entries") {
		if parts := strings.Split(model.Text(entry, "id"), "_"); len(parts) >= 4 {
			last := len(parts) - 1
			name := strings.ReplaceAll(strings.Join(parts[1:last-1], "_"), "__", ":")
			ids = append(ids, model.NewID(schema.GroupKind{Group: parts[last-1], Kind: parts[last]}, parts[0], name))
		}
	}
	return ids
}

// trouble returns Flux's Ready condition if that is false, or one of Argo CD's errors.
func trouble(unit *unstructured.Unstructured) map[string]any {
	for _, condition := range model.Maps(unit.Object, "status", "conditions") {
		if kind := model.Text(condition, "type"); kind == "Ready" && condition["status"] == "False" || strings.HasSuffix(kind, "Error") {
			return condition
		}
	}
	return nil
}

func failure(unit *unstructured.Unstructured) string { return model.Text(trouble(unit), "message") }

func failsToBuild(unit *unstructured.Unstructured) bool {
	condition := trouble(unit)
	return condition["reason"] == "BuildFailed" || condition["reason"] == "ArtifactFailed" || condition["type"] == "ComparisonError"
}

// generated returns the Applications that an ApplicationSet owns, each with what the set wrote.
func (c *cluster) generated(set *deployer.Unit) *deployer.Content {
	content := &deployer.Content{}
	for _, id := range sortedIDs(c.units) {
		if live := c.units[id].Object; id.Namespace == set.ID.Namespace && deployer.Of(set).Holds(set, live) {
			content.Objects = append(content.Objects, model.Object{ID: id, Body: &unstructured.Unstructured{Object: map[string]any{"spec": live.Object["spec"]}}})
		}
	}
	return content
}

// Opaque has the values learnt that a deployer may have put into a live object. It reports whether there may be others.
func (repo *Repository) Opaque(live *unstructured.Unstructured) bool {
	for level := 0; live != nil && repo.cluster != nil && level <= mostLevels; level++ {
		manager := owner.Of(live, nil).Manager
		namespace, name, _ := strings.Cut(manager.Name, "/")
		kind := map[owner.Kind]schema.GroupKind{owner.Kustomization: deployer.Kustomization, owner.HelmRelease: deployer.HelmRelease}[manager.Kind]
		unit := repo.cluster.units[model.NewID(kind, namespace, name)]
		if unit == nil || unit.ID == model.IDOf(live) {
			return false
		}
		spec := model.Table(unit.Object.Object, "spec")
		if spec["decryption"] != nil && model.Is(model.IDOf(live), model.ConfigMap, deployer.HelmRelease) {
			return true
		}
		for _, ref := range append(model.Maps(spec, "valuesFrom"), model.Maps(spec, "postBuild", "substituteFrom")...) {
			if ref["kind"] == model.Secret.Kind && apierr.Denied(repo.learn(model.NewID(model.Secret, namespace, model.Text(ref, "name")))) {
				return true
			}
		}
		live = unit.Object
	}
	return false
}
