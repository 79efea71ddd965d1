package gate

import (
	"cmp"
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// neverCurrent is a resourceVersion that no object has. An apply that
// names it creates the object, and conflicts if one has appeared.
const neverCurrent = "1"

// Write makes an object what a step says, against the state that the step has of it.
func (w Writer) Write(ctx context.Context, step model.Write) (*unstructured.Unstructured, error) {
	switch {
	case step.Live == nil:
		return w.create(ctx, step)
	case step.Merge:
		return w.Change(ctx, step.Live, fields.TakeOver(step).Overlay(step))
	}
	// Once refit has taken fields over, nothing tells who wrote them.
	if err := w.backUpLosses(ctx, step.Live, w.outcome(ctx, step)); err != nil {
		return nil, err
	}
	return w.apply(ctx, step)
}

func (w Writer) create(ctx context.Context, step model.Write) (_ *unstructured.Unstructured, err error) {
	if successor := w.g.Known.Successor(step.Predecessor, step.Object); successor != step.Object {
		step.Live, err = w.g.As(fields.Carrier).Create(ctx, successor)
		if err != nil {
			return nil, err
		}
		return w.apply(ctx, step)
	}
	if step.Merge {
		return w.Create(ctx, step.Object)
	}
	obj := manifest.CopyMetadata(step.Object)
	obj.SetResourceVersion(neverCurrent)
	result, err := write{Writer: w, next: obj, applied: true}.admit(ctx)
	if apierr.VersionOnCreate(err) { // which shows that the object is still absent
		return write{Writer: w, next: step.Object, applied: true}.admit(ctx)
	}
	return result, err
}

func (w Writer) apply(ctx context.Context, step model.Write) (_ *unstructured.Unstructured, err error) {
	if takeover := fields.TakeOver(step); takeover.Needed {
		step.Live, err = w.SetManagers(ctx, step.Live, takeover.Entries)
		if err != nil {
			return nil, err
		}
	}
	obj := manifest.CopyMetadata(step.Object)
	obj.SetResourceVersion(step.Live.GetResourceVersion())
	result, err := write{Writer: w, live: step.Live, next: obj, applied: true}.admit(ctx)
	if err == nil && len(step.Live.GetManagedFields()) == 0 && len(result.GetManagedFields()) > 0 {
		// Only now has the server said which fields were there before.
		step.Live = result
		return w.apply(ctx, step)
	}
	return result, err
}

// outcome returns what an apply leaves. Where that seems to lose something it asks the server, whose defaults come back.
func (w Writer) outcome(ctx context.Context, step model.Write) *unstructured.Unstructured {
	if fields.Alone(step.Live) && !model.Is(step.ID, model.Secret, model.ConfigMap) {
		return step.Live // nobody else's value is there to lose
	}
	next := fields.TakeOver(step).Overlay(step)
	if w.g.Backups.HasExactly(step.Live) || !w.g.Known.Writing(step.Live, next) {
		return next
	}
	tried, _ := w.g.Retrying(step.ID).DryRun().Change(ctx, step.Live, next) // without an answer, the object is saved
	return cmp.Or(tried, next)
}

// backUpLosses saves live if next lacks a value that only live has. A release's write to a Secret needs an --allow for that.
func (w Writer) backUpLosses(ctx context.Context, live, next *unstructured.Unstructured) error {
	if err := w.g.checkOwner(live); err != nil { // what is another's is not even saved
		return err
	}
	if w.manager == fields.Manager {
		if err := w.g.CheckConflict(live, next); err != nil {
			return err
		}
	}
	if w.g.Backups.HasExactly(live) || !w.g.Known.Writing(live, next) {
		return nil
	}
	_, err := w.g.archive(ctx, w.g.lister(), "", func(a *archive) error { return a.file.Add(live) })
	return err
}

// CheckConflict refuses to lose the values of a Secret that somebody else wrote, unless the user allows it.
func (g *Gate) CheckConflict(live, next *unstructured.Unstructured) error {
	conflict := g.Known.Conflict(live, next)
	if conflict == nil || g.Allow.Has(check.FieldConflict, model.IDOf(live)) {
		return nil
	}
	return fmt.Errorf("since the plan was made, %s; plan again", conflict)
}
