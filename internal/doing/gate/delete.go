package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/doing/cluster"
	"github.com/refit-k8s/refit/internal/doing/timeout"
)

// Approval says whether an object, as it is now, is still the one to delete.
type Approval func(live *unstructured.Unstructured) (bool, error)

// Target is an object to delete.
type Target struct {
	ID      model.ObjectID
	Approve Approval
	// Listed, in place of Approve, is a pod, ReplicaSet or revision that a workload
	// made. It is deleted whatever has become of it since.
	Listed *unstructured.Unstructured
	// Hook says that a hook takes its place, or that it is one.
	Hook bool
	// Planned, unless it is nil, says what the plan's search of all kinds has found the object to own.
	Planned *plan.Deletion
}

// Delete deletes objects with their dependents. It returns those that are on their way out.
func (g *Gate) Delete(ctx context.Context, targets ...Target) ([]*unstructured.Unstructured, error) {
	return g.Cascade(ctx, metav1.DeletePropagationBackground, targets)
}

// Orphan is Delete, but leaves the dependents.
func (g *Gate) Orphan(ctx context.Context, targets ...Target) ([]*unstructured.Unstructured, error) {
	return g.Cascade(ctx, metav1.DeletePropagationOrphan, targets)
}

// Cascade is Delete with any of the policies for dependents.
func (g *Gate) Cascade(ctx context.Context, policy metav1.DeletionPropagation, targets []Target) ([]*unstructured.Unstructured, error) {
	leaving, refusals := cluster.Map(ctx, g.Client, targets, func(t Target) (*unstructured.Unstructured, error) {
		live, err := g.approved(ctx, t)
		return live, model.About(t.ID, err)
	})
	var owners []*unstructured.Unstructured
	var deletions []*deletion
	for i, live := range leaving {
		if t := targets[i]; live != nil && live.GetDeletionTimestamp() == nil {
			owners = append(owners, live)
			deletions = append(deletions, g.newDeletion(t.ID, live.GroupVersionKind().Version, live, g.approval(t)))
		}
	}
	var err error
	if policy != metav1.DeletePropagationOrphan && len(owners) > 0 {
		err = g.protect(ctx, owners, deletions, g.groupsFor(targets))
	}
	if err == nil {
		err = g.remove(ctx, g.lister(), policy, deletions)
	}
	withdrawn := map[types.UID]bool{}
	for _, d := range deletions {
		withdrawn[d.uid] = withdrawn[d.uid] || d.withdrawn
	}
	return slices.DeleteFunc(leaving, func(live *unstructured.Unstructured) bool { return live == nil || withdrawn[live.GetUID()] }), errors.Join(refusals, err)
}

// approval adds the gate's precondition to a target's. An object that is only pruned is left if it has changed hands.
func (g *Gate) approval(t Target) Approval {
	if t.Listed != nil {
		return nil
	}
	return func(live *unstructured.Unstructured) (bool, error) {
		err := g.checkOwner(live)
		if t.Planned != nil && (err != nil || live.GetUID() != t.Planned.Live.GetUID() || manifest.Keeps(live)) {
			g.Progress.Say("Leaving " + t.ID.String() + ": it is no longer the release's to delete")
			return false, nil //nolint:nilerr // to leave it is no failure
		}
		if err != nil {
			return false, err
		}
		return t.Approve(live)
	}
}

// approved returns a target as it is now, or nil if there is nothing to delete.
func (g *Gate) approved(ctx context.Context, t Target) (*unstructured.Unstructured, error) {
	switch {
	case model.HoldsData(t.ID):
		return nil, errors.New("refit does not delete what holds data")
	case t.Listed != nil:
		return t.Listed, nil
	}
	live, err := g.Retrying(t.ID).Get(ctx, t.ID, "")
	if err != nil || live == nil || live.GetDeletionTimestamp() != nil {
		return live, err
	}
	if ok, err := g.approval(t)(live); !ok || err != nil {
		return nil, err
	}
	return live, nil
}

// deletion is what is kept of an object until it is deleted. A purge has one for each of its objects.
type deletion struct {
	wanted
	uid             types.UID
	resourceVersion string
	approve         Approval
	needsBackup     bool
	done, withdrawn bool
}

func (g *Gate) newDeletion(id model.ObjectID, version string, live metav1.Object, approve Approval) *deletion {
	state := model.StateOf(id.GroupKind(), live)
	whole, read := live.(*unstructured.Unstructured) // a purge has only the metadata of custom resources
	return &deletion{
		wanted: wanted{id, version, state}, uid: state.UID(), resourceVersion: live.GetResourceVersion(), approve: approve,
		needsBackup: !read || model.Is(id, model.CRD) || g.Known.Deleting(whole),
	}
}

func toBackUp(deletions []*deletion) (objects []wanted) {
	for _, d := range deletions {
		if d.needsBackup {
			objects = append(objects, d.wanted)
		}
	}
	return objects
}

// remove deletes objects whose dependents have been seen to. Those that have
// changed since they were archived get another round.
func (g *Gate) remove(ctx context.Context, c *cluster.Client, policy metav1.DeletionPropagation, deletions []*deletion) error {
	defer timeout.Suspend(ctx)() // each object has the timeout to itself
	left := slices.Clone(deletions)
	for round := 1; len(left) > 0; round++ {
		if round > mostChanges {
			return fmt.Errorf("%s changes faster than it can be backed up; stop what writes to it, and run this again", left[0].id)
		}
		if _, err := g.save(ctx, c, "", toBackUp(left)); err != nil {
			return err
		}
		err := cluster.ForEach(ctx, g.Client, left, func(d *deletion) error {
			return model.About(d.id, timeout.Run(ctx, g.Timeout, func(ctx context.Context) error { return g.removeOne(ctx, c, policy, d) }))
		})
		if err != nil {
			return err
		}
		left = slices.DeleteFunc(left, func(d *deletion) bool { return d.done })
	}
	return nil
}

// mostChanges bounds the archives that one busy object causes.
const mostChanges = 20

// removeOne is the only place where an object is deleted. It deletes the very
// state that is archived and approved, and returns early if that has passed.
func (g *Gate) removeOne(ctx context.Context, c *cluster.Client, policy metav1.DeletionPropagation, d *deletion) error {
	c = g.Retrying(d.id).With(c.Catalog)
	defer g.Progress.Waiting(d.id.String(), "")
	attempts := 0
	return c.RetryOnConflict(ctx, d.id, d.version, nil, func(live *unstructured.Unstructured) error {
		attempts++
		if attempts > 1 {
			if err := g.reconsider(d, live); err != nil || d.done {
				return err
			}
		}
		if d.needsBackup && !g.Backups.Has(d.state) {
			if attempts == 1 {
				return cluster.ErrLagging // the backup has found a later state
			}
			return nil
		}
		on := metav1.Preconditions{UID: &d.uid}
		if d.approve != nil {
			on.ResourceVersion = &d.resourceVersion
		}
		err := c.Write().Delete(ctx, d.id, d.version, on, policy)
		if d.approve == nil {
			err = apierr.Unless(err, apierrors.IsConflict) // another of that name has taken its place
		}
		d.done = err == nil
		return err
	})
}

// reconsider makes a deletion that of the object as it is now, or ends it.
func (g *Gate) reconsider(d *deletion, live *unstructured.Unstructured) error {
	if live == nil || live.GetUID() != d.uid || live.GetDeletionTimestamp() != nil {
		d.done = true
		return nil
	}
	approved, err := d.approve(live)
	*d = *g.newDeletion(d.id, d.version, live, d.approve)
	d.withdrawn = !approved || err != nil
	d.done = d.withdrawn
	return err
}
