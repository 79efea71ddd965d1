package apierr

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var pods = schema.GroupResource{Resource: "pods"}

const lostVersion = "request to convert CR from an invalid group/version: example.com/v1alpha1"

func internal(text string) error { return apierrors.NewInternalError(errors.New(text)) }

func invalid(errs ...*field.Error) *apierrors.StatusError {
	return apierrors.NewInvalid(schema.GroupKind{Kind: "Pod"}, "a", errs)
}

func TestKindsOfErrors(t *testing.T) {
	kinds := map[string]func(error) bool{
		"Absent": Absent, "ConversionDown": ConversionDown, "Denied": Denied, "Transient": Transient, "Unlistable": Unlistable,
		"Untyped": Untyped, "VersionOnCreate": VersionOnCreate, "WebhookDown": WebhookDown, "Unserved": Unserved,
		"NamespaceAbsent": NamespaceAbsent, "DeniedCreate": DeniedCreate, "NoDryRun": NoDryRun, "NotSeenYet": NotSeenYet,
		"Undecodable": Undecodable, "LiveUntyped": LiveUntyped, "RepeatedKey": RepeatedKey,
		"CredentialsRefused": CredentialsRefused, "CredentialPluginFailed": CredentialPluginFailed,
		"Misses":     func(err error) bool { return Misses(err, "high") },
		"Taken":      func(err error) bool { return Taken(err, "a") },
		"CallFailed": func(err error) bool { return CallFailed(err, "w") },
	}
	for _, c := range []struct {
		name string
		err  error
		want string // all the kinds that it is of
	}{
		{"no error", nil, ""},
		{"any other", errors.New("no"), ""},
		{"RBAC", apierrors.NewForbidden(pods, "a", errors.New(`User "u" cannot delete resource "pods"`)), "Denied"},
		{"admission", apierrors.NewForbidden(pods, "a", errors.New("exceeded quota")), "Taken"},
		{"the object's 404", apierrors.NewNotFound(pods, "a"), "Absent"},
		{"a missing API's 404", apierrors.NewNotFound(schema.GroupResource{}, ""), "Unserved"},
		{"a proxy's 404", apierrors.NewGenericServerResponse(404, "GET", pods, "a", "not found", 0, true), "Unserved"},
		{"an admission webhook", internal(`failed calling webhook "w"`), "CallFailed WebhookDown"},
		{"a conversion webhook", internal("conversion webhook for example.com/v1, Kind=Widget failed"), "ConversionDown Unlistable WebhookDown"},
		{"a lost version", internal(lostVersion), "Unlistable"},
		{"an unknown field", internal("failed to create typed patch object"), "Untyped"},
		{"a null", invalid(field.Invalid(field.NewPath("spec"), "null", "must be an object")), "Untyped"},
		{"another invalid value", invalid(field.Invalid(field.NewPath("spec"), "x", "must be an object")), ""},
		{"a resourceVersion", internal("resourceVersion should not be set on objects to be created"), "VersionOnCreate"},
		{"RBAC for a create", apierrors.NewForbidden(pods, "a", errors.New(`User "u" cannot create resource "pods"`)), "Denied DeniedCreate"},
		{"a missing namespace", apierrors.NewNotFound(schema.GroupResource{Resource: "namespaces"}, "high"), "Absent NamespaceAbsent"},
		{"a webhook with side effects", apierrors.NewBadRequest(`admission webhook "w" does not support dry run`), "NoDryRun"},
		{"a missing PriorityClass", apierrors.NewForbidden(pods, "a", errors.New("no PriorityClass with name high was found")), "Misses NotSeenYet"},
		{"a missing ServiceAccount", apierrors.NewForbidden(pods, "a", errors.New(`error looking up service account n/b: serviceaccount "b" not found`)), "NotSeenYet"},
		{"a taken name", apierrors.NewAlreadyExists(pods, "a"), "Taken"},
		{"a taken port", invalid(field.Invalid(field.NewPath("port"), 1, "provided port is already allocated")), "NotSeenYet Taken"},
		{"a wrong type", apierrors.NewBadRequest(`Pod in version "v1" cannot be handled as a Pod`), "Undecodable"},
		{"a repeated key", internal("failed to create typed patch object: duplicate entries for key"), "RepeatedKey Untyped"},
		{"a repeated live key", internal("failed to create typed live object: duplicate entries for key"), "LiveUntyped Untyped"},
		{"a wrong token", apierrors.NewUnauthorized("no"), "CredentialsRefused"},
		{"an old certificate", errors.New("remote error: tls: expired certificate"), "CredentialsRefused"},
		{"a credential plugin", errors.New("getting credentials: exec: exit status 1"), "CredentialPluginFailed"},
		{"throttling", apierrors.NewTooManyRequests("wait", 1), "Transient"},
		{"a server error", internal("etcdserver: leader changed"), "Transient"},
		{"a webhook's refusal as a 500", internal(`admission webhook "w" denied the request`), ""},
		{"too large for etcd", internal("etcdserver: request is too large"), ""},
		{"a conflict", apierrors.NewConflict(pods, "a", errors.New("modified")), ""},
		{"a refused connection", &net.OpError{Op: "dial", Err: errors.New("refused")}, "Transient"},
		{"a TLS alert", &net.OpError{Op: "remote error", Err: errors.New("bad certificate")}, ""},
		{"a cut reply", io.ErrUnexpectedEOF, "Transient"},
		{"a reset stream", errors.New("stream error: stream ID 3"), "Transient"},
		{"a deadline", context.DeadlineExceeded, "Transient"},
		{"a cancelled dial", &net.OpError{Op: "dial", Err: context.Canceled}, ""},
	} {
		forms := []error{c.err}
		if c.err != nil {
			forms = append(forms, fmt.Errorf("Pod n/a: %w", c.err))
		}
		for _, err := range forms {
			got := slices.DeleteFunc(slices.Sorted(maps.Keys(kinds)), func(name string) bool { return !kinds[name](err) })
			if strings.Join(got, " ") != c.want {
				t.Errorf("%s (%v): got %v, want %q", c.name, err, got, c.want)
			}
		}
	}
}

func TestRemovedVersion(t *testing.T) {
	for err, want := range map[error]string{nil: "", io.EOF: "", internal(lostVersion + ": more"): "v1alpha1"} {
		if got := RemovedVersion(err); got != want {
			t.Errorf("%v: got %q, want %q", err, got, want)
		}
	}
}

func TestCausesAreThoseWithAField(t *testing.T) {
	err := invalid(field.Required(field.NewPath("spec", "size"), ""))
	err.ErrStatus.Details.Causes = append(err.ErrStatus.Details.Causes, metav1.StatusCause{Message: "in general"})
	if got := Causes(err); len(got) != 1 || got[0].Field != "spec.size" {
		t.Errorf("got %v", got)
	}
	err.ErrStatus.Reason, err.ErrStatus.Code = metav1.StatusReasonConflict, 409
	if got := Causes(err); got != nil {
		t.Errorf("a conflict: got %v", got)
	}
}

func TestContinuation(t *testing.T) {
	expired, throttled := apierrors.NewResourceExpired("too old"), apierrors.NewTooManyRequests("wait", 1)
	expired.ErrStatus.Continue, throttled.ErrStatus.Continue = "token", "token"
	for err, want := range map[error]string{nil: "", expired: "token", throttled: ""} {
		if got := Continuation(err); got != want {
			t.Errorf("%v: got %q, want %q", err, got, want)
		}
	}
}

func TestUnless(t *testing.T) {
	absent, down, other := apierrors.NewNotFound(pods, "a"), internal("failed calling webhook"), errors.New("other")
	for name, c := range map[string]struct{ err, want error }{
		"none":         {nil, nil},
		"ignored":      {absent, nil},
		"not ignored":  {other, other},
		"all ignored":  {errors.Join(absent, down), nil},
		"some ignored": {errors.Join(absent, errors.Join(other, down)), other},
	} {
		if got := Unless(c.err, Absent, WebhookDown); !errors.Is(got, c.want) || fmt.Sprint(got) != fmt.Sprint(c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestAWebhooksErrorIsCutToItsCause(t *testing.T) {
	err := internal(`failed calling webhook "w": failed to call webhook: Post "https://w.n.svc:443/check": dial tcp 127.0.0.1:443: connect: connection refused`)
	for got, want := range map[string]string{
		Obstacle(err):              "webhook w is not answering yet: connection refused",
		Obstacle(internal("busy")): "retrying: busy",
		Brief(err.Error()):         "webhook w does not answer: connection refused",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
