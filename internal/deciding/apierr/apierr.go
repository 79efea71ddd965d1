// Package apierr tells apart the API server's errors. Many share a status
// code, so some can be told only by their text.
package apierr

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/utils/ptr"
)

// mentions reports whether err's text holds any of the phrases.
func mentions(err error, phrases ...string) bool {
	return err != nil && slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(err.Error(), phrase) })
}

var missingPermission = regexp.MustCompile(`cannot \w+ resource "`)

// Denied reports whether the user lacks the RBAC permission for the request, as
// opposed to its being refused by admission.
func Denied(err error) bool {
	return apierrors.IsForbidden(err) && missingPermission.MatchString(err.Error())
}

// WebhookDown reports whether an admission or conversion webhook did not answer.
func WebhookDown(err error) bool {
	return mentions(err, "failed calling webhook") || ConversionDown(err)
}

// ConversionDown reports whether a conversion webhook failed.
func ConversionDown(err error) bool { return mentions(err, "conversion webhook for") }

// Untyped reports whether server-side apply refused what a create or a merge
// patch may accept: an unknown field, a repeated list key, or a null.
func Untyped(err error) bool {
	return mentions(err, "failed to create typed", "failed to convert new object", "failed to convert live object") ||
		apierrors.IsInvalid(err) && mentions(err, `Invalid value: "null"`)
}

// UnknownField reports whether a create or a patch was refused under strict field validation.
// The error of a patch quotes the whole object.
func UnknownField(err error) bool { return mentions(err, "strict decoding error") }

// Inapplicable reports whether an operation of a JSON patch failed. The server does not say which.
func Inapplicable(err error) bool {
	return apierrors.IsInvalid(err) && mentions(err, "the server rejected our request due to an error in our request")
}

// Unserved reports whether nothing answered for the kind in the version that was asked for.
func Unserved(err error) bool { return apierrors.IsNotFound(err) && !Absent(err) }

// Outdated reports whether the server does not know a version or a kind, as one that lags behind a CRD does not.
func Outdated(err error) bool { return Unserved(err) || RemovedVersion(err) != "" }

// VersionOnCreate reports whether a create was refused for naming a
// resourceVersion. Most storage ignores one; Kubernetes 1.22's for Services does not.
func VersionOnCreate(err error) bool { return mentions(err, "resourceVersion should not be set") }

// Transient reports whether the same request may well succeed in a moment.
func Transient(err error) bool {
	if err == nil || WebhookDown(err) || Untyped(err) || VersionOnCreate(err) || RemovedVersion(err) != "" || errors.Is(err, context.Canceled) {
		return false
	}
	if code := statusOf(err).Code; code != 0 {
		return (code == 429 || code >= 500) && !mentions(err, "denied the request", "request is too large")
	}
	var network *net.OpError
	return errors.As(err, &network) && network.Op != "remote error" ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, context.DeadlineExceeded) ||
		utilnet.IsProbableEOF(err) || utilnet.IsHTTP2ConnectionLost(err) || mentions(err, "stream error")
}

// Causes returns the fields that a validation error names.
func Causes(err error) []metav1.StatusCause {
	if !apierrors.IsInvalid(err) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(details(err).Causes), func(cause metav1.StatusCause) bool { return cause.Field == "" })
}

// statusOf returns what the server answered, or the zero status.
func statusOf(err error) metav1.Status {
	if status := apierrors.APIStatus(nil); errors.As(err, &status) {
		return status.Status()
	}
	return metav1.Status{}
}

func details(err error) metav1.StatusDetails {
	return ptr.Deref(statusOf(err).Details, metav1.StatusDetails{})
}

// Continuation returns the token with which a listing that has expired can go on, or "".
func Continuation(err error) string {
	if !apierrors.IsResourceExpired(err) {
		return ""
	}
	return statusOf(err).Continue
}

// Absent reports whether the server said that the object itself does not
// exist. A bare 404, as a proxy or a missing API gives, says nothing of it.
func Absent(err error) bool {
	return apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err) && details(err).Name != ""
}

// NamespaceAbsent reports whether it is the object's namespace that does not exist.
func NamespaceAbsent(err error) bool { return Absent(err) && details(err).Kind == "namespaces" }

var removedVersion = regexp.MustCompile(`convert CR from an invalid group/version: [\w.-]+/([a-z][a-z0-9-]*)`)

// RemovedVersion returns the version that an object is stored in and that its
// CRD no longer has, if that is why a read failed.
func RemovedVersion(err error) string {
	if match := removedVersion.FindStringSubmatch(fmt.Sprint(err)); match != nil {
		return match[1]
	}
	return ""
}

// Unlistable reports whether nobody can list a kind just now, not even the garbage collector.
func Unlistable(err error) bool { return ConversionDown(err) || RemovedVersion(err) != "" }

// Unless returns those of the errors joined in err that are of none of the ignored kinds.
func Unless(err error, ignored ...func(error) bool) error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		var rest []error
		for _, err := range joined.Unwrap() {
			rest = append(rest, Unless(err, ignored...))
		}
		return errors.Join(rest...)
	}
	if slices.ContainsFunc(ignored, func(is func(error) bool) bool { return is(err) }) {
		return nil
	}
	return err
}

// The errors here have no type, reason or cause of their own.

// DeniedCreate reports whether it is the verb create that the user lacks, which an apply needs beside patch.
func DeniedCreate(err error) bool { return Denied(err) && mentions(err, "cannot create") }

// NoDryRun reports whether an admission webhook with side effects refused a dry run.
func NoDryRun(err error) bool { return mentions(err, "does not support dry run") }

// Misses reports whether admission did not find an object of that name, other than a namespace.
func Misses(err error, name string) bool {
	return !mentions(err, `namespaces "`) && mentions(err, `"`+name+`" not found`, "no PriorityClass with name "+name+" ")
}

// NotSeenYet reports whether the server may only have missed a new ServiceAccount or PriorityClass, or that an address is free.
func NotSeenYet(err error) bool {
	return mentions(err, "error looking up service account", "No API token found", "no PriorityClass with name", "already allocated")
}

// Allocated reports whether a field names an address that another Service has.
func Allocated(cause metav1.StatusCause) bool {
	return strings.Contains(cause.Message, "already allocated")
}

// Taken reports whether a create fails only for what the object's namesake holds: its name, quota, addresses or the role of default.
func Taken(err error, name string) bool {
	causes := Causes(err)
	return apierrors.IsAlreadyExists(err) || mentions(err, "exceeded quota", name+" is already marked as default") ||
		len(causes) > 0 && len(slices.DeleteFunc(causes, Allocated)) == 0
}

// Undecodable reports whether a value has the wrong type for its field.
func Undecodable(err error) bool {
	return apierrors.IsBadRequest(err) && mentions(err, "cannot be handled as")
}

// LiveUntyped reports whether it is the live object that server-side apply cannot read.
func LiveUntyped(err error) bool { return mentions(err, "typed live object") }

// RepeatedKey reports whether server-side apply refused an object only because one of its lists repeats a key.
func RepeatedKey(err error) bool {
	return mentions(err, "duplicate entries") && !LiveUntyped(err) && !mentions(err, "not declared in schema")
}

// CredentialsRefused reports whether the server took neither the token nor the client certificate.
func CredentialsRefused(err error) bool {
	return apierrors.IsUnauthorized(err) || mentions(err, "tls: expired certificate", "tls: bad certificate")
}

// CredentialPluginFailed reports whether the kubeconfig's exec plugin gave no credentials.
func CredentialPluginFailed(err error) bool { return mentions(err, "getting credentials") }

// CallFailed reports whether the admission webhook of that name did not answer.
func CallFailed(err error, webhook string) bool {
	return mentions(err, fmt.Sprintf("failed calling webhook %q", webhook))
}

const post = `Post "?https?://\S+: (dial tcp \S+: (connect: )?|tls: failed to verify certificate: )?`

// These find the webhook and the root cause in the API server's chain of wrapped errors.
var (
	webhookName = regexp.MustCompile(`failed calling webhook "([^"]+)"|conversion webhook for`)
	webhookCall = regexp.MustCompile(`(?s)^.*` + post)
	failedCall  = regexp.MustCompile(`(?:Internal error occurred: )?failed calling webhook "([^"]+)": (?:failed to call webhook: )?` + post)
)

// Obstacle words an error that is being waited out.
func Obstacle(err error) string {
	text := strings.TrimPrefix(err.Error(), "Internal error occurred: ")
	switch name := webhookName.FindStringSubmatch(text); {
	case name == nil:
		return "retrying: " + text
	case name[1] != "":
		return "webhook " + name[1] + " is not answering yet: " + webhookCall.ReplaceAllString(text, "")
	}
	return "the conversion webhook is not answering yet: " + webhookCall.ReplaceAllString(text, "")
}

// Brief leaves out of an error's text the way from a webhook's name to the root cause.
func Brief(text string) string {
	return failedCall.ReplaceAllString(text, "webhook $1 does not answer: ")
}
