package apierr

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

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
