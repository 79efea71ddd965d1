package merge

import (
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/deployer"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// gatherer reads no more of the repository and the cluster than the change may reach.
type gatherer struct{ *state }

// gather finds the present state of what changes, and loads the unchanged units that the change may reach.
func (g gatherer) gather() {
	load(g.changing())
	unchanged := g.where(func(u *unit) bool { return u.deploys() && u.Same })
	if g.offline {
		g.gatherOffline(unchanged)
	}
	var contents []*deployer.Content
	for _, u := range g.changing() {
		contents = append(contents, u.before(), u.After.Have())
	}
	g.read(contents...)
	if !g.offline {
		unserves := g.unserves()
		taken := g.taken()
		load(slices.DeleteFunc(unchanged, func(u *unit) bool {
			return u.After.Costly && !unserves && !slices.ContainsFunc(taken, u.holds)
		}))
	}
}

func (u *unit) holds(live *unstructured.Unstructured) bool {
	return u.Before != nil && deployer.Of(u.Before).Holds(u.Before, live)
}

// taken are the live objects that a changing unit may share with another: those that are new to it, and CRDs.
func (g gatherer) taken() (lives []*unstructured.Unstructured) {
	for _, u := range g.changing() {
		had := bodies(u.before())
		for _, o := range u.After.Have().Objects {
			_, old := had[o.ID]
			if live := g.live[o.ID].Value; live != nil && (!old || model.Is(o.ID, model.CRD)) {
				lives = append(lives, live)
			}
		}
	}
	return lives
}

// unserves reports whether an API version stops being served, so that any unit's manifests may be concerned.
func (g gatherer) unserves() bool {
	return slices.ContainsFunc(g.changing(), func(u *unit) bool {
		return slices.ContainsFunc(u.After.Have().Objects, func(o model.Object) bool {
			if !model.Is(o.ID, model.CRD) {
				return false
			}
			next := model.KindOf(o.Body)
			return slices.ContainsFunc(g.Catalog.Kinds[next.GroupKind].Versions, func(v string) bool { return !slices.Contains(next.Versions, v) })
		})
	})
}

func bodies(content *deployer.Content) map[model.ObjectID]*unstructured.Unstructured {
	all := make(map[model.ObjectID]*unstructured.Unstructured, len(content.Objects))
	for _, o := range content.Objects {
		all[o.ID] = o.Body
	}
	return all
}

// gatherOffline makes the other checkout stand in for a cluster.
func (g gatherer) gatherOffline(unchanged []*unit) {
	var present []*deployer.Content
	for _, gone := range g.present {
		if g.staying[gone.ID] == nil && gone.Skipped == "" {
			present = append(present, gone.Have())
		}
	}
	wide := len(present) > 0 || slices.ContainsFunc(g.changing(), reachesOthers)
	load(slices.DeleteFunc(unchanged, func(u *unit) bool { return u.After.Costly && !wide }))
	for _, u := range g.where(func(u *unit) bool { return u.known || u.deploys() && !u.Same }) {
		present = append(present, u.before())
	}
	var all []model.Object
	objects := map[model.ObjectID]*unstructured.Unstructured{}
	for _, content := range present {
		for _, o := range content.Objects {
			o.Body, _ = manifest.Normalise(o.ID, o.Body)
			if converted, _, err := crd.ToV1(o.Body); model.Is(o.ID, model.CRD) && err == nil {
				o.Body = converted
			}
			if objects[o.ID] == nil {
				objects[o.ID] = o.Body
				all = append(all, o)
			}
		}
	}
	g.Catalog = g.Catalog.With(all)
	// A listing gets the objects that are in Git, and no answer, since a cluster has others too.
	g.Ask = facts.Ask(func(questions ...facts.Question) {
		for _, question := range questions {
			if q, ok := question.(*facts.Object); ok {
				q.Answer(objects[q.ID], nil)
			}
		}
	}).WithFiles(all)
}

// reachesOthers reports whether a change is more than new values in Kubernetes' own objects. With no cluster
// to say who else has an object, needs it or defines its kind, only the other units' contents can.
func reachesOthers(u *unit) bool {
	before := bodies(u.before())
	after := u.After.Have().Objects
	return len(before) != len(after) || slices.ContainsFunc(after, func(o model.Object) bool {
		old := before[o.ID]
		schema := model.Is(o.ID, model.CRD) || model.Custom(o.ID) && !ofDeployer(o.ID)
		return old == nil || schema && (old.GetAPIVersion() != o.Body.GetAPIVersion() || !reflect.DeepEqual(old.Object["spec"], o.Body.Object["spec"]))
	})
}

// ofDeployer reports whether an object is of Flux's or Argo CD's own kinds.
func ofDeployer(id model.ObjectID) bool {
	return strings.HasSuffix(id.Group, ".fluxcd.io") || model.Is(id, deployer.Application, deployer.ApplicationSet) ||
		id.Group == deployer.Application.Group && id.Kind == "AppProject"
}
