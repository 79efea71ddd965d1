package planner

import (
	"path"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// scan is one reading of a CRD's objects, in version from.
type scan struct {
	facts.Scan
	// under is the CRD that checks them as version to, or nil if the scan only counts.
	under    *crd.Definition
	from, to string
	// lossOnly ignores validity: the version may not be the one an object is stored in.
	lossOnly bool
	// rewrite counts the objects that the server would refuse to migrate.
	rewrite bool
	// defined, if set, has the versions that managedFields may name.
	defined []string

	checker *crd.Checker
	total   int
}

// harm is what the scans of one CRD found, together.
type harm struct {
	scanned bool
	// err is that of the first scan that failed, and counted says that it only counted.
	err            error
	counted, known bool
	total          int
	strays         int // managedFields entries in other versions than those defined
	pruned         map[string][]model.ObjectID
	invalid        map[crd.Problem][]model.ObjectID
	refused        map[crd.Problem][]model.ObjectID
	managers       map[string][]string // by version
}

// scanObjects reads the objects that a CRD's change could hurt.
func scanObjects(e env, objs objects) objects {
	return runScans(e, objs, func(o object) []*scan {
		c := o.change
		if !c.differs {
			return nil
		}
		home := model.Readable(o.write.Live).Version
		if home != "" {
			if c.route == lateRoute {
				e.Skip("Only the new conversion webhook knows what the objects become, so they were not checked against the new version", o.ID)
			}
			return scansOf(c, home)
		}
		if c.route != noRoute || len(crd.Risks(c.live, c.next)) > 0 {
			e.Add(check.Unreadable.Block(o.ID, "It serves no version, so its objects can be neither checked nor backed up.",
				"serve one, or {option} and {option}.", check.Unreadable.Allow(), check.Unsaved.Allow()))
		}
		return nil
	})
}

// scansOf names the reads that a change needs: none, if it can hurt no object. Objects read best in version home.
func scansOf(c crdChange, home string) (scans []*scan) {
	storage := crd.StorageVersion(c.next)
	hurts := func(version string) bool {
		return slices.ContainsFunc(c.changes, func(change crd.Change) bool {
			return change.CanHurt && (change.Version == version || change.Version == "")
		})
	}
	// Without a webhook, an object changes version by changing only its name for it.
	relabelled, early := !crd.UsesWebhook(c.next), c.route == earlyRoute && crd.Serves(c.live, c.target)
	if relabelled && early {
		home = c.target // where the old webhook leaves it
	}
	if relabelled && (home != storage || hurts(storage) || c.route == finalRoute) {
		scans = append(scans, &scan{under: c.next, from: home, to: storage, rewrite: c.route == finalRoute})
	}
	for _, v := range crd.Versions(c.live) {
		switch {
		case !crd.Serves(c.live, v):
		case relabelled && c.route == finalRoute && v != home && slices.Contains(c.dropped, v) && slices.Contains(crd.Stored(c.live), v):
			scans = append(scans, &scan{under: c.next, from: v, to: storage, lossOnly: true})
		case hurts(v) && slices.Contains(crd.Versions(c.next), v) && (!relabelled || v != home || v != storage):
			scans = append(scans, &scan{under: c.next, from: v, to: v})
		}
	}
	if early && crd.UsesWebhook(c.live) { // read through the webhook, which also shows that it is up
		scans = append(scans, &scan{under: c.live, from: c.target, to: c.target, rewrite: true})
	} else if early {
		scans = append(scans, &scan{under: c.live, from: home, to: c.target, rewrite: true})
	}
	if len(scans) == 0 && len(c.dropped)+len(c.unserved) > 0 {
		scans = append(scans, &scan{from: home})
	}
	return scans
}

// runScans makes the scans that choose names for each CRD, all at once.
func runScans(e env, objs objects, choose func(object) []*scan) objects {
	scans := map[model.ObjectID][]*scan{}
	harms := map[model.ObjectID]*harm{}
	var questions []facts.Question
	var mu sync.Mutex
	for _, o := range objs.where(func(o object) bool { return o.isCRD() && !o.leftAlone() }) {
		h := &harm{pruned: map[string][]model.ObjectID{}, invalid: map[crd.Problem][]model.ObjectID{}, refused: map[crd.Problem][]model.ObjectID{}, managers: map[string][]string{}}
		scans[o.ID], harms[o.ID] = choose(o), h
		for _, s := range scans[o.ID] {
			s.Query, s.Converted = facts.Query{Kind: o.change.kind(), Version: s.from}, crd.UsesWebhook(o.change.live)
			s.Visit = func(obj *unstructured.Unstructured) { s.add(obj, h, &mu) }
			var err error
			if s.under != nil {
				s.checker, err = crd.NewChecker(o.change.live, s.under, s.from, s.to, e.Catalog.Minor())
			}
			if err != nil {
				s.Fail(err)
			} else {
				questions = append(questions, &s.Scan)
			}
		}
	}
	e.Ask(questions...)
	return objs.each(func(o *object) {
		if h := harms[o.ID]; h != nil {
			for _, s := range scans[o.ID] {
				if h.scanned, h.total = true, max(h.total, s.total); h.err == nil {
					h.err, h.counted = s.Err(), s.under == nil
				}
			}
			h.known = h.err == nil
			o.change.harm = *h
		}
	})
}

// add checks one object, and keeps only its identity.
func (s *scan) add(obj *unstructured.Unstructured, h *harm, mu *sync.Mutex) {
	var effect crd.Effect
	if s.checker != nil && (s.rewrite || !s.checker.Passes(obj.Object)) {
		effect = s.checker.Object(obj.Object)
	}
	id := model.IDOf(obj)
	mu.Lock()
	defer mu.Unlock()
	s.total++
	if note(h.pruned, effect.Pruned, id); !s.lossOnly {
		note(h.invalid, effect.Invalid, id)
	}
	if s.rewrite {
		note(h.refused, effect.Refused, id)
	}
	for _, entry := range model.Maps(obj.Object, "metadata", "managedFields") {
		manager, version := model.Text(entry, "manager"), path.Base(model.Text(entry, "apiVersion"))
		if !slices.Contains(h.managers[version], manager) {
			h.managers[version] = append(h.managers[version], manager)
		}
		if s.defined != nil && !slices.Contains(s.defined, version) {
			h.strays++
		}
	}
}

func note[K comparable](found map[K][]model.ObjectID, keys []K, id model.ObjectID) {
	for _, key := range keys {
		found[key] = append(found[key], id)
	}
}
