// Package restore plans putting a backup's objects back. It does no I/O, and
// keeps only identities, since an archive can be larger than memory.
package restore

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/doing/backup"
)

// Draft is a restore in the making. Define each CRD, then Add each other object.
type Draft struct {
	files   []string
	catalog *model.Catalog
	kinds   map[schema.GroupKind]*definition
	// crds are those that the cluster lacks.
	crds []model.Object

	mu        sync.Mutex
	entries   []entry
	findings  []model.Finding
	unchanged int
}

// definition is a live CRD that differs from the archive's, or has no counterpart there.
type definition struct {
	id     model.ObjectID
	live   *crd.Definition
	judges map[string]*crd.Checker
	hurt   map[string][]model.ObjectID // by what would happen to them
}

// New starts the plan for some archives.
func New(files []string, catalog *model.Catalog) *Draft {
	return &Draft{files: files, catalog: catalog, kinds: map[schema.GroupKind]*definition{}}
}

// Define takes one kind's CRD as the archive and the cluster have it. Either may be nil.
func (d *Draft) Define(saved, live *unstructured.Unstructured) error {
	if live == nil {
		d.crds = append(d.crds, model.Object{ID: model.IDOf(saved), Body: Fresh(saved)})
		d.catalog = d.catalog.With(d.crds)
		return nil
	}
	id := model.IDOf(live)
	if live.GetDeletionTimestamp() != nil {
		d.findings = append(d.findings, check.Terminating.Block(id, "It is being deleted, and would take restored objects with it.", "let the deletion finish."))
	}
	current, err := crd.Parse(live)
	if err != nil {
		return err
	}
	if saved != nil {
		d.unchanged++
		if old, err := crd.Parse(saved); err == nil && crd.SameSpec(old, current) {
			return nil
		}
	}
	def := &definition{id: id, live: current, judges: map[string]*crd.Checker{}, hurt: map[string][]model.ObjectID{}}
	for _, version := range model.KindOf(live).Versions {
		if def.judges[version], err = crd.NewChecker(nil, current, version, version, d.catalog.Minor()); err != nil {
			return err
		}
	}
	d.kinds[model.KindOf(live).GroupKind] = def
	return nil
}

// Fresh returns a saved object as it can be created again: without status, and
// without what the server assigned.
func Fresh(saved *unstructured.Unstructured) *unstructured.Unstructured {
	obj := saved.DeepCopy()
	manifest.StripServerFields(obj)
	delete(obj.Object, "status")
	if model.Is(model.IDOf(obj), model.Service) && model.Text(obj.Object, "spec", "clusterIP") != "None" {
		unstructured.RemoveNestedField(obj.Object, "spec", "clusterIP")
		unstructured.RemoveNestedField(obj.Object, "spec", "clusterIPs")
	}
	obj.SetOwnerReferences(nil)
	return obj
}

// Add takes a saved object and its live counterpart, or nil. It is safe for concurrent use.
func (d *Draft) Add(saved, live *unstructured.Unstructured) {
	id := model.IDOf(saved)
	def := d.kinds[id.GroupKind()]
	harms := def.harms(saved)
	e := entry{id: id, uid: saved.GetUID(), owners: saved.GetOwnerReferences(), action: "create"}
	if live != nil {
		e.action, e.liveUID, e.liveOwners = "", live.GetUID(), live.GetOwnerReferences()
		e.lacksStatus = model.Custom(id) && saved.Object["status"] != nil && live.Object["status"] == nil
	}
	changed := live != nil && differs(Fresh(saved), Fresh(live), def == nil && (model.Custom(id) || model.Is(id, model.Secret, model.ConfigMap)))

	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case live != nil && live.GetDeletionTimestamp() != nil:
		d.findings = append(d.findings, check.Terminating.Block(id, "It is being deleted.", "let the deletion finish."))
	case changed:
		e.action = "update"
		d.findings = append(d.findings, check.Differs.Block(id, "It exists, and differs from the backup's copy.", "pass --allow differs to overwrite it."))
	case live == nil && len(d.catalog.Kinds[id.GroupKind()].Versions) == 0:
		d.findings = append(d.findings, check.APIVersion.Block(id, "Neither the cluster nor the backup has its CRD.", "install the CRD first."))
	}
	for _, harm := range harms {
		if e.action != "" {
			def.hurt[harm] = append(def.hurt[harm], id)
		}
	}
	d.entries = append(d.entries, e)
}

// differs reports whether live lacks something of saved or, if exact, has more
// than it. A newer CRD or server may add defaults.
func differs(saved, live *unstructured.Unstructured, exact bool) bool {
	if !labels.SelectorFromSet(saved.GetLabels()).Matches(labels.Set(live.GetLabels())) {
		return true
	}
	delete(saved.Object, "metadata")
	delete(live.Object, "metadata")
	return !fields.Within(saved.Object, live.Object) || exact && !fields.Within(live.Object, saved.Object)
}

// harms says what the live CRD would do to a saved object.
func (def *definition) harms(saved *unstructured.Unstructured) []string {
	if def == nil {
		return nil
	}
	judge := def.judges[saved.GroupVersionKind().Version]
	if judge == nil {
		return []string{"does not serve " + saved.GetAPIVersion()}
	}
	var harms []string
	verdict := judge.Object(Fresh(saved).Object)
	for _, path := range verdict.Pruned {
		harms = append(harms, "would drop "+path)
	}
	for _, problem := range verdict.Invalid {
		harms = append(harms, "would reject "+problem.Path+" ("+problem.Message+")")
	}
	return harms
}

func (d *Draft) reportHarm() {
	for _, def := range d.kinds {
		for _, harm := range slices.Sorted(maps.Keys(def.hurt)) {
			ids := slices.SortedFunc(slices.Values(def.hurt[harm]), model.CompareIDs)
			finding := check.CRDMismatch.Block(def.id,
				fmt.Sprintf("The live CRD %s, for %s: %s.", harm, model.Count(len(ids), def.live.Spec.Names.Kind), model.FewPaths(ids)),
				fmt.Sprintf("put the old %s back first. If the backup has it, this prints it: tar -xOzf %s %s", def.id.Name, d.files[len(d.files)-1], backup.EntryName(def.id)))
			finding.Affected = ids
			d.findings = append(d.findings, finding)
		}
	}
}
