package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/ready"
	"github.com/refit-k8s/refit/internal/doing/cluster"
	"github.com/refit-k8s/refit/internal/doing/dependents"
	"github.com/refit-k8s/refit/internal/doing/timeout"
)

// Purge deletes CRDs and their objects.
type Purge struct {
	*Gate
	plan.Purge
	// Approve is asked about each of the CRDs' objects. It may only fail, not decline.
	Approve func(live metav1.Object) error
}

// inventory is one listing of the objects of one CRD.
type inventory struct {
	crd     *unstructured.Unstructured
	objects []*deletion // those that are terminating are done
	// finalizers are those of the objects that are terminating.
	finalizers []string
}

func (p Purge) approve(live *unstructured.Unstructured) (bool, error) {
	if !model.Is(model.IDOf(live), model.CRD) {
		return true, p.Approve(live)
	}
	if !slices.ContainsFunc(p.CRDs, func(planned *unstructured.Unstructured) bool { return planned.GetUID() == live.GetUID() }) {
		return false, errors.New("somebody created it anew after the plan was made")
	}
	return true, p.checkOwner(live)
}

func (p Purge) list(ctx context.Context, crd *unstructured.Unstructured) (inventory, error) {
	inv := inventory{crd: crd}
	kind := model.Readable(crd)
	approve := p.approve // one value for all the objects
	err := p.clientFor(crd).EachHead(ctx, cluster.Query{Kind: kind.GroupKind(), Version: kind.Version}, func(head *metav1.PartialObjectMetadata) error {
		id := model.NewID(kind.GroupKind(), head.Namespace, head.Name).Interned()
		d := p.newDeletion(id, kind.Version, head, approve)
		inv.objects = append(inv.objects, d)
		d.done = head.DeletionTimestamp != nil
		if d.done {
			inv.finalizers = slices.Compact(slices.Sorted(slices.Values(append(inv.finalizers, head.Finalizers...))))
			return nil
		}
		return model.About(id, p.Approve(head))
	})
	if err != nil {
		if live, failure := p.lister().Get(ctx, model.IDOf(crd), ""); failure == nil && live == nil {
			return inventory{crd: crd}, nil
		}
	}
	return inv, err
}

// listAll lists the objects of all the CRDs that are left, since those of one can own those of another.
func (p Purge) listAll(ctx context.Context) ([]inventory, error) {
	all, err := cluster.Map(ctx, p.Client, p.CRDs, func(planned *unstructured.Unstructured) (inv inventory, err error) {
		live, err := p.lister().Get(ctx, model.IDOf(planned), "")
		if live != nil {
			_, err = p.approve(live)
		}
		if live != nil && err == nil {
			inv, err = p.list(ctx, live)
		}
		return inv, model.About(model.IDOf(planned), err)
	})
	return slices.DeleteFunc(all, func(inv inventory) bool { return inv.crd == nil }), err
}

func (p Purge) clientOf(all []inventory) (*cluster.Client, []*unstructured.Unstructured) {
	crds := model.Map(all, func(inv inventory) *unstructured.Unstructured { return inv.crd })
	return p.clientFor(crds...), crds
}

// protect archives what was listed and all that it owns, and detaches what holds data.
func (p Purge) protect(ctx context.Context, all []inventory) error {
	c, crds := p.clientOf(all)
	roots := dependents.Roots{}
	var objects []wanted
	for _, inv := range all {
		for _, d := range append(slices.Clip(inv.objects), p.deletionOf(inv.crd)) {
			roots[d.uid] = d.id
			if !p.Backups.Has(d.state) {
				objects = append(objects, d.wanted)
			}
		}
	}
	return inRounds(func() (wrote bool, err error) {
		if !p.Backups.Off {
			owned, err := p.search(ctx, c, facts.Dependents{Roots: roots, Of: facts.OfKinds, Kinds: c.Catalog.StoredKinds(crds...)})
			if err == nil {
				owned = slices.DeleteFunc(owned, func(d model.Dependent) bool { return model.HoldsData(d.ID) || d.Remade() })
				wrote, err = p.save(ctx, c, p.Home, append(objects, wantedOf(owned)...))
			}
			objects = nil
			if err != nil {
				return false, err
			}
		}
		detached, err := p.detachHolders(ctx, c, roots)
		return wrote || detached, err
	})
}

func (p Purge) deletionOf(crd *unstructured.Unstructured) *deletion {
	return p.newDeletion(model.IDOf(crd), "", crd, p.approve)
}

// grace is how long a controller gets to finish before finalizers are stripped.
const grace = 5 * time.Second

// DeleteObjects deletes the objects of the named CRDs, and waits until they are gone.
// The timeout starts again whenever some have gone. Objects that keep arriving
// are left to go with their CRD.
func (p Purge) DeleteObjects(ctx context.Context, names []string) error {
	const subject = "deletions"
	var fewest, sweeps int
	var since time.Time
	return p.Await(ctx, subject, func() (ready.State, error) {
		started := time.Now()
		all, err := p.listAll(ctx)
		due := sortOut(all, names, sweeps < mostRounds)
		left := len(due.fresh) + len(due.terminating)
		state := ready.Until(left == 0, due.String())
		if err != nil || left == 0 {
			return state, err
		}
		if since.IsZero() || left < fewest || len(due.fresh) > 0 {
			fewest = left
			since = time.Now()
		}
		p.Progress.Waiting(subject, state.Message) // a sweep can be long
		if time.Since(since) > p.Timeout {
			return state, fmt.Errorf("%s after %s. The CRDs are still there; once their operator runs, run this again, or pass %s",
				due, p.Timeout, check.Finalizers.AllowFor(due.crds...).Flag())
		}
		if err := p.protect(ctx, all); err != nil {
			return state, err
		}
		c, _ := p.clientOf(all)
		if len(due.fresh) > 0 {
			// Objects get new dependents all the while, so a long sweep stops to look again.
			finished, err := p.sweep(ctx, c, due.fresh, max(time.Second, 4*time.Since(started)))
			if finished {
				sweeps++
			}
			return state, err
		}
		if time.Since(since) > min(grace, p.Timeout/2) {
			return state, p.strip(ctx, c, due.terminating)
		}
		return state, nil
	})
}

// backlog is what a listing leaves to delete and to wait for.
type backlog struct {
	fresh, terminating []*deletion
	counts, finalizers []string
	crds               []model.ObjectID
}

func sortOut(all []inventory, names []string, withFresh bool) (b backlog) {
	for _, inv := range all {
		before := len(b.fresh) + len(b.terminating)
		for _, d := range inv.objects {
			switch {
			case !slices.Contains(names, inv.crd.GetName()):
			case d.done:
				b.terminating = append(b.terminating, d)
			case withFresh:
				b.fresh = append(b.fresh, d)
			}
		}
		if n := len(b.fresh) + len(b.terminating) - before; n > 0 {
			b.crds = append(b.crds, model.IDOf(inv.crd))
			b.counts = append(b.counts, model.Count(n, model.KindOf(inv.crd).Kind))
			b.finalizers = append(b.finalizers, inv.finalizers...)
		}
	}
	return b
}

func (b backlog) String() string {
	if len(b.finalizers) == 0 {
		return model.Few(b.counts) + " left"
	}
	return model.Few(b.counts) + " left, held by the finalizer " + strings.Join(slices.Compact(slices.Sorted(slices.Values(b.finalizers))), ", ")
}

// sweep deletes for about as long as it is given, and reports whether it got through.
func (p Purge) sweep(ctx context.Context, c *cluster.Client, objects []*deletion, lasting time.Duration) (bool, error) {
	started := time.Now()
	for some := range slices.Chunk(objects, 16*c.Concurrency()) {
		if time.Since(started) > lasting {
			return false, nil
		}
		if err := p.remove(ctx, c, metav1.DeletePropagationBackground, some); err != nil {
			return false, err
		}
	}
	return true, nil
}

// strip lets objects go that have just been protected, where that is allowed.
func (p Purge) strip(ctx context.Context, c *cluster.Client, objects []*deletion) error {
	return cluster.ForEach(ctx, p.Client, objects, func(d *deletion) error {
		if !slices.Contains(p.Strips, c.Catalog.CRDOf(d.id.GroupKind()).Name) {
			return nil
		}
		return timeout.Run(ctx, p.Timeout, func(ctx context.Context) error {
			patch := map[string]any{"metadata": map[string]any{"finalizers": nil, "uid": d.uid}}
			_, err := p.Retrying(d.id).With(c.Catalog).Write().Patch(ctx, d.id, d.version, patch)
			return model.About(d.id, apierr.Unless(err, apierr.Absent))
		})
	})
}

// DeleteCRDs deletes each CRD straight after a listing that shows no object that
// has not been protected. One that arrives between those two requests goes
// unseen: the API server has no way to delete a CRD only if it is unchanged.
func (p Purge) DeleteCRDs(ctx context.Context) error {
	var deleted []*unstructured.Unstructured
	var held []string // the CRDs that went with objects left
	for round := 1; ; round++ {
		all, err := p.listAll(ctx)
		if err == nil {
			err = p.protect(ctx, all)
		}
		if err != nil {
			return err
		}
		gone, err := cluster.Map(ctx, p.Client, all, func(inv inventory) (bool, error) { return p.deleteCRD(ctx, inv, round > mostRounds) })
		if err != nil {
			return err
		}
		for i, inv := range all {
			if gone[i] {
				deleted = append(deleted, inv.crd)
			}
			if gone[i] && len(inv.objects) > 0 {
				held = append(held, inv.crd.GetName())
			}
		}
		if !slices.Contains(gone, false) {
			break
		}
	}
	if len(held) > 0 {
		if err := p.DeleteObjects(ctx, held); err != nil {
			return err
		}
	}
	return timeout.Run(ctx, p.Timeout, func(ctx context.Context) error { return p.AwaitGone(ctx, deleted...) })
}

// deleteCRD reports whether the CRD is on its way out. It leaves one whose objects are not all as they were archived.
// At last it settles for objects that have only changed since, and fails if new ones still arrive.
func (p Purge) deleteCRD(ctx context.Context, protected inventory, last bool) (bool, error) {
	id := model.IDOf(protected.crd)
	if protected.crd.GetDeletionTimestamp() != nil {
		return true, nil
	}
	states := sets.New[model.State]()
	uids := sets.New[types.UID]()
	for _, d := range protected.objects {
		states.Insert(d.state)
		uids.Insert(d.uid)
	}
	now, err := p.list(ctx, protected.crd)
	changed := slices.ContainsFunc(now.objects, func(d *deletion) bool { return !states.Has(d.state) })
	arrived := slices.ContainsFunc(now.objects, func(d *deletion) bool { return !uids.Has(d.uid) })
	switch {
	case err != nil || changed && !last:
		return false, err
	case arrived && !p.Allow.Has(check.Unsaved, id):
		return false, fmt.Errorf("%s stays, since its objects arrive faster than they can be backed up. Stop what creates them and run this again, or pass %s",
			id, check.Unsaved.AllowFor(id).Flag())
	}
	return true, p.remove(ctx, p.lister(), metav1.DeletePropagationBackground, []*deletion{p.deletionOf(protected.crd)})
}
