package merge

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/crdchange"
	"github.com/refit-k8s/refit/internal/deciding/deployer"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/hidden"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/review"
)

// definition is a CRD that is new or changes, with the unit that writes it.
type definition struct {
	claim
	crdchange.Change
}

// definitions are the CRDs after the merge.
type definitions struct {
	*state
	order   graph
	deleted *deletions
	// next is the catalog then, and changed are the definitions that change on the way there.
	next    *model.Catalog
	changed map[schema.GroupKind]definition
}

func newDefinitions(s *state, order graph, deleted *deletions) *definitions {
	defs := &definitions{state: s, order: order, deleted: deleted, changed: map[schema.GroupKind]definition{}}
	defs.compareAll()
	return defs
}

func (defs *definitions) assessor(u *unit) crdchange.Assessor {
	a := u.Assessor()
	a.Offline = defs.offline
	if u.After != nil && u.known {
		a.Release = u.After.Have().Release
	}
	if !u.Migrates {
		a.Deployer = u.Tool
	}
	return a
}

// compareAll finds the CRDs that the cluster will have.
func (defs *definitions) compareAll() {
	each(defs.changing(), func(u *unit) {
		for i, w := range u.Writes {
			o := &u.objects[i]
			if model.Is(o.ID, model.CRD) && o.Unread == nil && o.Writes() && (u.Migrates || defs.Catalog.Serves(o.Body.GroupVersionKind())) {
				defs.compare(u, w, o)
			}
		}
	})
	defs.next = defs.Catalog.Without(defs.deleted.gone)
	var written []model.Object
	for _, u := range defs.changing() {
		for i, o := range u.objects {
			if !o.IsCRD() || o.Live != nil && !o.Change.Differs {
				continue
			}
			if _, first := defs.changed[o.Change.Kind()]; !first {
				defs.changed[o.Change.Kind()] = definition{claim{u, u.Writes[i]}, o.Change}
				written = append(written, o.Object)
			}
		}
	}
	defs.next = defs.next.With(written)
}

func (defs *definitions) compare(u *unit, w deployer.Write, o *outline.Object) {
	fitted, next, findings := crdchange.Fit(o.Object, defs.Catalog.Minor())
	for _, f := range findings {
		switch {
		case f.Check == check.CRDTypo.Name && !u.Migrates: // the dry run has it as an unknown field
		case f.Severity == model.Blocker:
			u.stick(f)
		default:
			u.Add(f)
		}
	}
	o.Change = crdchange.Change{ID: o.ID, Next: next}
	if u.Migrates {
		o.Write = WriteOf(o.ID, fitted.Body, o.Live, nil)
	}
	if next == nil {
		return
	}
	var blocker *model.Finding
	if o.Live != nil {
		c, err := crdchange.Parse(o.Write, next)
		if err != nil {
			u.unreadable(o.ID, err)
			return
		}
		o.Change, blocker = defs.assessor(u).Compare(c, false)
	}
	u.Add(o.Change.NameClash(slices.Collect(maps.Values(defs.Catalog.Kinds)))...)
	if blocker != nil && w.Recreate == deployer.IfRefused {
		o.Fate = u.recreate(o.ID, "the server refuses a change to "+blocker.Field)
	} else if blocker != nil {
		u.stick(*blocker)
	}
}

// served reports whether an object's kind and version will be served when it is written.
func (defs *definitions) served(u *unit, w deployer.Write) bool {
	gvk := w.Body.GroupVersionKind()
	missing := fmt.Sprintf("%s in %s", gvk.Kind, gvk.GroupVersion())
	d, changes := defs.changed[gvk.GroupKind()]
	_, known := defs.Catalog.Kinds[gvk.GroupKind()]
	switch {
	case u.Migrates && model.Is(w.ID, model.CRD):
		return true
	case defs.next.Serves(gvk) && !defs.Catalog.Serves(gvk) && d.unit == u && d.Late && !w.AwaitsKind:
		u.stick(check.APIVersion.Block(w.ID, fmt.Sprintf("Helm looks %s up before it writes the CRD from the same release's templates, and fails with \"no matches for kind\".", missing),
			"bring the CRD first: in crds/, in another release, or in an earlier change."))
		return false
	case defs.next.Serves(gvk):
		return true
	case defs.Catalog.GroupError(gvk.Group) != nil:
		u.unreadable(w.ID, defs.Catalog.GroupError(gvk.Group))
		return false
	case defs.offline && model.Custom(w.ID) && !known && !changes:
		if !ofDeployer(w.ID) {
			u.Skip("No CRD of their kind was found in the repository, so these were not checked", w.ID)
		}
		return false
	}
	fix := "leave the object out, or add the CRD that defines it"
	if versions := defs.next.Kinds[gvk.GroupKind()].Versions; len(versions) > 0 {
		fix = "use apiVersion " + gvk.GroupKind().WithVersion(versions[0]).GroupVersion().String()
	}
	blocker := check.APIVersion.Block(w.ID, "The cluster will not serve "+missing+".", fix+". If an operator or a hook registers it, {option}.", check.APIVersion.Allow())
	if w.AwaitsKind && model.Custom(w.ID) && !known || defs.anyUnread() && model.Custom(w.ID) && !known {
		blocker.Severity = model.Warning // something that cannot be seen may bring it
	}
	u.stick(blocker)
	return false
}

// validate judges an object whose CRD is new or changes. It returns false for any other.
func (defs *definitions) validate(u *unit, w deployer.Write, o *outline.Object) bool {
	d, changes := defs.changed[o.ID.GroupKind()]
	if !changes {
		return false
	}
	if hidden.In(o.Write.Object.Object) {
		u.Skip("Hidden values may decide whether the server accepts these", o.ID)
		return true
	}
	if u.validator == nil {
		u.validator = defs.assessor(u).Validator(model.Map(slices.Collect(maps.Values(defs.changed)), func(d definition) crdchange.Change { return d.Change }))
	}
	u.validator.Validate(o.Write, w.Lenient)
	if d.unit != u && !defs.acceptsNow(d, o.Write) {
		defs.order.checkAwaits(u, w, d)
	}
	return true
}

// acceptsNow reports whether the present CRD takes an object whole.
func (defs *definitions) acceptsNow(d definition, write model.Write) bool {
	if !defs.Catalog.Serves(write.Object.GroupVersionKind()) || d.Live == nil {
		return false
	}
	a := crdchange.Assessor{Cluster: defs.Cluster, Report: &review.Report{}}
	a.Validator([]crdchange.Change{{Next: d.Live}}).Validate(write, false)
	return len(a.Findings()) == 0
}

// assess scans the objects that the changed CRDs will find, and looks at the manifests that stay as they are.
func (defs *definitions) assess() {
	rewritten := map[model.ObjectID]outline.Object{}
	var unchanged []model.Object
	for _, u := range defs.where(func(u *unit) bool { return u.known }) {
		for i, w := range u.Writes {
			if !u.Same && u.objects[i].Writes() {
				rewritten[w.ID] = u.objects[i]
			} else if _, changes := defs.changed[w.ID.GroupKind()]; changes && !w.Hook {
				unchanged = append(unchanged, w.Object)
			}
		}
	}
	each(defs.changing(), func(u *unit) {
		var changes []crdchange.Change
		for _, o := range u.objects {
			if o.IsCRD() && o.Change.Differs && o.Is(outline.Update) && !u.stuck.Has(o.ID) {
				changes = append(changes, o.Change)
				u.Add(o.Change.UnservedManifests(unchanged)...)
			}
		}
		a := defs.assessor(u)
		a.Ask = defs.afterMerge(rewritten)
		a.Assess(changes)
		defs.checkStale(u)
	})
}

// afterMerge returns an Ask whose scans pass over what the change deletes, and over what it writes and so was judged by itself.
func (defs *definitions) afterMerge(rewritten map[model.ObjectID]outline.Object) facts.Ask {
	return func(questions ...facts.Question) {
		for _, question := range questions {
			q, scans := question.(*facts.Scan)
			if !scans {
				continue
			}
			visit := q.Visit
			q.Visit = func(obj *unstructured.Unstructured) {
				switch o, written := rewritten[model.IDOf(obj)]; {
				case defs.deleted.gone(model.IDOf(obj)), hidden.In(obj.Object):
				case !written:
					visit(obj)
				case o.Live != nil && o.Live.GetAPIVersion() == obj.GetAPIVersion() && len(fields.HeldByOthers(obj)) > 0:
					visit(o.Outcome())
				}
			}
		}
		defs.Ask(questions...)
	}
}

// checkStale finds the CRDs that a unit ships and does not write.
func (defs *definitions) checkStale(u *unit) {
	if u.Fixes.StaleCRD == "" || !u.changes() {
		return
	}
	for _, o := range u.objects {
		if !model.Is(o.ID, model.CRD) || !o.Is(outline.Skipped) || !o.OutsideManifest || o.Unread != nil {
			continue
		}
		_, next, _ := crdchange.Fit(o.Object, defs.Catalog.Minor())
		if next == nil {
			continue
		}
		present := defs.changed[crd.Kind(next)].Next
		if o.Live != nil && present == nil {
			present, _ = crd.Parse(o.Live) // one that does not parse is as good as none
		}
		switch {
		case present == nil && !defs.offline:
			u.Add(check.StaleCRD.Warn(o.ID, "The chart has it in crds/, the cluster lacks it, and "+u.Tool+" does not create it.", u.Fixes.StaleCRD+"."))
		case present != nil && len(crd.Lacks(present, next)) > 0:
			u.Add(check.StaleCRD.Because("They stay as they are, and lack what the chart's crds/ have.").Warn(o.ID,
				fmt.Sprintf("%s leaves it as it is, without what the chart's copy has: %s.", u.Tool, model.Few(crd.Lacks(present, next))), u.Fixes.StaleCRD+"."))
		}
	}
}
