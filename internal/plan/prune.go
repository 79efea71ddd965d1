package plan

import (
	"cmp"
	"fmt"
	"slices"

	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-k8s/refit/internal/apierr"
	"github.com/refit-k8s/refit/internal/check"
	"github.com/refit-k8s/refit/internal/fields"
	"github.com/refit-k8s/refit/internal/manifest"
	"github.com/refit-k8s/refit/internal/model"
	"github.com/refit-k8s/refit/internal/release"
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
				id: o.ID, owner: r.ID(), lasting: o.Apart || model.HoldsData(o.ID), kept: o.Body != nil && manifest.Keeps(o.Body),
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
	for _, id := range r.Extra.Apart {
		objects = append(objects, model.Object{ID: id, Apart: true})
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
			d.add(check.Kept.Note(r.id, "It stays, since it no longer belongs to release "+r.owner.String()+".", ""))
		case r.kept || manifest.Keeps(live):
			d.add(check.Kept.Note(r.id, "It leaves the release and stays, since it is marked "+manifest.Policy+": keep.", ""))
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
		d.add(check.Kept.Note(id, message, ""))
	}
	if doomed := d.doomedUIDs(); len(doomed) > 0 {
		d.probes.Dependents = &Dependents{Doomed: doomed}
	}
}

func (r *removal) step() model.Delete { return deleteStep(r.live) }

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
			fmt.Sprintf("It would be garbage-collected with %s. Its owner reference is removed first, so it stays.", found.Root), ""))
	}
	if dependents.Err == nil {
		return
	}
	// Kubernetes itself gives claims only to StatefulSets; operators give them to anything.
	likely := slices.ContainsFunc(d.doomed(), func(r *removal) bool {
		return model.Custom(r.id) || model.Text(r.live.Object, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted") == "Delete"
	})
	if apierr.Denied(dependents.Err) && !likely {
		d.skip("You may not list claims, volumes, namespaces or CRDs, so none was checked for an owner that is being deleted")
		return
	}
	d.add(check.Unreadable.Block(whole,
		fmt.Sprintf("Whether a claim, volume, namespace or CRD would be garbage-collected with the deleted objects is unknown: %v.", dependents.Err),
		"get the right to list them, or pass --allow unreadable."))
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
	var custom, intercepts, rest model.Stages
	var gone []model.Step
	for _, r := range doomed {
		step := r.step()
		waiting := step
		waiting.Wait = wait
		switch {
		case d.in.Mode == Undo && model.Intercepts(r.id):
			intercepts.Put(removingWebhooks, step)
		case model.Custom(r.id):
			custom.Put("Deleting custom resources", waiting)
		default:
			rest.Put("Deleting "+model.Plural(r.id.Kind), step)
			if wait {
				gone = append(gone, waiting)
			}
		}
	}
	rest.Add("Waiting for deletions", gone...)
	return slices.Concat(model.Stages{{Steps: []model.Step{model.Spare{Doomed: d.doomedUIDs()}}}}, intercepts, custom, rest)
}

// precious reports whether an object is backed up before it is deleted.
func precious(id model.ObjectID) bool { return model.Is(id, model.Secret) || model.Custom(id) }

func (d *Draft) backupStep() (step model.Backup, needed bool) {
	for _, r := range d.doomed() {
		if precious(r.id) {
			step.Objects = append(step.Objects, r.id)
		}
	}
	for _, it := range d.all() {
		deleted := it.step.Replace || it.hook != nil && len(it.hook.DeletePolicies) > 0
		if !it.idle && it.step.Live != nil && deleted && precious(it.ID) && !slices.Contains(step.Objects, it.ID) {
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

// checkScaleDown finds claims that the StatefulSet controller would delete.
func (d *Draft) checkScaleDown(it *item) {
	live := it.step.Live
	if live == nil || !model.Is(it.ID, model.StatefulSet) || len(model.Maps(live.Object, "spec", "volumeClaimTemplates")) == 0 {
		return
	}
	after := fields.TakeOver(it.step).Overlay(it.step)
	if from, to := replicas(live), replicas(after); to < from && model.Text(after.Object, "spec", "persistentVolumeClaimRetentionPolicy", "whenScaled") == "Delete" {
		d.add(check.ClaimDeletion.Block(it.ID,
			fmt.Sprintf("Scaling from %d to %d deletes the claims of the pods that go, since whenScaled is Delete.", from, to),
			"set whenScaled to Retain, or pass --allow claim-deletion="+ref(it.ID)+"."))
	}
}

func replicas(workload *unstructured.Unstructured) int64 {
	if n, found, _ := unstructured.NestedInt64(workload.Object, "spec", "replicas"); found {
		return n
	}
	return 1
}
