package planner

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// checkServed blocks the objects whose kind and version the cluster neither has nor will have.
func checkServed(e env, objs objects, catalog *model.Catalog) objects {
	return objs.each(func(o *object) {
		if !o.leftAlone() && o.unread == nil {
			served(e, o, catalog)
		}
	})
}

func served(e env, o *object, catalog *model.Catalog) bool {
	gvk := o.Body.GroupVersionKind()
	if catalog.Serves(gvk) {
		return true
	}
	if err := e.Catalog.GroupError(gvk.Group); err != nil {
		o.blockUnlessAllowed(e, check.Unreadable.Block(o.ID, fmt.Sprintf("It could not be read, so its state is unknown: %v.", err), "run this again once the API answers."))
		o.coming = !o.leftAlone()
		return false
	}
	if o.coming = e.AssumeComing && model.Custom(o.ID); o.coming {
		e.Add(check.APIVersion.Warn(o.ID, fmt.Sprintf("The cluster does not serve %s in %s yet, so it was not checked.", gvk.Kind, gvk.GroupVersion()),
			"have an earlier release bring the CRD."))
		return false
	}
	message := fmt.Sprintf("The cluster does not serve %s in %s.", gvk.Kind, gvk.GroupVersion())
	if o.coming = o.afterOthers && model.Custom(o.ID); o.coming {
		e.Add(check.APIVersion.Warn(o.ID, message+" The hook waits for what runs before it to register that.", ""))
		return false
	}
	fix, options := unservedFix(e, *o, catalog.Kinds[o.ID.GroupKind()])
	o.blockUnlessAllowed(e, check.APIVersion.Block(o.ID, message, fix, options...))
	o.coming = !o.leftAlone()
	return false
}

func unservedFix(e env, o object, kind model.Kind) (fix string, options []model.Option) {
	switch {
	case e.Source.Stored && o.hook != nil:
		return "{option}.", []model.Option{check.NoHooks}
	case e.Source.Stored:
		fix = "go back to another revision, or apply the older source with this object corrected"
	case len(kind.Versions) > 0:
		fix = "use apiVersion " + kind.WithVersion(kind.Versions[0]).GroupVersion().String()
	case model.Custom(o.ID):
		fix = "install the CRD that defines it, or leave the object out"
	default:
		fix = "leave the object out: this version of Kubernetes has no such kind"
	}
	if !model.Custom(o.ID) {
		return fix + ".", nil
	}
	return fix + ". If a hook or the operator registers it, {option}.", []model.Option{check.APIVersion.Allow()}
}

// tryWrites learns from the server what it makes of each object that may change, and what is in its way.
func tryWrites(e env, objs objects, p pruning, live facts.Objects) (objects, pruning) {
	objs = handOverReplicas(e, objs).each(func(o *object) {
		if o.fate.is == update && o.unread == nil && !o.validated && settled(e, *o) {
			o.decide(unchanged, "")
		}
	})
	objs, p = findObstacles(e, dryRun(e, objs), p)
	objs = readDryRuns(e, objs)
	return objs, findDeadWebhooks(e, objs, p, live)
}

// settled reports whether an object is as the source wants it, without asking the server.
func settled(e env, o object) bool {
	if o.hook != nil || o.interim != nil || o.write.Live.GetDeletionTimestamp() != nil {
		return false
	}
	takeover := fields.TakeOver(o.write)
	if o.isCRD() {
		return !takeover.Needed && o.change.Settled(o.write, takeover.Overlay(o.write))
	}
	return !takeover.Needed && fields.Alone(o.write.Live) && unedited(e, o) && !losesHeadless(o)
}

// unedited reports whether the source is as it was deployed, and the live
// object still has all that it says.
func unedited(e env, o object) bool {
	previous, found := e.Previous.Find(o.ID)
	return found && o.fate.is == update && o.write.Live != nil && !e.Stopped() &&
		(previous.Body == o.Body || reflect.DeepEqual(previous.Body.Object, o.Body.Object)) &&
		fields.Within(o.write.Object.Object, o.write.Live.Object)
}

func dryRun(e env, objs objects) objects {
	var runs []facts.Question
	objs = objs.each(func(o *object) {
		if o.writes() && o.unread == nil && !o.validated && !o.coming {
			o.write.Replace = deletedFirst(*o) || o.write.Live != nil && losesHeadless(*o)
			o.dryRun = &facts.DryRun{Write: o.first(), Elsewhere: o.noNamespace, Anew: o.write.Replace || o.ID.Name == ""}
			runs = append(runs, o.dryRun)
		}
	})
	e.Ask(runs...)
	return objs
}

func readDryRuns(e env, objs objects) objects {
	return objs.each(func(o *object) {
		run := o.dryRun
		if run == nil {
			return
		}
		readWarnings(e, o)
		switch err := run.Err(); {
		case err == nil && run.Elsewhere:
			e.Skip("Admission rules could not be tried in a namespace that does not exist yet", o.ID)
		case err == nil && run.Anew:
			replaceAsPlanned(e, o)
		case err == nil && run.Value.Result != nil && o.write.Live != nil:
			readResult(e, o)
		case err == nil:
		case o.afterRemoval:
			e.Skip("The dry run was refused for something that the run frees first", o.ID)
		case !run.Anew && o.write.Live != nil && len(apierr.Causes(err)) > 0 && !o.isCRD():
			readInvalid(e, objs, o)
		case (apierr.Denied(err) || apierr.WebhookDown(err)) && unedited(e, *o):
			o.decide(unchanged, "")
		default:
			refused(e, objs, o.ID, "patch", err)
		}
		if o.isCRD() {
			readFit(e, o)
		}
	})
}

func readResult(e env, o *object) {
	result := o.dryRun.Value.Result
	if o.fate.is == update && o.interim == nil && fields.Same(o.write.Live, result) {
		o.decide(unchanged, "")
		return
	}
	for _, clash := range fields.Clashes(o.first(), result) {
		if model.Is(o.ID, model.Secret) && strings.HasPrefix(clash.Path, "data.") && conflictOf(e, *o) != nil {
			continue // that blocks
		}
		e.Add(check.FieldConflict.At(clash.Path).Warn(o.ID, fmt.Sprintf("%s was set by the field manager %s, and the source's value replaces it.", clash.Path, clash.Manager),
			"to leave the field to "+clash.Manager+", remove it from the source."))
	}
}

func readWarnings(e env, o *object) {
	untyped, foreseen := o.dryRun.Value.Untyped, o.write.Merge
	o.write.Merge = foreseen || untyped != nil
	o.clientSide = o.clientSide || o.write.Merge
	for _, warning := range slices.Compact(slices.Sorted(slices.Values(o.dryRun.Value.Warnings))) {
		if !strings.HasPrefix(warning, unknownFieldWarning) && !o.dryRun.Elsewhere && !o.isCRD() {
			e.Add(check.ServerWarning.Note(o.ID, "The server warns: "+warning))
		}
	}
	checkUnknownFields(e, *o)
	if o.dryRun.Err() == nil && !foreseen && apierr.Mentions(untyped, "duplicate entries") && !apierr.Mentions(untyped, "typed live object", "not declared in schema") {
		_, reason, _ := strings.Cut(untyped.Error(), "): ")
		e.Add(check.Duplicate.Warn(o.ID, "A list repeats a key, and is written as it is: "+reason+".", ""))
	}
}

// refused reports a dry run that the server did not accept.
func refused(e env, objs objects, id model.ObjectID, verb string, err error) {
	switch {
	case apierr.Denied(err) && apierr.Mentions(err, "cannot create"):
		e.Deny("create", id)
	case apierr.Denied(err):
		e.Deny(verb, id)
	case apierr.WebhookDown(err):
		e.Skip("A webhook did not answer the dry run, and the run will wait for it", id)
	case apierr.Mentions(err, "does not support dry run"):
		e.Skip("An admission webhook does not take dry runs", id)
	case awaitsCreation(objs, err):
		e.Skip("The dry run depends on an object that the run creates first", id)
	case apierr.Transient(err) || errors.Is(err, facts.ErrNotAsked):
		e.Add(check.Unreadable.Block(id, fmt.Sprintf("Its dry run got no answer: %v.", err), "run this again once the API answers."))
	case apierrors.IsNotFound(err) && apierr.Mentions(err, `namespaces "`):
		e.Add(namespaceMissing(e, id.Namespace))
	default:
		fix, options := rejectedFix(e, id, err)
		e.Add(check.Rejected.At(cmp.Or(apierr.Causes(err)...).Field).Block(id, fmt.Sprintf("The server refuses it: %v", err), fix, options...))
	}
}

func rejectedFix(e env, id model.ObjectID, err error) (string, []model.Option) {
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

// awaitsCreation reports whether admission missed an object that the run creates.
func awaitsCreation(objs objects, err error) bool {
	return apierr.Mentions(err, "not found", "no PriorityClass") && !apierr.Mentions(err, `namespaces "`) && slices.ContainsFunc(objs, func(o object) bool {
		return o.write.Live == nil && o.unread == nil && apierr.Mentions(err, `"`+o.ID.Name+`" not found`, "with name "+o.ID.Name+" ")
	})
}
