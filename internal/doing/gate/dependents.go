package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/ready"
	"github.com/refit-k8s/refit/internal/deciding/restore"
	"github.com/refit-k8s/refit/internal/deciding/statefulset"
	"github.com/refit-k8s/refit/internal/doing/cluster"
	"github.com/refit-k8s/refit/internal/doing/dependents"
	"github.com/refit-k8s/refit/internal/doing/timeout"
)

// protect archives objects that are about to be deleted, with the Secrets, ConfigMaps and
// custom resources that they own, and detaches what holds data from them. groups are as in facts.Dependents.
func (g *Gate) protect(ctx context.Context, owners []*unstructured.Unstructured, deletions []*deletion, groups []string) error {
	roots := dependents.Roots{}
	for _, owner := range owners {
		roots[owner.GetUID()] = model.IDOf(owner)
		if statefulset.Deletes(owner, statefulset.WhenDeleted) { // its controller may be making a PVC just now
			if err := g.retain(ctx, model.IDOf(owner)); err != nil {
				return err
			}
		}
	}
	// What a built-in hook of this very run has come to own is meant to go with it, and hooks are too many to search for each.
	hooks := !slices.ContainsFunc(owners, func(owner *unstructured.Unstructured) bool {
		_, made := g.hooks.Load(owner.GetUID())
		return !made || model.Custom(model.IDOf(owner))
	})
	objects := toBackUp(deletions)
	return inRounds(func() (bool, error) {
		if !hooks && !g.Backups.Off {
			dependents, err := g.search(ctx, g.lister(), facts.Dependents{Roots: roots, Of: facts.NeedBackup, Groups: groups}, apierr.Denied, apierr.Unlistable)
			if err != nil {
				return false, err
			}
			objects = append(objects, wantedOf(dependents)...)
		}
		wrote, err := g.save(ctx, g.lister(), "", objects)
		if err != nil {
			return false, err
		}
		objects = nil
		detached, err := g.detachHolders(ctx, g.lister(), roots, func(err error) bool {
			return apierr.Denied(err) && !slices.ContainsFunc(owners, statefulset.MayOwnClaims)
		})
		return wrote || detached, err
	})
}

// groupsFor returns the API groups in which some objects may own custom resources, or nil for all. A cluster can have
// hundreds of kinds, so they are not listed again for each built-in object that the plan has searched them for, nor for each hook and pod.
func (g *Gate) groupsFor(targets []Target) []string {
	groups := append([]string{}, g.Groups...)
	for _, t := range targets {
		switch {
		case t.Listed != nil, t.Hook && !model.Custom(t.ID):
		case t.Planned == nil || model.Custom(t.ID):
			return nil
		default:
			for _, d := range t.Planned.Dependents {
				groups = append(groups, d.ID.Group)
			}
		}
	}
	return groups
}

func wantedOf(dependents []model.Dependent) []wanted {
	return model.Map(dependents, func(d model.Dependent) wanted { return wanted{d.ID, d.Version, d.State} })
}

// search fails on an error that is neither ignored nor allowed.
func (g *Gate) search(ctx context.Context, c *cluster.Client, q facts.Dependents, ignored ...func(error) bool) ([]model.Dependent, error) {
	defer timeout.Suspend(ctx)()
	found, err := dependents.Find(ctx, c, q)
	risk := check.OwnedObjects
	if q.Of == facts.HoldData {
		risk = check.OwnedData
	}
	if err := apierr.Unless(err, ignored...); err != nil && !g.Allow.Has(risk, model.ObjectID{}) {
		return nil, fmt.Errorf("what would be garbage-collected is unknown (to go on all the same, pass %s): %w", risk.AllowFor().Flag(), err)
	}
	return found, context.Cause(ctx)
}

// detachHolders frees PVCs, volumes, namespaces and CRDs from owners that are
// about to go, and reports whether there were any. They cannot be backed up, so
// this is the last look before a deletion.
func (g *Gate) detachHolders(ctx context.Context, c *cluster.Client, roots dependents.Roots, ignored ...func(error) bool) (bool, error) {
	holders, err := g.search(ctx, c, facts.Dependents{Roots: roots, Of: facts.HoldData}, ignored...)
	defer timeout.Suspend(ctx)()
	return len(holders) > 0, errors.Join(err, cluster.ForEach(ctx, g.Client, holders, func(holder model.Dependent) error {
		return timeout.Run(ctx, g.Timeout, func(ctx context.Context) error { return g.detach(ctx, holder) })
	}))
}

func (g *Gate) detach(ctx context.Context, holder model.Dependent) error {
	ofStatefulSet := holder.Owner.Kind == model.StatefulSet.Kind && holder.Owner.APIVersion == "apps/v1"
	if ofStatefulSet {
		if err := g.retain(ctx, model.NewID(model.StatefulSet, holder.ID.Namespace, holder.Owner.Name)); err != nil {
			return err
		}
	}
	_, err := g.As(fields.Manager).Edit(ctx, holder.ID, func(obj *unstructured.Unstructured) error {
		if ofStatefulSet || holder.Owner.Kind == model.Pod.Kind { // the StatefulSet's controller makes these references itself
			obj.SetOwnerReferences(slices.DeleteFunc(obj.GetOwnerReferences(), func(ref metav1.OwnerReference) bool { return ref.UID == holder.Owner.UID }))
		} else {
			restore.Detach(obj, holder.Owner)
		}
		return nil
	})
	return model.About(holder.ID, err)
}

// retain stops a StatefulSet's controller from giving its PVCs owner references.
func (g *Gate) retain(ctx context.Context, id model.ObjectID) error {
	archived := false
	set, err := g.As(fields.Manager).Edit(ctx, id, func(set *unstructured.Unstructured) error {
		archived = g.Backups.HasExactly(set)
		if statefulset.Deletes(set, statefulset.WhenDeleted) {
			statefulset.SetPolicy(set, statefulset.WhenDeleted, "Retain")
		}
		return nil
	})
	if err == nil && set != nil {
		if archived { // a restore is to bring back the policy that it had
			g.Backups.MarkArchived(set)
		}
		_, err = g.Watch(ctx, id.String(), set, func(now *unstructured.Unstructured, gone bool) ready.State {
			return ready.Until(gone || model.ObservedGeneration(now) >= set.GetGeneration(), "")
		})
	}
	return model.About(id, err)
}
