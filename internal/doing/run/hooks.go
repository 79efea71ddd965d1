package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	helm "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/ready"
)

// hooks carries out a plan.RunHooks.
type hooks struct{ *Runner }

// ranHook is a hook and the object that it made.
type ranHook struct {
	plan.Hook
	object *unstructured.Unstructured
}

// run runs one event's hooks in turn. As in Helm, those that succeeded are
// deleted only at the end, since later ones may need them.
func (r hooks) run(ctx context.Context, step plan.RunHooks) error {
	var succeeded []ranHook
	var failure error
	for _, hook := range step.Hooks {
		ran := ranHook{Hook: hook}
		execution := helm.HookExecution{StartedAt: time.Now(), Phase: helm.HookPhaseSucceeded}
		failure = r.timed(ctx, func(ctx context.Context) (err error) {
			if ran.object, err = r.apply(ctx, hook.Apply); err != nil {
				return model.About(hook.ID, err)
			}
			return r.awaitHook(ctx, ran.object)
		})
		if execution.CompletedAt = time.Now(); failure != nil {
			execution.Phase = helm.HookPhaseFailed
		}
		if r.Journal.executions.Store(hook.Spec, execution); failure != nil {
			failure = errors.Join(fmt.Errorf("%s hook %w", step.Event, failure), r.deleteHook(ctx, ran, helm.HookFailed))
			break
		}
		r.showLogs(ctx, ran)
		succeeded = append(succeeded, ran)
	}
	for _, ran := range slices.Backward(succeeded) {
		failure = errors.Join(failure, r.deleteHook(ctx, ran, helm.HookSucceeded))
	}
	return failure
}

// awaitHook waits for a Job or a Pod to end. Any other hook is done once written.
func (r hooks) awaitHook(ctx context.Context, obj *unstructured.Unstructured) error {
	id := model.IDOf(obj)
	if !model.Is(id, model.Job, model.Pod) {
		return nil
	}
	r.Progress.Waiting("hook "+id.String(), "running")
	defer r.Progress.Waiting("hook "+id.String(), "")
	err := waiter(r).follow(ctx, "hook "+id.String(), obj, false, func(now *unstructured.Unstructured, gone bool) (bool, error) {
		state := ready.Hook(now, gone)
		if state.Phase == ready.Failed {
			return false, errors.New(state.Message)
		}
		return state.Phase == ready.Ready, nil
	})
	if err != nil {
		return waiter(r).diagnosed(ctx, obj, model.About(id, err))
	}
	return nil
}

// showLogs honours helm.sh/hook-output-log-policy. A failed hook's log is shown in any case.
func (r hooks) showLogs(ctx context.Context, hook ranHook) {
	if !slices.Contains(hook.Spec.OutputLogPolicies, helm.HookOutputOnSucceeded) || !model.Is(hook.ID, model.Job, model.Pod) {
		return
	}
	pods, err := r.Client.Pods(ctx, hook.object)
	if err != nil {
		r.Progress.Say(fmt.Sprintf("%s: its log could not be read: %v", hook.ID, err))
	}
	for _, pod := range pods {
		for _, container := range pod.Spec.Containers {
			for _, line := range r.Client.LastLines(ctx, &pod, container.Name) {
				r.Progress.Say(pod.Name + " " + line)
			}
		}
	}
}

func (r hooks) deleteHook(ctx context.Context, hook ranHook, policy helm.HookDeletePolicy) error {
	if hook.object == nil || !slices.Contains(hook.Spec.DeletePolicies, policy) || model.HoldsData(hook.ID) || ctx.Err() != nil {
		return nil
	}
	id := model.IDOf(hook.object)
	defer r.written.Store(id, (*unstructured.Unstructured)(nil))
	return model.About(id, r.timed(ctx, func(ctx context.Context) error {
		_, err := r.clear(ctx, plan.Apply{Write: model.Write{ID: id, Object: hook.Object, Live: hook.object}})
		return err
	}))
}
