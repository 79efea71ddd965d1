package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/ready"
	"github.com/refit-k8s/refit/internal/doing/cluster"
	"github.com/refit-k8s/refit/internal/doing/gate"
	"github.com/refit-k8s/refit/internal/doing/timeout"
	"github.com/refit-k8s/refit/internal/doing/workloads"
)

func (r *Runner) awaitReady(ctx context.Context, step plan.AwaitReady) error {
	err := together(ctx, step.Workloads, r.bestEffort, func(ctx context.Context, w plan.Workload) error {
		return r.awaitWorkload(ctx, w, step.Strategy)
	})
	if err != nil && step.Hooks != "" && errors.Is(context.Cause(ctx), timeout.Err) {
		return fmt.Errorf("%w\nThe %s hooks run only after this wait. If the pods need them first, pass --wait=false", err, step.Hooks)
	}
	return err
}

var errDeleted = errors.New("it was deleted")

// present takes the outcome of reading an object that must exist.
func present(obj *unstructured.Unstructured, err error) (*unstructured.Unstructured, error) {
	if err == nil && obj == nil {
		return nil, errDeleted
	}
	return obj, err
}

func (r *Runner) awaitWorkload(ctx context.Context, w plan.Workload, strategy ready.Strategy) error {
	defer r.Progress.Waiting(w.ID.String(), "")
	last, err := present(r.startingState(ctx, w.ID))
	if errors.Is(err, errDeleted) && w.Expires {
		return nil
	}
	if err != nil {
		return model.About(w.ID, err)
	}
	state, err := r.watchWithPods(ctx, w.ID.String(), last, w.Unstick, func(now *unstructured.Unstructured, gone bool) ready.State {
		last = now
		return strategy.Check(w.Before, now).UnlessGone(gone, w.Expires)
	})
	switch expired := errors.Is(context.Cause(ctx), timeout.Err); {
	case err != nil && !expired:
		return r.diagnosed(ctx, last, fmt.Errorf("%s is not ready: %w", w.ID, err))
	case err != nil && state.Phase != ready.Usable:
		return r.diagnosed(ctx, last, fmt.Errorf("%s is not ready (%s): %w", w.ID, state.Message, context.Cause(ctx)))
	case err != nil:
		r.Progress.Say(fmt.Sprintf("%s: %s, which its strategy allows", w.ID, state.Message))
	case state.Message != "":
		r.Progress.Say(fmt.Sprintf("%s: %s", w.ID, state.Message))
	}
	return nil
}

// startingState is the object as this run wrote it, so that a watch misses nothing, or else as it is now.
func (r *Runner) startingState(ctx context.Context, id model.ObjectID) (*unstructured.Unstructured, error) {
	if obj := r.known(plan.Apply{Write: model.Write{ID: id}}); obj != nil && model.Is(id, model.Job) {
		return obj, nil
	}
	return r.Retrying(id).Get(ctx, id, "")
}

// podsEvery is how often a wait looks at a workload's pods, of which its status says little.
const podsEvery = time.Second

// watchWithPods is Watch, but fails at once for a pod that can never start. It tells what holds the pods up under subject.
func (r *Runner) watchWithPods(ctx context.Context, subject string, workload *unstructured.Unstructured, unstick bool, judge gate.Judge) (ready.State, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	var latest atomic.Pointer[unstructured.Unstructured]
	var group sync.WaitGroup
	defer r.Progress.Waiting(subject, "") // ends also what the last look at the pods has found
	defer group.Wait()
	defer cancel(nil)
	latest.Store(workload)
	group.Go(func() {
		for pause := podsEvery; cluster.Sleep(ctx, pause) == nil; pause = min(pause*9/8, 5*podsEvery) {
			if err := r.inspectPods(ctx, subject, latest.Load(), unstick); err != nil {
				cancel(err)
			}
		}
	})
	state, err := r.Watch(ctx, subject, workload, func(now *unstructured.Unstructured, gone bool) ready.State {
		latest.Store(now)
		return judge(now, gone)
	})
	if err != nil {
		return state, cmp.Or(context.Cause(ctx), err)
	}
	return state, nil
}

// inspectPods fails for a pod that can never start and, with unstick, deletes those
// that hold up a StatefulSet. Where it cannot read them, the wait goes by the workload alone.
func (r *Runner) inspectPods(ctx context.Context, subject string, workload *unstructured.Unstructured, unstick bool) error {
	pods, err := workloads.Pods(ctx, r.Client, workload)
	if err == nil {
		r.Progress.Because(subject, r.trouble(ctx, workload, pods))
	}
	var stuck []*unstructured.Unstructured
	for _, pod := range pods {
		if reason := ready.Hopeless(&pod); reason != "" && ready.Current(workload, &pod, r.replicaSetOf(ctx, &pod)) {
			return fmt.Errorf("pod %s can never start: %s", pod.Name, reason)
		}
		if unstick && ready.Stuck(workload, &pod) {
			obj := &unstructured.Unstructured{}
			obj.SetGroupVersionKind(model.Pod.WithVersion("v1"))
			obj.SetNamespace(pod.Namespace)
			obj.SetName(pod.Name)
			obj.SetUID(pod.UID)
			stuck = append(stuck, obj)
		}
	}
	return apierr.Unless(r.deleteMade(ctx, stuck), apierr.Denied) // the timeout then says which pod is stuck
}

// trouble says what holds up the first pod of the present template that has any.
func (r *Runner) trouble(ctx context.Context, workload *unstructured.Unstructured, pods []corev1.Pod) string {
	sets := map[string]*unstructured.Unstructured{}
	for _, pod := range pods {
		trouble := ready.Trouble(&pod)
		if trouble == "" {
			continue
		}
		if _, read := sets[pod.GenerateName]; !read {
			sets[pod.GenerateName] = r.replicaSetOf(ctx, &pod)
		}
		if ready.Current(workload, &pod, sets[pod.GenerateName]) {
			return trouble
		}
	}
	return ""
}

// replicaSetOf returns a pod's, or nil if it has none or that cannot be read.
func (r *Runner) replicaSetOf(ctx context.Context, pod *corev1.Pod) *unstructured.Unstructured {
	owner := metav1.GetControllerOf(pod)
	if owner == nil || owner.Kind != model.ReplicaSet.Kind {
		return nil
	}
	set, _ := r.Client.Get(ctx, model.NewID(model.ReplicaSet, pod.Namespace, owner.Name), "")
	return set
}

// diagnosed adds to err what the workload's pods, events and logs say.
func (r *Runner) diagnosed(ctx context.Context, workload *unstructured.Unstructured, err error) error {
	if err == nil || ctx.Err() != nil && !errors.Is(context.Cause(ctx), timeout.Err) {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	if lines := workloads.Diagnose(ctx, r.Client, workload); len(lines) > 0 {
		return fmt.Errorf("%w\n  %s", err, strings.Join(lines, "\n  "))
	}
	return err
}
