package repository

import (
	"errors"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/deployer"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/merge"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// before returns the present state of one of the proposed tree's units, or nil.
func (t *tree) before(n *node) *deployer.Unit {
	if t.cluster != nil {
		return t.cluster.present(n)
	}
	if model.Is(n.ID, deployer.Folder) && len(t.base.order) > 0 && model.Is(t.base.order[0].ID, deployer.Folder) {
		return t.base.order[0].Unit
	}
	if old := t.base.units[n.ID]; old != nil {
		return old.Unit
	}
	return nil
}

// same reports whether the change leaves a unit's settings and inputs as they are.
func (t *tree) same(n *node) bool {
	if n.same == nil {
		n.same = new(t.sameAsBase(n) || t.cluster != nil && t.sameAsLive(n))
	}
	return *n.same
}

func (t *tree) sameAsBase(n *node) bool {
	return t.base != nil && t.base.units[n.ID] != nil && t.base.units[n.ID].sum() == n.sum()
}

// errUnsupported is in the error of a unit that refit has no way to read, whatever its files hold.
var errUnsupported = errors.New("refit cannot read")

// sameAsLive is false for a unit that is made of the checkout's files: only its objects can tell. But where those cannot
// be had, and there is no deployed revision to compare with, a unit that was unreadable already must not fail every check.
func (t *tree) sameAsLive(n *node) bool {
	present := t.cluster.units[n.ID]
	if present == nil || !t.asLive(n.Object) || slices.ContainsFunc(n.inputs, func(obj *unstructured.Unstructured) bool { return !t.asLive(obj) }) {
		return false
	}
	switch {
	case n.Skipped != "":
		return true
	case n.Costly:
		return !n.local
	case n.Have().Err == nil:
		return false
	}
	return !n.local || t.base == nil && (errors.Is(n.Have().Err, errUnsupported) || failsToBuild(present.Object))
}

// asLive reports whether writing an object would leave the substance of the live one as it is.
func (t *tree) asLive(want *unstructured.Unstructured) bool {
	id := model.IDOf(want)
	live := t.cluster.Ask.Get(id)[id].Value
	switch {
	case live == nil:
		return model.Is(id, model.Secret) && encrypted(want) && t.cluster.Ask.Get(id)[id].Err() != nil
	case model.Is(id, deployer.Application): // Argo CD's controllers rewrite it, and leave out what is empty
		return fields.Within(live.Object["spec"], want.Object["spec"]) && fields.Within(withoutZeros(want.Object["spec"]), live.Object["spec"])
	}
	write := merge.WriteOf(id, want, live, nil)
	return reflect.DeepEqual(substance(live), substance(fields.TakeOver(write).Overlay(write)))
}

// withoutZeros turns what Go's omitempty leaves out into nulls.
func withoutZeros(node any) any {
	switch node := node.(type) {
	case map[string]any:
		out := map[string]any{}
		for key, value := range node {
			out[key] = withoutZeros(value)
		}
		return out
	case []any:
		return model.Map(node, withoutZeros)
	}
	if node == false || node == "" {
		return nil
	}
	return node
}

// carryOver adds the live units below those that were not rendered, since the checkout may have their files. It reports whether there were any.
func (t *tree) carryOver() (found bool) {
	if t.cluster == nil {
		return false
	}
	for _, n := range slices.Clone(t.order) {
		present := t.cluster.units[n.ID]
		if n.carried || present == nil || model.Is(n.ID, deployer.HelmRelease) || n.expanded && n.Skipped == "" && n.Have().Err == nil {
			continue
		}
		n.carried = true
		for _, o := range present.Have().Objects {
			if child := t.cluster.units[o.ID]; child != nil && t.units[o.ID] == nil {
				_, err := t.add(model.Object{ID: o.ID, Body: child.Object}, n)
				found = found || err == nil
			}
		}
	}
	return found
}

// doubts says what may have kept whole parts of the repository from being checked.
func (t *tree) doubts() (findings []model.Finding) {
	var whole model.ObjectID
	if len(t.foreign) > 0 && !slices.ContainsFunc(t.order, func(n *node) bool { return n.local && !model.Is(n.ID, deployer.Folder) }) {
		findings = append(findings, check.Unchecked.Warn(whole,
			"No source is one of this checkout's remotes, so none was read from it. They are: "+model.Few(sets.List(t.foreign))+".",
			"if one is this repository, add it with `git remote add`."))
	}
	if (helmfileReader{t}).readsEnvironment() {
		findings = append(findings, check.Unchecked.Warn(whole, "The helmfile's templates read environment variables, and saw none.", "if you trust it, {option}.", check.Option("trust-helmfile", "")))
	}
	others := sets.New[string]()
	for _, n := range t.order {
		if name, found := strings.CutPrefix(n.Skipped, forAnotherCluster); found {
			others.Insert(name)
		}
	}
	if len(others) > 0 {
		findings = append(findings, check.Unchecked.Warn(whole, "The units for other clusters were not checked: "+model.Few(sets.List(others))+".",
			"check the repository once for each, with {option}.", check.Option("destination", "NAME")))
	}
	return findings
}
