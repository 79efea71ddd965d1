package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	helm "helm.sh/helm/v4/pkg/release/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apiserver/pkg/storage/names"

	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/ready"
	"github.com/refit-k8s/refit/internal/doing/workloads"
)

// ranHook is a hook and the object that it made.
type ranHook struct {
	plan.Hook
	object *unstructured.Unstructured
}

// runHooks runs one event's hooks in turn. As in Helm, those that succeeded are
// deleted only at the end, since later ones may need them.
func (r *Runner) runHooks(ctx context.Context, step plan.RunHooks) error {
	var succeeded []ranHook
	var failure error
	for _, hook := range step.Hooks {
		ran := ranHook{Hook: hook}
		execution := helm.HookExecution{StartedAt: time.Now(), Phase: helm.HookPhaseSucceeded}
		failure = r.timed(ctx, func(ctx context.Context) (err error) {
			ran.object, err = r.apply(ctx, hook.Apply)
			if err != nil || !model.Is(hook.ID, model.Job, model.Pod) { // any other hook is done once written
				return model.About(hook.ID, err)
			}
			id := model.IDOf(ran.object)
			_, err = r.watchWithPods(ctx, "hook "+id.String(), ran.object, false, ready.Hook)
			return r.diagnosed(ctx, ran.object, model.About(id, err))
		})
		execution.CompletedAt = time.Now()
		if failure != nil {
			execution.Phase = helm.HookPhaseFailed
		}
		r.Journal.executions.Store(hook.Spec, execution)
		if failure != nil {
			failure = errors.Join(fmt.Errorf("%w %w", plan.HookError(step.Event), failure), r.deleteHook(ctx, ran, helm.HookFailed))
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

// createNamed creates a hook that has only a generateName. If the server chose the
// name, a create that is repeated after a lost reply would run the hook twice.
func (r *Runner) createNamed(ctx context.Context, hook *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	named := manifest.CopyMetadata(hook)
	named.SetName(names.SimpleNameGenerator.GenerateName(hook.GetGenerateName()))
	id := model.IDOf(named)
	read := func() (*unstructured.Unstructured, error) {
		return r.Retrying(id).Get(ctx, id, hook.GroupVersionKind().Version)
	}
	if earlier, _ := read(); earlier != nil { // without an answer, the name is all but certainly free
		return r.createNamed(ctx, hook)
	}
	created, err := r.writer().Create(ctx, named)
	if apierrors.IsAlreadyExists(err) {
		return present(read())
	}
	return created, err
}

// showLogs honours helm.sh/hook-output-log-policy. A failed hook's log is shown in any case.
func (r *Runner) showLogs(ctx context.Context, hook ranHook) {
	if !slices.Contains(hook.Spec.OutputLogPolicies, helm.HookOutputOnSucceeded) || !model.Is(hook.ID, model.Job, model.Pod) {
		return
	}
	pods, err := workloads.Pods(ctx, r.Client, hook.object)
	if err != nil {
		r.Progress.Say(fmt.Sprintf("%s: its log could not be read: %v", hook.ID, err))
	}
	for _, pod := range pods {
		for _, container := range pod.Spec.Containers {
			for _, line := range workloads.LastLines(ctx, r.Client, &pod, container.Name) {
				r.Progress.Say(pod.Name + " " + line)
			}
		}
	}
}

func (r *Runner) deleteHook(ctx context.Context, hook ranHook, policy helm.HookDeletePolicy) error {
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
