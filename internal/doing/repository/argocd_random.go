package repository

import (
	"maps"
	"reflect"
	"slices"

	"github.com/refit-k8s/refit/internal/deciding/deployer"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// addRandom gives a content the random keys of one more source.
func (a *app) addRandom(n *node, content *deployer.Content, rendered *model.Rendered) {
	earlier := content.Random
	if rendered.Random == nil {
		return
	}
	content.Random = func() map[model.ObjectID]map[string]string {
		all := map[model.ObjectID]map[string]string{}
		if earlier != nil {
			all = earlier()
		}
		if a.sourcesChange(n) {
			maps.Copy(all, rendered.Random())
		}
		return all
	}
}

// sourcesChange reports whether the change is known to give an Application other sources, or other files in them.
// Its objects cannot tell: one with a random value differs from the live one after any render.
func (a *app) sourcesChange(n *node) bool {
	t := a.tree
	var before *deployer.Unit
	if t.base != nil && t.base.units[n.ID] != nil {
		old := t.base.units[n.ID]
		if !slices.Equal(old.digest, n.digest) {
			return true
		}
		before = old.Unit
	} else if t.cluster != nil {
		before = t.cluster.units[n.ID]
	}
	if before == nil {
		return true // a new one overwrites what it finds
	}
	old, err := deployer.Decode[deployer.App](before.Object)
	return err == nil && !reflect.DeepEqual(old.AllSources(), a.AllSources())
}
