package planner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/release"
	"github.com/refit-k8s/refit/internal/deciding/statefulset"
)

// removal is an object that leaves the release.
type removal struct {
	id    model.ObjectID
	owner model.ReleaseID
	// lasting objects are never deleted, so they need not even be read.
	lasting bool
	// kept says that the stored manifest asks to keep it.
	kept bool
	// live is set when the object is to be deleted.
	live *unstructured.Unstructured
}

// findRemovals lists what the records hold and the source does not.
func (d *Draft) findRemovals() {
	if d.in.Mode == Backup {
		return
	}
	wanted := map[model.ObjectID]bool{}
	if d.in.Mode != Uninstall {
		for _, o := range d.in.Source.Objects {
			wanted[o.ID] = true
		}
		for _, h := range d.in.Source.Hooks {
			// One that has turned into a hook is the hook's to delete, if that runs.
			wanted[h.ID] = wanted[h.ID] || model.HoldsData(h.ID) || slices.ContainsFunc(d.hooks, func(it *item) bool { return it.ID == h.ID })
		}
	}
	add := func(r *model.Record, o model.Object) {
		stays := !d.takes(crdHalf(o)) && r.ID() == d.release || d.in.Mode == Rollback && crdHalf(o)
		if !wanted[o.ID] && !stays && o.ID.Name != "" {
			wanted[o.ID] = true
			d.removals = append(d.removals, &removal{
				id: o.ID, owner: r.ID(), lasting: o.OutsideManifest || model.HoldsData(o.ID), kept: o.Body != nil && manifest.Keeps(o.Body),
			})
		}
	}
	if d.in.Mode == Undo {
		d.findCreated(add)
		return
	}
	for _, h := range []*model.History{d.in.History, d.in.From} {
		if !h.Living() {
			continue
		}
		for _, r := range slices.Backward(h.Current) {
			for _, o := range holdings(r) {
				add(r, o)
			}
		}
	}
}

// holdings are all the objects that a record accounts for. Only those of its
// manifest have bodies.
func holdings(r *model.Record) []model.Object {
	objects := slices.Clone(r.Objects)
	for _, id := range r.Extra.OutsideManifest {
		objects = append(objects, model.Object{ID: id, OutsideManifest: true})
	}
	for _, id := range r.Extra.Leftover {
		objects = append(objects, model.Object{ID: id})
	}
	return objects
}

func (d *Draft) considerRemovals() {
	var lasting []model.ObjectID
	for _, r := range d.removals {
		seen := d.seen.Objects[r.id]
		switch live := seen.Object; {
		case r.lasting:
			lasting = append(lasting, r.id)
		case seen.Err != nil:
			d.unreadable(r.id, seen.Err)
		case live == nil:
		case !release.Holds(r.owner, live):
			d.add(check.Kept.Note(r.id, "It stays, since it no longer belongs to release "+r.owner.String()+"."))
		case r.kept || manifest.Keeps(live):
			d.add(check.Kept.Note(r.id, "It leaves the release and stays, since it is marked "+manifest.Policy+": keep."))
		default:
			r.live = live
			d.probes.Deletes = append(d.probes.Deletes, &DryDelete{ID: r.id})
		}
	}
	for _, id := range lasting {
		message := "It leaves the release and stays, with all that it holds."
		if model.Is(id, model.CRD) {
			message = "It leaves the release and stays, with all its objects."
		}
		d.add(check.Kept.Note(id, message))
	}
	if doomed := d.doomedUIDs(); len(doomed) > 0 {
		d.probes.Dependents = &Dependents{Doomed: doomed, Groups: d.groups()}
	}
}

// groups are the API groups of the CRDs that the release has or had.
func (d *Draft) groups() []string {
	ids := model.IDs(d.in.Source.Objects)
	for _, r := range d.in.History.Current {
		ids = append(ids, r.CRDs()...)
	}
	var groups []string
	for _, id := range ids {
		if _, group, _ := strings.Cut(id.Name, "."); model.Is(id, model.CRD) && !slices.Contains(groups, group) {
			groups = append(groups, group)
		}
	}
	return groups
}

func (d *Draft) doomed() []*removal {
	return slices.DeleteFunc(slices.Clone(d.removals), func(r *removal) bool { return r.live == nil })
}

func (d *Draft) doomedUIDs() map[types.UID]model.ObjectID {
	uids := map[types.UID]model.ObjectID{}
	for _, r := range d.doomed() {
		uids[r.live.GetUID()] = r.id
	}
	return uids
}

func (d *Draft) judgeRemovals() {
	for _, probe := range d.probes.Deletes {
		if probe.Err != nil {
			d.refused(probe.ID, "delete", probe.Err)
		}
	}
	dependents := d.probes.Dependents
	if dependents == nil {
		return
	}
	for _, found := range dependents.Found {
		d.add(check.Kept.Note(found.ID,
			fmt.Sprintf("It would be garbage-collected with %s. Its owner reference is removed first, so it stays.", found.Root)))
	}
	for _, found := range d.collected() {
		d.besides = append(d.besides, model.Change{Action: "delete", Object: found.ID, Detail: "garbage-collected with " + found.Root.String()})
	}
	likely := slices.ContainsFunc(d.doomed(), func(r *removal) bool { return statefulset.MayOwnClaims(r.live) })
	holders := apierr.Unless(dependents.Err, func(err error) bool { return apierr.Denied(err) && !likely })
	if holders != nil {
		d.add(check.Unreadable.Block(whole,
			fmt.Sprintf("Whether a PVC, volume, namespace or CRD would be garbage-collected with the deleted objects is unknown: %v.", holders),
			"get the right to list them, or pass --allow unreadable."))
	} else if dependents.Err != nil {
		d.skip("You may not list PVCs, volumes, namespaces or CRDs, so none was checked for an owner that is being deleted")
	}
	if err := apierr.Unless(dependents.PreciousErr, apierr.Denied, apierr.Unlistable); err != nil && !d.in.NoBackup {
		d.add(check.Unreadable.Block(whole,
			fmt.Sprintf("Whether a Secret or custom resource would be garbage-collected with the deleted objects is unknown: %v.", err),
			"run this again once the API answers, or pass --allow unreadable."))
	} else if dependents.PreciousErr != nil {
		d.skip("Not all Secrets and custom resources could be listed, so one that a deleted object owns may go without a backup")
	}
}

// collected are the Secrets and custom resources that the garbage collector takes with the pruned objects.
func (d *Draft) collected() []model.Dependent {
	if d.probes.Dependents == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(d.probes.Dependents.Precious), func(found model.Dependent) bool { return d.purges(found.ID) })
}

const removingWebhooks = "Removing webhooks"

// pruneStages deletes custom resources first, while their controller still
// runs, and then the rest in Helm's order.
func (d *Draft) pruneStages(wait bool) []model.Stage {
	doomed := d.doomed()
	if len(doomed) == 0 {
		return nil
	}
	slices.SortStableFunc(doomed, func(a, b *removal) int {
		return manifest.CompareKinds(releaseutil.UninstallOrder, a.id.Kind, b.id.Kind)
	})
	var intercepts, custom, rest []*unstructured.Unstructured
	for _, r := range doomed {
		switch {
		case d.in.Mode == Undo && model.Intercepts(r.id):
			intercepts = append(intercepts, r.live)
		case model.Custom(r.id):
			custom = append(custom, r.live)
		default:
			rest = append(rest, r.live)
		}
	}
	var s model.Stages
	s.Add(removingWebhooks, deleteStep(false, intercepts...)...)
	s.Add("Deleting custom resources", deleteStep(wait, custom...)...)
	for i := 0; i < len(rest); {
		kind, start := rest[i].GetKind(), i
		for i < len(rest) && rest[i].GetKind() == kind {
			i++
		}
		s.Add("Deleting "+model.Plural(kind), deleteStep(false, rest[start:i]...)...)
	}
	if wait {
		s.Add("Waiting for deletions", deleteStep(true, rest...)...)
	}
	return s
}

// deleteStep deletes objects while they keep the marks that they have.
func deleteStep(wait bool, objects ...*unstructured.Unstructured) []model.Step {
	if len(objects) == 0 {
		return nil
	}
	step := model.Delete{Wait: wait}
	for _, live := range objects {
		step.Objects = append(step.Objects, model.Deletion{ID: model.IDOf(live), UID: live.GetUID(), Owner: release.Marked(live)})
	}
	return []model.Step{step}
}

func (d *Draft) backupStep() (step model.Backup, needed bool) {
	for _, r := range d.doomed() {
		if model.NeedsBackup(r.id) {
			step.Objects = append(step.Objects, r.id)
		}
	}
	for _, found := range d.collected() {
		step.Objects = append(step.Objects, found.ID)
	}
	for _, it := range d.all() {
		deleted := it.step.Replace || it.hook != nil && len(it.hook.DeletePolicies) > 0
		if !it.idle && it.step.Live != nil && deleted && model.NeedsBackup(it.ID) && !slices.Contains(step.Objects, it.ID) {
			step.Objects = append(step.Objects, it.ID)
		}
		if it.writes() && it.change != nil && it.change.backUp {
			step.Objects = append(step.Objects, it.ID)
			step.Kinds = append(step.Kinds, model.Readable(cmp.Or(it.step.Live, it.Body))) // a migration's CRD is the live one
		}
	}
	d.saveEstate(&step)
	return step, !d.in.NoBackup && len(step.Objects) > 0
}
