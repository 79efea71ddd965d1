package restore

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/operators"
)

// entry is what is kept of one saved object.
type entry struct {
	id                 model.ObjectID
	action             string // create, update, or "" for one that is there
	uid, liveUID       types.UID
	owners, liveOwners []metav1.OwnerReference
	// lacksStatus marks an object that a stopped restore created and got no further with.
	lacksStatus bool
}

// Namespaces returns those that objects are created in.
func (d *Draft) Namespaces() []string {
	names := map[string]bool{}
	for _, e := range d.entries {
		if e.action == "create" && e.id.Namespace != "" {
			names[e.id.Namespace] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// Finish returns the plan, given the namespaces that do not exist.
func (d *Draft) Finish(missing []string) *model.Plan {
	d.reportHarm()
	p := &model.Plan{Catalog: d.catalog, Result: model.Result{Action: "restore", Changes: []model.Change{}, Unchanged: d.unchanged}}
	var first, served []model.Step
	for _, name := range missing {
		namespace := &unstructured.Unstructured{}
		namespace.SetGroupVersionKind(model.Namespace.WithVersion("v1"))
		namespace.SetName(name)
		first = append(first, model.Write{ID: model.IDOf(namespace), Object: namespace})
	}
	for _, o := range d.crds {
		first, served = append(first, model.Write{ID: o.ID, Object: o.Body}), append(served, model.AwaitServed{CRD: o.Body})
	}
	for _, step := range first {
		p.Changes = append(p.Changes, model.Change{Action: "create", Object: step.(model.Write).ID})
	}
	p.Commit.Add("Creating namespaces and CRDs", first...)
	p.Commit.Add("Waiting for CRDs to be served", served...)
	d.orderObjects(p)

	if p.Writes = len(p.Commit) > 0; p.Writes {
		d.findings = append(d.findings, check.Unchecked.Note(model.ObjectID{}, "Admission rules and quotas were not tried beforehand."))
	}
	p.Findings = d.findings
	return p
}

// orderObjects creates what is referred to before what refers to it, so that a
// running controller finds its work done. Links to later objects are made last.
func (d *Draft) orderObjects(p *model.Plan) {
	slices.SortFunc(d.entries, func(a, b entry) int { return model.CompareIDs(a.id, b.id) })
	byUID := map[types.UID]entry{}
	for _, e := range d.entries {
		byUID[e.uid] = e
	}
	waves := map[int]map[model.ObjectID]bool{}
	relink := map[model.ObjectID]bool{}
	for _, e := range d.entries {
		n := wave(e, byUID, 0)
		for _, ref := range e.owners {
			owner, saved := byUID[ref.UID]
			linked := slices.ContainsFunc(e.liveOwners, func(live metav1.OwnerReference) bool { return live.UID == owner.liveUID })
			if saved && !linked && (e.action == "" || wave(owner, byUID, 0) >= n) {
				relink[e.id] = false
			}
		}
		_, relinked := relink[e.id]
		switch {
		case e.action != "":
			p.Changes = append(p.Changes, model.Change{Action: e.action, Object: e.id})
		case e.lacksStatus || relinked:
			p.Changes = append(p.Changes, model.Change{Action: "update", Object: e.id, Detail: "status or owner references"})
		default:
			p.Unchanged++
		}
		if e.action != "" || e.lacksStatus {
			if waves[n] == nil {
				waves[n] = map[model.ObjectID]bool{}
			}
			waves[n][e.id] = e.action == "update"
		}
	}
	for _, n := range slices.Sorted(maps.Keys(waves)) {
		p.Commit.Add("Restoring "+model.Count(len(waves[n]), "object"), model.Restore{Files: d.files, Objects: waves[n]})
	}
	if len(relink) > 0 {
		p.Commit.Add("Mending owner references", model.Restore{Files: d.files, Objects: relink})
	}
}

// wave says when an object is created: Secrets and ConfigMaps, then what an
// operator's other objects refer to, then the rest, each after its owners.
func wave(e entry, byUID map[types.UID]entry, depth int) int {
	const deepest = 10 // which also ends a cycle of owners
	switch {
	case model.Is(e.id, model.Secret, model.ConfigMap):
		return 0
	case operators.ReferredTo(e.id.GroupKind()):
		return 1
	}
	n := 2
	for _, ref := range e.owners {
		if owner, saved := byUID[ref.UID]; saved && depth < deepest {
			n = max(n, wave(owner, byUID, depth+1)+1)
		}
	}
	return n
}
