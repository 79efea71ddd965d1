package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Writer makes mutating requests, for real or as dry runs.
type Writer struct {
	c       *Client
	manager string
	dryRun  []string
	// validation is the fieldValidation of creates and patches.
	validation string
}

// Write returns a writer whose requests take effect. It is for the gate alone.
func (c *Client) Write() Writer { return Writer{c: c, manager: fields.Manager} }

// DryRun returns a writer whose requests the server checks and discards.
func (c *Client) DryRun() Writer {
	return Writer{c: c, manager: fields.Manager, dryRun: []string{metav1.DryRunAll}}
}

// As returns a writer with another field manager.
func (w Writer) As(manager string) Writer {
	w.manager = manager
	return w
}

// Strict returns a writer whose creates and patches are refused if they have an unknown field, from Kubernetes 1.25.
func (w Writer) Strict() Writer {
	w.validation = metav1.FieldValidationStrict
	return w
}

type request func(context.Context, dynamic.ResourceInterface) (*unstructured.Unstructured, error)

func (w Writer) send(ctx context.Context, id model.ObjectID, version string, send request) (*unstructured.Unstructured, error) {
	return attempt(ctx, w, id, version, func(ctx context.Context, r schema.GroupVersionResource) (*unstructured.Unstructured, error) {
		return send(ctx, w.c.dynamic.Resource(r).Namespace(id.Namespace))
	})
}

func attempt[T any](ctx context.Context, w Writer, id model.ObjectID, version string, send func(context.Context, schema.GroupVersionResource) (*T, error)) (*T, error) {
	resource, err := w.c.resource(id.GroupKind(), version)
	if err != nil {
		return nil, err
	}
	inFlight := ctx
	if w.dryRun == nil {
		// An abandoned write could land after the undo has looked.
		inFlight = context.WithoutCancel(ctx)
	}
	if w.dryRun == nil && !model.Custom(id) {
		defer w.c.InvalidateCRDs() // it may be a CRD, or start what changes one
	}
	return callCaughtUp(ctx, w.c, resource, func() (*T, error) { return send(inFlight, resource) })
}

// Apply applies obj on the server, winning any conflict.
func (w Writer) Apply(ctx context.Context, obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	data, err := marshalAsYAML(obj.Object)
	if err != nil {
		return nil, err
	}
	// An apply refuses unknown fields in any case. All that validation adds is a
	// second parse in search of repeated keys, which a map cannot have.
	opts := metav1.PatchOptions{FieldManager: w.manager, Force: new(true), DryRun: w.dryRun, FieldValidation: metav1.FieldValidationIgnore}
	return w.send(ctx, model.IDOf(obj), obj.GroupVersionKind().Version, func(ctx context.Context, r dynamic.ResourceInterface) (*unstructured.Unstructured, error) {
		return r.Patch(ctx, obj.GetName(), types.ApplyYAMLPatchType, data, opts)
	})
}

// Create creates obj.
func (w Writer) Create(ctx context.Context, obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	opts := metav1.CreateOptions{FieldManager: w.manager, DryRun: w.dryRun, FieldValidation: w.validation}
	return w.send(ctx, model.IDOf(obj), obj.GroupVersionKind().Version, func(ctx context.Context, r dynamic.ResourceInterface) (*unstructured.Unstructured, error) {
		return r.Create(ctx, obj, opts)
	})
}

// Patch sends a JSON merge patch. A resourceVersion in it is a precondition.
func (w Writer) Patch(ctx context.Context, id model.ObjectID, version string, patch any, subresource ...string) (*unstructured.Unstructured, error) {
	data, err := json.Marshal(patch)
	if err != nil {
		return nil, err
	}
	return w.patch(ctx, id, version, types.MergePatchType, data, subresource...)
}

func (w Writer) patch(ctx context.Context, id model.ObjectID, version string, kind types.PatchType, data []byte, subresource ...string) (*unstructured.Unstructured, error) {
	opts := metav1.PatchOptions{FieldManager: w.manager, DryRun: w.dryRun, FieldValidation: w.validation}
	return w.send(ctx, id, version, func(ctx context.Context, r dynamic.ResourceInterface) (*unstructured.Unstructured, error) {
		return r.Patch(ctx, id.Name, kind, data, opts, subresource...)
	})
}

// PatchSeen is Patch for an object that has been read. It conflicts where an API server that lags would prune the object.
func (w Writer) PatchSeen(ctx context.Context, live *unstructured.Unstructured, patch any, subresource ...string) (*unstructured.Unstructured, error) {
	id := model.IDOf(live)
	version := live.GroupVersionKind().Version
	if w.dryRun != nil || !w.c.MayLag(ctx, id) {
		return w.Patch(ctx, id, version, patch, subresource...)
	}
	data, err := guardedPatch(live, patch)
	if err != nil {
		return nil, err
	}
	result, err := w.patch(ctx, id, version, types.JSONPatchType, data, subresource...)
	return result, asConflict(err)
}

// Touch is Patch for metadata, and answers with the object as the server prints it.
func (w Writer) Touch(ctx context.Context, id model.ObjectID, version string, patch metav1.ObjectMeta) (*Row, error) {
	data, _ := json.Marshal(metav1.PartialObjectMetadata{ObjectMeta: patch}) // plain data
	return w.touch(ctx, id, version, types.MergePatchType, data)
}

// TouchSeen is Touch on the terms of PatchSeen.
func (w Writer) TouchSeen(ctx context.Context, live *unstructured.Unstructured, patch metav1.ObjectMeta) (*Row, error) {
	data, err := guardedPatch(live, metav1.PartialObjectMetadata{ObjectMeta: patch})
	if err != nil {
		return nil, err
	}
	row, err := w.touch(ctx, model.IDOf(live), live.GroupVersionKind().Version, types.JSONPatchType, data)
	return row, asConflict(err)
}

func (w Writer) touch(ctx context.Context, id model.ObjectID, version string, kind types.PatchType, data []byte) (*Row, error) {
	opts := metav1.PatchOptions{FieldManager: w.manager, DryRun: w.dryRun}
	return attempt(ctx, w, id, version, func(ctx context.Context, r schema.GroupVersionResource) (*Row, error) {
		request := address(w.c.rest.Patch(kind), r, id.Namespace).Name(id.Name).Body(data).
			SpecificallyVersionedParams(&opts, metav1.ParameterCodec, metav1.SchemeGroupVersion)
		return oneRow(ctx, request, metav1.IncludeMetadata)
	})
}

// Change patches live into next. A real write fails if live has changed since it was read.
func (w Writer) Change(ctx context.Context, live, next *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	after := fields.Content(next)
	if w.dryRun == nil {
		after["metadata"].(map[string]any)["resourceVersion"] = live.GetResourceVersion()
	}
	from, _ := json.Marshal(fields.Content(live)) // it came from JSON
	to, err := json.Marshal(after)
	if err != nil {
		return nil, err
	}
	patch, err := jsonpatch.CreateMergePatch(from, to)
	if err != nil {
		return nil, err
	}
	return w.PatchSeen(ctx, live, json.RawMessage(patch))
}

// SetManagers replaces live's managedFields, unless live has changed since it was read.
func (w Writer) SetManagers(ctx context.Context, live *unstructured.Unstructured, entries []metav1.ManagedFieldsEntry) (*unstructured.Unstructured, error) {
	meta := metav1.ObjectMeta{ResourceVersion: live.GetResourceVersion(), ManagedFields: entries}
	return w.PatchSeen(ctx, live, metav1.PartialObjectMetadata{ObjectMeta: meta})
}

// Delete deletes an object on the given preconditions. One that is already gone counts as deleted.
func (w Writer) Delete(ctx context.Context, id model.ObjectID, version string, on metav1.Preconditions, policy metav1.DeletionPropagation) error {
	opts := metav1.DeleteOptions{Preconditions: &on, PropagationPolicy: &policy, DryRun: w.dryRun}
	_, err := w.send(ctx, id, version, func(ctx context.Context, r dynamic.ResourceInterface) (*unstructured.Unstructured, error) {
		return nil, r.Delete(ctx, id.Name, opts)
	})
	return apierr.Unless(err, apierr.Absent)
}

type warningsKey struct{}

// Warnings returns a context that collects the server's warnings in to. The
// context must not be shared between goroutines.
func Warnings(ctx context.Context, to *[]string) context.Context {
	return context.WithValue(ctx, warningsKey{}, to)
}

type warningRouter struct{}

func (warningRouter) HandleWarningHeaderWithContext(ctx context.Context, _ int, _, text string) {
	if to, ok := ctx.Value(warningsKey{}).(*[]string); ok {
		*to = append(*to, text)
	}
}

// RetryOnConflict is the one read-modify-write loop. write gets live and then, whenever
// it finds that out of date, the object as it is now, which is nil if it is absent.
func (c *Client) RetryOnConflict(ctx context.Context, id model.ObjectID, version string, live *unstructured.Unstructured, write func(live *unstructured.Unstructured) error) error {
	attempt := func(live *unstructured.Unstructured) (done bool, err error) {
		err = write(live)
		if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || live != nil && apierr.Absent(err) {
			return false, nil
		}
		return true, err
	}
	if done, err := attempt(live); done {
		return err
	}
	return Poll(ctx, func() (bool, error) {
		live, err := c.Get(ctx, id, version)
		if err != nil {
			return false, err
		}
		return attempt(live)
	})
}

// misread are the characters that JSON leaves as they are, and that YAML refuses
// or takes for a line break or a byte order mark.
var misread = regexp.MustCompile(`[\x{7f}-\x{9f}\x{feff}\x{fffe}\x{ffff}]`)

// marshalAsYAML returns JSON that means the same to a YAML parser, which is what reads a server-side apply.
func marshalAsYAML(value any) ([]byte, error) {
	data, err := json.Marshal(value)
	if err != nil || !slices.ContainsFunc(data, func(b byte) bool { return b >= 0x7f }) {
		return data, err
	}
	return misread.ReplaceAllFunc(data, func(char []byte) []byte {
		return fmt.Appendf(nil, `\u%04x`, []rune(string(char))[0])
	}), nil
}
