package repository

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/refit-k8s/refit/internal/deciding/deployer"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/doing/artifact"
)

// These limits also end a nesting that has no end.
const mostUnits, mostLevels = 5000, 20

// tree is the units of one revision of the repository.
type tree struct {
	*reading
	files artifact.Files
	way   string // from the top to the cluster's folder
	// proposed is true of the pull request's. Its base, unless that is nil, is the revision that is deployed.
	proposed bool
	base     *tree
	// ownSources are Flux's sources that are this checkout, whatever their URL.
	ownSources sets.Set[model.ObjectID]
	catalog    *model.Catalog

	units   map[model.ObjectID]*node
	order   []*node
	waiting []*node
	// objects are those of the units that are expanded, and elsewhere those that are no longer expected among them.
	objects   map[model.ObjectID]*unstructured.Unstructured
	elsewhere sets.Set[model.ObjectID]
	// settled says that nothing more is expected.
	settled bool
	// foreign are the Git repositories that sources name, but for this one.
	foreign sets.Set[string]
}

func (r *reading) newTree(files artifact.Files, way string) *tree {
	return &tree{
		reading: r, files: files, way: way, catalog: r.Catalog,
		ownSources: sets.New[model.ObjectID](), elsewhere: sets.New[model.ObjectID](), foreign: sets.New[string](),
		units: map[model.ObjectID]*node{}, objects: map[model.ObjectID]*unstructured.Unstructured{},
	}
}

// node is a unit, and what tells whether it is the same as another.
type node struct {
	*deployer.Unit
	tree *tree
	// inputs are the objects that its references lead to, and digest stands for all else that a costly one is made of.
	inputs []*unstructured.Unstructured
	digest []any
	// local says that it is made of the checkout's files, and nests that it is costly and may hold other units.
	local, nests bool
	// hub says that it is for Argo CD's own cluster, while another is checked.
	hub bool
	// release is the one that it makes, if it makes any. storedAs has the namespace of its records, and stored what those say.
	release, storedAs model.ReleaseID
	stored            *deployer.Unit
	// expanded says that the units among its objects were added, and carried that those of its live ones were.
	expanded, carried bool
	children          int
	same              *bool
}

// reader resolves a unit's references, and returns the function that builds it. That may run beside others.
type reader func(n *node) (build func() (*deployer.Content, error), err error)

func (t *tree) readerOf(kind schema.GroupKind) reader {
	return map[schema.GroupKind]reader{
		deployer.Kustomization:  fluxReader{t}.kustomization,
		deployer.HelmRelease:    fluxReader{t}.helmRelease,
		deployer.Application:    argoReader{t}.application,
		deployer.ApplicationSet: argoReader{t}.applicationSet,
	}[kind]
}

// add takes an object that is a unit. parent is nil for a root.
func (t *tree) add(o model.Object, parent *node) (*node, error) {
	n := &node{Unit: &deployer.Unit{ID: o.ID, Object: o.Body}, tree: t}
	if o.Line > 0 {
		n.File = o.Path
		n.Line = o.Line
	}
	levels := 0
	if parent != nil {
		n.Parent = parent.Unit
		parent.children++
	}
	for above := n.Parent; above != nil; above = above.Parent {
		levels++
	}
	switch known := t.units[o.ID]; {
	case known != nil && known != parent && parent != nil && parent.Within(known.Unit):
		return nil, fmt.Errorf("the repository has a cycle: %s deploys %s, which leads back to it", parent.ID, o.ID)
	case known != nil: // it deploys itself, or two units have it
		return known, nil
	case len(t.order) >= mostUnits:
		return nil, fmt.Errorf("the repository has more than %s units, which is refit's limit", model.Number(mostUnits))
	case levels > mostLevels:
		return nil, fmt.Errorf("%s is nested more than %d levels deep, which is refit's limit", o.ID, mostLevels)
	}
	t.units[o.ID] = n
	t.order = append(t.order, n)
	t.waiting = append(t.waiting, n)
	return n, nil
}

// notYet is the error for an object that a unit which is still to be built may have.
type notYet model.ObjectID

func (e notYet) Error() string { return model.ObjectID(e).String() + " has not been built yet" }

// walk reads the waiting units, each once the objects that it refers to are built.
func (t *tree) walk() error {
	defer func() { t.settled = false }()
	for len(t.waiting) > 0 {
		if err := context.Cause(t.ctx); err != nil {
			return err
		}
		queue := t.waiting
		t.waiting = nil
		// A release defines nothing for others, so once only those are left, nothing is waited for.
		t.settled = !slices.ContainsFunc(queue, func(n *node) bool { return !model.Is(n.ID, deployer.HelmRelease) })
		var missed []model.ObjectID
		for _, n := range queue {
			if wait, waits := errors.AsType[notYet](t.prepare(n)); waits {
				t.waiting = append(t.waiting, n)
				missed = append(missed, model.ObjectID(wait))
			} else if err := t.expandIfQuick(n); err != nil {
				return err
			}
		}
		if len(missed) == len(queue) {
			t.giveUp(queue, missed)
		}
	}
	return nil
}

// giveUp stops waiting for one object. A ConfigMap is the likeliest to be in the repository after all.
func (t *tree) giveUp(stalled []*node, missed []model.ObjectID) {
	var awaited []model.ObjectID
	for i, id := range missed {
		if !model.Is(stalled[i].ID, deployer.HelmRelease) {
			awaited = append(awaited, id)
		}
	}
	t.elsewhere.Insert(awaited[max(0, slices.IndexFunc(awaited, func(id model.ObjectID) bool { return !model.Is(id, model.ConfigMap) }))])
}

// prepare gives a unit its Content, and returns only a notYet.
func (t *tree) prepare(n *node) error {
	n.inputs = nil
	n.digest = nil
	n.Reads = nil
	build, err := t.readerOf(n.ID.GroupKind())(n)
	if _, waits := errors.AsType[notYet](err); waits {
		return err
	}
	if err != nil || n.Skipped != "" {
		n.Costly = false
		build = func() (*deployer.Content, error) { return &deployer.Content{}, err }
	}
	t.setContent(n, build)
	return nil
}

func (t *tree) setContent(n *node, build func() (*deployer.Content, error)) {
	n.Content = sync.OnceValue(func() *deployer.Content {
		if t.Progress != nil {
			t.Progress(model.Event{Message: "reading " + n.ID.String(), Waiting: true, Passing: true})
		}
		content, err := build()
		if err != nil {
			return &deployer.Content{Err: t.store.Plain(err)}
		}
		t.Secrets.Learn(content.Bodies()...)
		return content
	})
}

func (t *tree) expandIfQuick(n *node) error {
	if n.Costly {
		return nil
	}
	return t.expand(n)
}

// expand adds a unit's objects to the tree's, and the units among them.
func (t *tree) expand(n *node) error {
	n.expanded = true
	content := n.Have()
	var definitions []model.Object
	for _, o := range content.Objects {
		if t.objects[o.ID] == nil {
			t.objects[o.ID] = o.Body
		}
		if model.Is(o.ID, model.CRD) && !n.Costly {
			definitions = append(definitions, o)
		}
		if !t.proposed {
			t.learnHosts(o.Body)
		}
		if !model.Is(o.ID, unitKinds...) {
			continue
		}
		if _, err := t.add(o, n); err != nil {
			return err
		}
	}
	if len(definitions) > 0 {
		t.catalog = t.catalog.With(definitions)
	}
	return nil
}

// find returns an object that a unit refers to: the repository's, or else the cluster's. It is nil if neither has it.
func (t *tree) find(n *node, id model.ObjectID) (*unstructured.Unstructured, error) {
	switch obj := t.objects[id]; {
	case obj != nil:
		n.inputs = append(n.inputs, obj)
		return obj, nil
	case !t.settled && !t.elsewhere.Has(id):
		return nil, notYet(id)
	case t.cluster == nil:
		return nil, nil
	}
	live := t.cluster.Ask.Get(id)[id]
	return live.Value, model.About(id, live.Err())
}

// sum stands for all that a unit is made of.
func (n *node) sum() [sha256.Size]byte {
	parts := []any{n.Object.Object["spec"], n.Skipped}
	switch {
	case n.Costly:
		parts = append(parts, n.digest, model.Map(n.inputs, substance))
	case n.Have().Err != nil:
		parts = append(parts, n.digest, n.Have().Err.Error())
	default:
		parts = append(parts, n.Have().Bodies(), fmt.Sprint(n.Have().Faults))
	}
	text, _ := json.Marshal(parts) // all of it was decoded from JSON
	return sha256.Sum256(text)
}

// substance is what a unit reads of a source, a ConfigMap or a Secret.
func substance(obj *unstructured.Unstructured) []any {
	return []any{obj.Object["spec"], obj.Object["data"], obj.Object["stringData"]}
}
