package run

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/ready"
	"github.com/refit-k8s/refit/internal/doing/cluster"
	"github.com/refit-k8s/refit/internal/doing/gate"
	"github.com/refit-k8s/refit/internal/doing/workloads"
)

const (
	// bridgeLabel lets a Service keep selecting pods whose other labels are changing.
	bridgeLabel = "refit-k8s.github.io/bridge"
	// propagation lets the endpoint controllers see one change before the next.
	propagation = time.Second
)

// replace deletes a workload without its pods, labels what it leaves so that
// the new workload adopts it, and creates the new workload.
func (r *Runner) replace(ctx context.Context, step plan.ReplaceWorkload) error {
	if _, err := r.clear(ctx, step.Apply); err != nil {
		return err
	}
	orphans, err := workloads.Orphans(ctx, r.Retrying(step.ID), step.ID)
	if err != nil {
		return err
	}
	if err := r.handOver(ctx, step, orphans); err != nil {
		return err
	}
	if step.Drain {
		if err := r.drain(ctx, step.Object, orphans); err != nil {
			return err
		}
	}
	next := step.Apply
	next.Replace = false
	next.Live = nil
	if _, set, _ := unstructured.NestedFieldNoCopy(step.Object.Object, "spec", "replicas"); !set && !model.Is(step.ID, model.DaemonSet) {
		next.Live, err = r.createScaled(ctx, step.Object, replicasOf(step.Live, orphans))
		if err != nil {
			return err
		}
	}
	_, err = r.apply(ctx, next)
	return err
}

// createScaled creates a workload whose source leaves the replica count to
// others, at the size that its predecessor had.
func (r *Runner) createScaled(ctx context.Context, workload *unstructured.Unstructured, replicas int64) (*unstructured.Unstructured, error) {
	if replicas == 1 {
		return nil, nil // the default
	}
	workload = workload.DeepCopy()
	if err := unstructured.SetNestedField(workload.Object, replicas, "spec", "replicas"); err != nil {
		return nil, err
	}
	created, err := r.As(fields.Replacer).Create(ctx, workload)
	if apierrors.IsAlreadyExists(err) {
		return nil, nil // the apply that follows finds out whose it is
	}
	return created, err
}

// replicasOf returns the predecessor's size. If a stopped run has already
// deleted it, what it left tells.
func replicasOf(predecessor *unstructured.Unstructured, orphans []*unstructured.Unstructured) int64 {
	if predecessor != nil {
		return model.Replicas(predecessor)
	}
	var pods, desired, newest, drained int64
	for _, orphan := range orphans {
		if running, _, _ := unstructured.NestedInt64(orphan.Object, "spec", "replicas"); running > 0 {
			desired = max(desired, cmp.Or(noted(orphan, "desired-replicas"), running))
		} else if orphan.GetKind() == model.Pod.Kind {
			pods++
		} else if revision := noted(orphan, "revision"); revision > newest {
			newest = revision
			drained = noted(orphan, "desired-replicas")
		}
	}
	return cmp.Or(pods, desired, drained)
}

// noted reads a number that the Deployment controller keeps on a ReplicaSet.
func noted(set *unstructured.Unstructured, name string) int64 {
	n, _ := strconv.ParseInt(set.GetAnnotations()["deployment.kubernetes.io/"+name], 10, 64)
	return n
}

// handOver relabels the orphans for their new owner, and switches the Services
// that must follow them.
func (r *Runner) handOver(ctx context.Context, step plan.ReplaceWorkload, orphans []*unstructured.Unstructured) error {
	keys := selectorKeys(step.Object)
	wanted := model.PodLabels(step.Object)
	for _, service := range step.Services {
		keys = slices.AppendSeq(keys, maps.Keys(model.ServiceSelector(service.Object)))
	}
	relabel := func(orphan *unstructured.Unstructured, set map[string]string) {
		excluded := step.Beside && !carries(orphan, wanted)
		for _, key := range keys {
			if value, found := wanted[key]; found && !excluded {
				set[key] = value
			} else {
				delete(set, key)
			}
		}
		// With this label a DaemonSet takes an old pod for an updated one.
		delete(set, "pod-template-generation")
	}
	if len(step.Services) == 0 {
		return r.label(ctx, orphans, relabel)
	}
	bridge := fmt.Sprintf("%x", sha256.Sum256([]byte(step.ID.String())))[:16]
	phases := []func() error{
		func() error { return r.label(ctx, orphans, relabel) },
		func() error { return r.switchServices(ctx, step.Services, nil) },
	}
	if slices.ContainsFunc(step.Services, func(s plan.Apply) bool { return losesPods(r.known(s), keys, wanted) }) {
		phases = slices.Insert(phases, 0,
			func() error {
				return r.label(ctx, orphans, func(_ *unstructured.Unstructured, set map[string]string) { set[bridgeLabel] = bridge })
			},
			func() error { return r.switchServices(ctx, step.Services, map[string]string{bridgeLabel: bridge}) },
		)
	}
	for _, phase := range phases {
		if err := errors.Join(phase(), cluster.Sleep(ctx, propagation)); err != nil {
			return err
		}
	}
	return r.label(ctx, orphans, func(_ *unstructured.Unstructured, set map[string]string) { delete(set, bridgeLabel) })
}

// carries reports whether a ReplicaSet's pods have all the wanted labels.
func carries(set *unstructured.Unstructured, wanted map[string]string) bool {
	return labels.SelectorFromSet(wanted).Matches(labels.Set(model.PodLabels(set)))
}

// losesPods reports whether giving pods the wanted values for keys takes them out of a Service.
func losesPods(service *unstructured.Unstructured, keys []string, wanted map[string]string) bool {
	for key, value := range model.ServiceSelector(service) {
		if slices.Contains(keys, key) && wanted[key] != value {
			return true
		}
	}
	return false
}

func selectorKeys(workload *unstructured.Unstructured) []string {
	matched, _, _ := unstructured.NestedStringMap(workload.Object, "spec", "selector", "matchLabels")
	keys := slices.Collect(maps.Keys(matched))
	for _, expression := range model.Maps(workload.Object, "spec", "selector", "matchExpressions") {
		keys = append(keys, model.Text(expression, "key"))
	}
	return keys
}

func (r *Runner) label(ctx context.Context, objects []*unstructured.Unstructured, change func(*unstructured.Unstructured, map[string]string)) error {
	return gate.Each(objects, func(obj *unstructured.Unstructured) error {
		return r.edit(ctx, model.IDOf(obj), func(obj *unstructured.Unstructured) {
			set := obj.GetLabels() // an orphan is found by one, so there are some
			change(obj, set)
			obj.SetLabels(set)
		})
	})
}

// switchServices applies the Services, with another selector if one is given.
func (r *Runner) switchServices(ctx context.Context, services []plan.Apply, selector map[string]string) error {
	for _, service := range services {
		if selector != nil {
			service.Object = service.Object.DeepCopy()
			if err := unstructured.SetNestedStringMap(service.Object.Object, selector, "spec", "selector"); err != nil {
				return err
			}
		}
		if _, err := r.apply(ctx, service); err != nil {
			return model.About(service.ID, err)
		}
	}
	return nil
}

// deleteOrphans deletes what the new workload, now ready, has not adopted.
func (r *Runner) deleteOrphans(ctx context.Context, step plan.DeleteOrphans) error {
	id := step.Workload
	orphans, err := workloads.Orphans(ctx, r.Retrying(id), id)
	if err != nil {
		return err
	}
	return r.deleteMade(ctx, orphans)
}

// drain ends the pods that lack the new workload's labels. The Deployment
// controller looks for terminating pods by its own selector, so even under
// Recreate it would start new ones while these still run.
func (r *Runner) drain(ctx context.Context, workload *unstructured.Unstructured, sets []*unstructured.Unstructured) error {
	sets = slices.DeleteFunc(slices.Clone(sets), func(set *unstructured.Unstructured) bool { return carries(set, model.PodLabels(workload)) })
	for _, set := range sets {
		err := r.edit(ctx, model.IDOf(set), func(set *unstructured.Unstructured) {
			_ = unstructured.SetNestedField(set.Object, int64(0), "spec", "replicas") // its spec is a map
		})
		if err != nil {
			return model.About(model.IDOf(set), err)
		}
	}
	for _, set := range sets {
		id := model.IDOf(set)
		err := r.Await(ctx, id.String(), func() (ready.State, error) {
			set, err := r.Retrying(id).Get(ctx, id, "")
			if err != nil || set == nil {
				return ready.State{Phase: ready.Ready}, err
			}
			pods, err := workloads.Pods(ctx, r.Retrying(id), set)
			return ready.Drained(set, pods), err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
