// Package repository reads a Git repository as Flux, Argo CD or helmfile does, into units, and sets each beside its
// present state: the cluster's, or another checkout's. The repository is not trusted; see package artifact for its
// files and package hidden for its Secrets.
package repository

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/refit-k8s/refit/internal/deciding/deployer"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/redact"
	"github.com/refit-k8s/refit/internal/doing/artifact"
	"github.com/refit-k8s/refit/internal/doing/source"
)

// Options say what to read.
type Options struct {
	// Path is a cluster's folder or a helmfile. Old, unless it is empty, is the same in a checkout that stands for the cluster.
	Path, Old string
	// Namespace is for what names none, in a folder that no deployer is known for and in a helmfile.
	Namespace string
	// Destination is the name or the URL by which Argo CD knows the cluster in hand. It is empty for its own.
	Destination string
	Helmfile    Helmfile
	// Spec has the user's credentials.
	Spec    source.Spec
	Catalog *model.Catalog
	// Ask, Lookup and Server are the cluster's, and are unset with Old.
	Ask    facts.Ask
	Lookup source.Lookup
	Server string
	// Secrets learns the values that the report must not show.
	Secrets  *redact.Secrets
	Progress func(model.Event)
}

// Repository has been read as far as that is quick. The rest is read when a unit's Content is asked for.
type Repository struct {
	Pairs   []deployer.Pair
	Present map[model.ObjectID]*deployer.Unit
	// Findings are about no one unit.
	Findings []model.Finding
	// Ask is the cluster's, and remembers what has been read. It is nil if there is no cluster.
	Ask facts.Ask
	*reading
}

// reading is what the trees of one command share.
type reading struct {
	Options
	ctx   context.Context
	store *artifact.Store
	// cluster is nil if there is none.
	cluster *cluster
	// history is the proposed checkout, whose Git has other revisions too.
	history artifact.Checkout
	// remotes are the identities by which sources name the checkout, and branches those that a merge goes to.
	remotes, branches []string
	// hosts are those that the present state names.
	hosts sync.Map
	// builds are the base's that the proposed tree has not asked for yet, by buildKey.
	builds sync.Map
}

// Read reads a repository. It must be closed.
func Read(ctx context.Context, opts Options) (*Repository, error) {
	store, err := artifact.Open(opts.Spec)
	if err != nil {
		return nil, err
	}
	repo := &Repository{reading: &reading{Options: opts, ctx: ctx, store: store}}
	if err := repo.read(); err != nil {
		repo.Close()
		return nil, store.Plain(err)
	}
	return repo, nil
}

// Close deletes the copies of its files.
func (repo *Repository) Close() { _ = repo.store.Close() } // they are temporary files

func (repo *Repository) read() error {
	checkout, way, err := artifact.FindCheckout(repo.Path)
	if err != nil {
		return err
	}
	old := sync.OnceValues(func() (*tree, error) { return repo.oldTree(way) })
	var copying sync.WaitGroup
	defer copying.Wait()
	if repo.Old != "" {
		copying.Go(func() { _, _ = old() }) // its results are taken below
	}
	repo.history = checkout
	repo.remotes = checkout.Remotes(repo.ctx)
	for _, remote := range repo.remotes {
		host, _, _ := strings.Cut(remote, "/")
		repo.hosts.Store(host, true)
	}
	files, err := repo.store.Copy(repo.ctx, checkout)
	if err != nil {
		return err
	}
	next := repo.newTree(files, way)
	next.proposed = true
	if repo.Old != "" {
		next.base, err = old()
	} else {
		next.base, err = repo.connect(next)
	}
	if err != nil {
		return err
	}
	if err := repo.walk(next); err != nil {
		return err
	}
	for _, n := range next.order {
		if n.hub && repo.cluster != nil && n.Have().Err == nil {
			continue // it is not in the cluster in hand
		}
		repo.Pairs = append(repo.Pairs, deployer.Pair{Before: next.before(n), After: n.Unit, Same: next.same(n)})
	}
	repo.Present = map[model.ObjectID]*deployer.Unit{}
	if repo.cluster != nil {
		repo.Ask = repo.cluster.Ask
		repo.Present = repo.cluster.units
		for _, old := range cmp.Or(next.base, &tree{}).order {
			if live := repo.Present[old.ID]; live != nil {
				live.File = old.File
				live.Line = old.Line
			}
		}
	} else {
		for id, n := range next.base.units {
			repo.Present[id] = n.Unit
		}
	}
	repo.Findings = next.doubts()
	return nil
}

// oldTree takes the other checkout to be laid out as the first, if its path ends the same way.
func (repo *Repository) oldTree(way string) (*tree, error) {
	checkout, own, err := artifact.FindCheckout(repo.Old)
	if err != nil {
		return nil, fmt.Errorf("--old: %w", err)
	}
	full := filepath.Join(checkout.Top, own)
	if top, alike := strings.CutSuffix(full, string(filepath.Separator)+filepath.FromSlash(way)); own != way && (alike || way == ".") {
		checkout = artifact.Checkout{Top: top}
		own = way
	}
	files, err := repo.store.Copy(repo.ctx, checkout)
	if err != nil {
		return nil, fmt.Errorf("--old: %w", err)
	}
	return repo.newTree(files, own), nil
}

// walk finds the units of the proposed tree and of its base. It renders a costly unit only if the change concerns that, or it may hold other units.
func (repo *Repository) walk(next *tree) error {
	trees := []*tree{next}
	if next.base != nil {
		trees = []*tree{next.base, next}
	}
	for _, t := range trees {
		if err := t.plant(); err != nil {
			return err
		}
		if err := t.walk(); err != nil {
			return err
		}
	}
	for {
		todo := next.unexpanded()
		if len(todo) == 0 && !next.carryOver() {
			return nil
		}
		var group errgroup.Group
		group.SetLimit(8)
		for _, n := range todo {
			group.Go(func() error {
				n.Have()
				return nil
			})
		}
		_ = group.Wait() // an error is in the Content
		for _, n := range todo {
			if err := n.tree.expand(n); err != nil {
				return err
			}
		}
		for _, t := range trees {
			if err := t.walk(); err != nil {
				return err
			}
		}
	}
}

// unexpanded returns the units of either tree that are to be rendered next.
func (t *tree) unexpanded() (todo []*node) {
	wanted := func(n *node) bool { return !n.expanded && n.Skipped == "" }
	for _, n := range t.order {
		if wanted(n) && (n.nests || !t.same(n)) {
			todo = append(todo, n)
		}
	}
	if t.base == nil {
		return todo
	}
	settled := len(todo) == 0
	for _, old := range t.base.order {
		n := t.units[old.ID]
		switch {
		case !wanted(old):
		case old.nests, n != nil && n.children > 0:
			todo = append(todo, old)
		case t.cluster == nil && (slices.Contains(todo, n) || n == nil && settled):
			todo = append(todo, old)
		}
	}
	return todo
}
