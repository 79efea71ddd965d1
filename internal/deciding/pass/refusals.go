package pass

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Refused reports a dry run that the server did not accept.
func (e Env) Refused(id model.ObjectID, verb string, err error) {
	switch unread, depends := errors.AsType[*facts.Unread](err); {
	case depends:
		e.Unreadable(unread.ID, unread.Err)
	case apierr.DeniedCreate(err):
		e.Deny("create", id)
	case apierr.Denied(err):
		e.Deny(verb, id)
	case apierr.WebhookDown(err):
		e.Skip("A webhook did not answer the dry run, and the run will wait for it", id)
	case apierr.NoDryRun(err):
		e.Skip("An admission webhook does not take dry runs", id)
	case apierr.Transient(err) || errors.Is(err, facts.ErrNotAsked):
		e.Add(check.Unreadable.Block(id, fmt.Sprintf("Its dry run got no answer: %v.", err), "run this again once the API answers."))
	case apierr.NamespaceAbsent(err):
		e.Add(e.NamespaceMissing(id.Namespace))
	default:
		fix, options := rejectedFix(e, id, err)
		e.Add(check.Rejected.At(cmp.Or(apierr.Causes(err)...).Field).Block(id, fmt.Sprintf("The server refuses it: %v", err), fix, options...))
	}
}

func rejectedFix(e Env, id model.ObjectID, err error) (string, []model.Option) {
	invalid := len(apierr.Causes(err)) > 0 && !model.Custom(id) && !slices.ContainsFunc(apierr.Causes(err), apierr.Allocated)
	switch {
	case e.Source.Stored && slices.ContainsFunc(e.Source.Hooks, func(h model.Hook) bool { return h.ID == id }):
		return "remove the cause, or {option}.", []model.Option{check.NoHooks}
	case invalid && e.Source.Stored:
		return "go back to another revision, or apply the older source with this object corrected.", nil
	case invalid:
		return "correct it in the source.", nil
	}
	return "remove the cause or, if a hook or an earlier write of the run does, {option}.", []model.Option{check.Rejected.Allow()}
}

// NamespaceMissing returns the finding for a namespace that does not exist.
func (e Env) NamespaceMissing(name string) model.Finding {
	const message = "The namespace does not exist."
	if e.AssumeComing {
		return check.NamespaceMissing.Warn(model.NamespaceID(name), "The namespace does not exist yet.", "have the upgrade or an earlier release create it.")
	}
	if name == e.Release.Namespace && !e.CreateNamespace {
		return check.NamespaceMissing.Block(model.NamespaceID(name), message, "{option}.", check.CreateNamespace)
	}
	return check.NamespaceMissing.Block(model.NamespaceID(name), message, "create it, or add it to the source. If a hook creates it, {option}.", check.NamespaceMissing.Allow())
}
