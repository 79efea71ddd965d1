package observe

import (
	"context"
	"reflect"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/planner"
	"github.com/refit-k8s/refit/internal/doing/cluster"
)

func (o Observer) dryRun(ctx context.Context, run *planner.DryRun) {
	ctx = cluster.Warnings(ctx, &run.Warnings)
	step := run.Step
	o.try(ctx, run, step)
	if !model.Is(step.ID, model.CRD) {
		return
	}
	if causes := apierr.Causes(run.Err); len(causes) > 0 {
		if step.Object, run.Rules = crd.UnknownFunctions(step.Object, causes); len(run.Rules) > 0 {
			run.Refusal = run.Err
			o.try(ctx, run, step)
		}
	} else if run.Err == nil && run.Result != nil {
		run.Dropped = crd.Dropped(step.Object, run.Result)
	}
	if step.Live == nil {
		run.Result = nil // it is large, and there is nothing to compare it with
	}
}

func (o Observer) try(ctx context.Context, run *planner.DryRun, step model.Write) {
	dry := o.Client.DryRun()
	if step.ID.Name != "" {
		// Even where its answer is of no further use, only this request finds
		// what server-side apply cannot express.
		if run.Result, run.Err = dry.Apply(ctx, step.Object); apierr.Untyped(run.Err) {
			run.Untyped = run.Err
		}
	}
	switch {
	case run.Elsewhere:
		run.Result, run.Err = nil, o.validateElsewhere(ctx, step.Object)
	case run.Anew && (step.Live != nil || step.ID.Name == ""):
		run.Result, run.Err = nil, o.create(ctx, step)
	case step.Live == nil:
		if run.Untyped != nil {
			run.Result, run.Err = dry.Create(ctx, step.Object)
		}
	default:
		takeover := fields.TakeOver(step)
		if run.Untyped != nil || takeover.Needed && dropsFields(step, takeover) && step.Live.GetAPIVersion() == step.Object.GetAPIVersion() {
			run.Result, run.Err = dry.Change(ctx, step.Live, takeover.Overlay(step))
		}
		if len(apierr.Causes(run.Err)) > 0 && !model.Is(step.ID, model.CRD) {
			run.CreateErr = o.create(ctx, step)
		}
	}
}

// dropsFields reports whether the takeover may change what the apply does.
func dropsFields(step model.Write, takeover fields.Takeover) bool {
	if takeover.Claims || step.Adopt || step.Previous == nil {
		return true
	}
	return !fields.Within(step.Previous.Object, step.Object.Object) || !reflect.DeepEqual(step.Previous.Object["spec"], step.Object.Object["spec"])
}

// create asks whether the object could be created once its namesake is gone.
// The server validates and admits before it notices that the name is taken.
func (o Observer) create(ctx context.Context, step model.Write) error {
	_, err := o.Client.DryRun().Create(ctx, step.Object)
	if step.Live == nil {
		return err
	}
	heldByNamesake := func(cause metav1.StatusCause) bool { return strings.Contains(cause.Message, "already allocated") }
	causes := apierr.Causes(err)
	if apierrors.IsAlreadyExists(err) || apierr.Mentions(err, "exceeded quota", step.ID.Name+" is already marked as default") ||
		len(causes) > 0 && len(slices.DeleteFunc(causes, heldByNamesake)) == 0 {
		return nil
	}
	return err
}

// validateElsewhere has an object validated in a namespace that always exists.
// What admission says there does not hold for the real one.
func (o Observer) validateElsewhere(ctx context.Context, obj *unstructured.Unstructured) error {
	obj = manifest.CopyMetadata(obj)
	obj.SetNamespace(metav1.NamespaceDefault)
	if _, err := o.Client.DryRun().Create(ctx, obj); len(apierr.Causes(err)) > 0 || apierrors.IsBadRequest(err) && apierr.Mentions(err, "cannot be handled as") {
		return err
	}
	return nil
}
