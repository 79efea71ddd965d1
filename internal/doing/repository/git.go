package repository

import (
	"errors"
	"slices"
	"strings"

	"github.com/refit-k8s/refit/internal/doing/artifact"
)

// opener gets a source's files.
type opener func() (artifact.Files, error)

var errNoRevision = errors.New("the checkout lacks the revision that is deployed")

// gitSource opens the checkout itself if a source follows the branch that the change is merged to, and otherwise another revision.
func (t *tree) gitSource(n *node, address string, revision artifact.Revision, own bool) (opener, error) {
	if err := refuseHidden(address, revision.String()); err != nil {
		return nil, err
	}
	own = own || t.isRemote(address)
	if branch := strings.TrimPrefix(revision.String(), "refs/heads/"); own && (branch == "HEAD" || slices.Contains(t.branches, branch)) {
		n.local = true
		return func() (artifact.Files, error) {
			if t.files.Dir == "" {
				return t.files, errNoRevision
			}
			return t.files, nil
		}, nil
	}
	n.Costly = true
	if !own && t != t.deployedTree() {
		t.foreign.Insert(artifact.Identity(address))
	}
	remote := t.remote(address)
	return func() (artifact.Files, error) {
		if own {
			if files, found, err := t.store.At(t.ctx, t.history, revision); found {
				return files, err
			}
		}
		return t.store.Clone(t.ctx, remote, revision)
	}, nil
}

func (t *tree) deployedTree() *tree {
	if t.cluster == nil {
		return nil
	}
	return t.cluster.deployed
}
