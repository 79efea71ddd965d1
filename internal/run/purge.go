package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-k8s/refit/internal/apierr"
	"github.com/refit-k8s/refit/internal/cluster"
	"github.com/refit-k8s/refit/internal/model"
	"github.com/refit-k8s/refit/internal/release"
)

// grace is how long a controller gets to finish before finalizers are stripped.
const grace = 5 * time.Second

// purgeObjects deletes every object of a kind, and waits until all are gone.
// The timeout starts again whenever some have gone.
func (r *Runner) purgeObjects(ctx context.Context, step model.PurgeObjects) error {
	subject := model.Plural(step.Kind.Kind)
	defer r.waiting(subject, "")
	fewest, since := -1, time.Now()
	return cluster.Poll(ctx, func() (bool, error) {
		left, finalizers, err := r.purgePass(ctx, step, step.Strip && time.Since(since) > min(grace, r.Timeout/2))
		if fewest < 0 || left < fewest {
			fewest, since = left, time.Now()
		}
		state := model.Number(left) + " left"
		if len(finalizers) > 0 {
			state += ", held by the finalizer " + strings.Join(finalizers, ", ")
		}
		r.waiting(subject, state)
		if err == nil && left > 0 && time.Since(since) > r.Timeout {
			err = fmt.Errorf("%s: %s after %s. The operator is still installed; once it runs, run this again, or pass --allow finalizers", subject, state, r.Timeout)
		}
		return left == 0, err
	})
}

func (r *Runner) purgePass(ctx context.Context, step model.PurgeObjects, strip bool) (left int, finalizers []string, err error) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(r.Client.Concurrency())
	q := cluster.Query{Kind: step.Kind.GroupKind(), Version: step.Kind.Version}
	err = r.Client.EachHead(ctx, q, func(head *metav1.PartialObjectMetadata) error {
		left++
		for _, finalizer := range head.Finalizers {
			if !slices.Contains(finalizers, finalizer) {
				finalizers = append(finalizers, finalizer)
			}
		}
		id := model.NewID(q.Kind, head.Namespace, head.Name)
		group.Go(func() error {
			return r.timed(ctx, func(ctx context.Context) error {
				if head.DeletionTimestamp == nil {
					return r.deleteDependent(ctx, id, head)
				}
				if !strip {
					return nil
				}
				_, err := r.client(id).Write().Patch(ctx, id, q.Version, map[string]any{"metadata": map[string]any{"finalizers": nil}})
				if apierr.Absent(err) {
					return nil
				}
				return about(id, err)
			})
		})
		return nil
	})
	return left, finalizers, cmp.Or(group.Wait(), err)
}

// purgeCRD is the only place where a CRD is deleted.
func (r *Runner) purgeCRD(ctx context.Context, step model.PurgeCRD) error {
	id := model.IDOf(step.CRD)
	c := r.client(id)
	live, err := c.Get(ctx, id, "")
	if err != nil || live == nil {
		return err
	}
	if release.Marked(live) != release.Marked(step.CRD) || release.OtherOwner(live) != release.OtherOwner(step.CRD) {
		return errSpared
	}
	if err := c.Write().Delete(ctx, id, cluster.SameUID(step.CRD), metav1.DeletePropagationBackground); err != nil {
		return err
	}
	return r.awaitGone(ctx, live)
}

// awaitStopped waits until a deleted workload's pods are gone.
func (r *Runner) awaitStopped(ctx context.Context, step model.AwaitStopped) error {
	id := model.IDOf(step.Workload)
	r.waiting(id.String(), "its pods are stopping")
	defer r.waiting(id.String(), "")
	return cluster.Poll(ctx, func() (bool, error) {
		pods, err := r.client(id).Pods(ctx, step.Workload)
		return len(pods) == 0, err
	})
}
