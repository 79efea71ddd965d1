package observe

import (
	"context"
	"errors"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/doing/cluster"
)

func (o Observer) dryRun(ctx context.Context, run *facts.DryRun) (err error) {
	out := &run.Value
	write := run.Write
	ctx = cluster.Warnings(ctx, &out.Warnings)
	out.Result, err = o.try(ctx, run, write)
	if !model.Is(write.ID, model.CRD) {
		return err
	}
	if causes := apierr.Causes(err); len(causes) > 0 {
		write.Object, out.Rules = crd.UnknownFunctions(write.Object, causes)
		if len(out.Rules) > 0 {
			out.Refusal = err
			out.Result, err = o.try(ctx, run, write)
		}
	} else if err == nil && out.Result != nil {
		out.Dropped = crd.Dropped(write.Object, out.Result)
	}
	if write.Live == nil {
		out.Result = nil // it is large, and there is nothing to compare it with
	}
	return err
}

// warnsOfFieldsSince is the first Kubernetes that warns of unknown fields. Before it, only server-side apply names them.
const warnsOfFieldsSince = 25

func (o Observer) try(ctx context.Context, run *facts.DryRun, step model.Write) (result *unstructured.Unstructured, err error) {
	dry := o.Client.DryRun()
	out := &run.Value
	if step.ID.Name != "" {
		// Even where its answer is of no further use, only this request finds
		// what server-side apply cannot express.
		result, err = dry.Apply(ctx, step.Object)
		if apierr.Untyped(err) {
			out.Untyped = err
		} else if err == nil && step.Live != nil && !fields.InOrder(step.Object.Object, result.Object) {
			out.Untyped = errors.New("server-side apply does not keep the source's order")
		}
	}
	if step.ID.Name == "" && o.Client.Catalog.Minor() < warnsOfFieldsSince {
		named := manifest.CopyMetadata(step.Object)
		named.SetName(named.GetGenerateName() + "0")
		if _, err := dry.Apply(ctx, named); apierr.Untyped(err) {
			out.Untyped = err
		}
	}
	switch {
	case run.Elsewhere:
		return nil, o.validateElsewhere(ctx, step.Object)
	case run.Anew && (step.Live != nil || step.ID.Name == ""):
		return nil, o.create(ctx, step)
	case step.Live == nil && out.Untyped != nil:
		return dry.Create(ctx, step.Object)
	case step.Live == nil:
		return result, err
	}
	takeover := fields.TakeOver(step)
	if out.Untyped != nil || takeover.Needed && dropsFields(step, takeover) && step.Live.GetAPIVersion() == step.Object.GetAPIVersion() {
		result, err = dry.Change(ctx, step.Live, takeover.Overlay(step))
	}
	if len(apierr.Causes(err)) > 0 && !model.Is(step.ID, model.CRD) {
		out.CreateErr = o.create(ctx, step)
	}
	return result, err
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
	if step.Live != nil && apierr.Taken(err, step.ID.Name) {
		return nil
	}
	return err
}

// validateElsewhere has an object validated in a namespace that always exists.
// What admission says there does not hold for the real one.
func (o Observer) validateElsewhere(ctx context.Context, obj *unstructured.Unstructured) error {
	obj = manifest.CopyMetadata(obj)
	obj.SetNamespace(metav1.NamespaceDefault)
	if _, err := o.Client.DryRun().Create(ctx, obj); len(apierr.Causes(err)) > 0 || apierr.Undecodable(err) {
		return err
	}
	return nil
}
