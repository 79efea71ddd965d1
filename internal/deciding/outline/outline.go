// Package outline has what a run changes, as data: each object's input and the decision on it, and what is pruned.
package outline

import (
	"cmp"
	"slices"

	chart "helm.sh/helm/v4/pkg/chart/v2"
	helm "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/refit-k8s/refit/internal/deciding/crdchange"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/history"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/owner"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// Outline is all that a run changes, not yet in order.
type Outline struct {
	Objects Objects
	Pruning Pruning
	// Live has the objects, their namespaces and the removals.
	Live facts.Objects
	// NextCatalog has the kinds of the CRDs that are written too.
	NextCatalog *model.Catalog
	Past        history.Past
	// HandBack is for the CRDs that an unfinished revision took.
	HandBack []plan.Step
	// Copies follow an operator to another namespace, Carried are for the contents of a moved release's
	// Secrets and ConfigMaps, and Repoints for the conversion webhooks of CRDs that are not the source's.
	Copies            []*unstructured.Unstructured
	Carried, Repoints []plan.Step
	// Resizes grow the PVCs of StatefulSets whose claim templates grow.
	Resizes []plan.Step
	// Installed is the chart that the release has now, or nil.
	Installed *chart.Chart
	// Former are the live objects that a unit of a repository no longer has. It deletes only those of the Pruning.
	Former []*unstructured.Unstructured
	// Gone, which is set with Former, reports whether any unit deletes an object.
	Gone func(model.ObjectID) bool
	// Offline says that another checkout stands in for the cluster. Others, unless it is nil, reports whether another unit of a repository has an object.
	Offline bool
	Others  func(model.ObjectID) bool
}

// Leaving returns the live objects that the source no longer has: the deleted ones, and then the other Former ones.
func (o Outline) Leaving() []*unstructured.Unstructured {
	staying := slices.DeleteFunc(slices.Clone(o.Former), func(live *unstructured.Unstructured) bool { return o.Pruning.Deleted.Has(model.IDOf(live)) })
	return append(model.Map(o.Pruning.Deletions, func(d plan.Deletion) *unstructured.Unstructured { return d.Live }), staying...)
}

// Objects are those of the manifest, in Helm's order, and then the hooks.
type Objects []Object

// Decide is the one way for a pass to change anything. What is blocked stays so.
func (objs Objects) Decide(decide func(Object) Decision) Objects {
	decided := slices.Clone(objs)
	for i, o := range objs {
		decided[i].Decision = decide(o)
		if o.Is(Blocked) {
			decided[i].Fate = Blocked
		}
	}
	return decided
}

// Where returns those that keep is true of.
func (objs Objects) Where(keep func(Object) bool) Objects {
	return slices.DeleteFunc(slices.Clone(objs), func(o Object) bool { return !keep(o) })
}

// Active leaves out those that are left alone.
func (objs Objects) Active() Objects { return slices.DeleteFunc(slices.Clone(objs), Object.LeftAlone) }

// Manifest leaves out the hooks.
func (objs Objects) Manifest() Objects {
	if i := slices.IndexFunc(objs, func(o Object) bool { return o.Hook != nil }); i >= 0 {
		return objs[:i:i]
	}
	return slices.Clip(objs)
}

// Find returns an object of the manifest, or nil.
func (objs Objects) Find(id model.ObjectID) *Object {
	for i := range objs {
		if objs[i].ID == id && objs[i].Hook == nil {
			return &objs[i]
		}
	}
	return nil
}

// ByID is Find for many.
func (objs Objects) ByID() map[model.ObjectID]*Object {
	all := make(map[model.ObjectID]*Object, len(objs))
	for i := range slices.Backward(objs.Manifest()) {
		all[objs[i].ID] = &objs[i]
	}
	return all
}

// RunAt reports whether any hook runs at an event.
func (objs Objects) RunAt(event helm.HookEvent) bool {
	return slices.ContainsFunc(objs, func(o Object) bool { return o.RunsAt(event) })
}

// Changes returns those of the CRDs that are not left alone.
func (objs Objects) Changes() (all []crdchange.Change) {
	for _, o := range objs {
		if o.IsCRD() && !o.LeftAlone() {
			o.Change.Adopted = o.Is(Adopt)
			all = append(all, o.Change)
		}
	}
	return all
}

// Namespaces are the release's own and those that the objects are in.
func (objs Objects) Namespaces(release model.ReleaseID) []model.ObjectID {
	if release.Name == "" {
		return nil
	}
	names := sets.New(release.Namespace)
	for _, o := range objs {
		names.Insert(o.ID.Namespace)
	}
	return model.Map(sets.List(names.Delete("")), model.NamespaceID)
}

// Manager returns the tool that deploys one of a command's releases from Git, or the zero Manager.
// An object that leaves the release for such a tool is no sign of that, unless it is a workload.
func (o Outline) Manager(h *model.History) owner.Manager {
	var lives []*unstructured.Unstructured
	for _, obj := range o.Objects.Manifest().Active() {
		if obj.Live != nil && obj.Restores == nil {
			lives = append(lives, obj.Live)
		}
	}
	for _, r := range o.Pruning.Removals {
		if live := o.Live[r.ID].Value; live != nil && model.RollsPods(r.ID) {
			lives = append(lives, live)
		}
	}
	manager := owner.ManagerOf(h)
	for _, live := range lives {
		if who := owner.Of(live, &owner.Facts{Own: []*model.History{h}}); who.Is(h) && who.Manager.GitOps() {
			manager = cmp.Or(manager, who.Manager)
		}
	}
	return manager
}
