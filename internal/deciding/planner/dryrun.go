package planner

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/pass"
)

// tryWrites learns from the server what it makes of each object that may change, and what is in its way.
//
// A dry run cannot follow another, so one that depends on an earlier write is replaced. An object of a new
// namespace is validated in default, and one of a new or changed CRD locally. The result of taking over other
// managers' fields is worked out here and tried as a merge patch. A replacement is tried as a create, which
// the server validates before it finds the name taken.
func tryWrites(e pass.Env, o outline.Outline) outline.Outline {
	objs := handOverReplicas(e, o.Objects).Decide(func(o outline.Object) outline.Decision {
		if o.Is(outline.Update) && o.Unread == nil && !o.Validated && settled(e, o) {
			o.Fate = outline.Unchanged
		}
		return o.Decision
	})
	objs, o.Pruning = findObstacles(e, dryRun(e, objs), o.Pruning)
	o.Objects = readDryRuns(e, objs)
	o.Pruning = findDeadWebhooks(e, o.Objects, o.Pruning, o.Live)
	return o
}

// settled reports whether an object is as the source wants it, without asking the server.
func settled(e pass.Env, o outline.Object) bool {
	if o.Hook != nil || o.Interim != nil || o.Live.GetDeletionTimestamp() != nil {
		return false
	}
	takeover := fields.TakeOver(o.Write)
	if o.IsCRD() {
		return !takeover.Needed && o.Change.Settled(o.Write, takeover.Overlay(o.Write))
	}
	return !takeover.Needed && fields.Alone(o.Live) && unedited(e, o) && !losesHeadless(o)
}

// unedited reports whether the source is as it was deployed, and the live
// object still has all that it says.
func unedited(e pass.Env, o outline.Object) bool {
	previous, found := e.Previous.Find(o.ID)
	return found && o.Is(outline.Update) && o.Live != nil && !e.Stopped() &&
		(previous.Body == o.Body || reflect.DeepEqual(previous.Body.Object, o.Body.Object)) &&
		fields.Within(o.Write.Object.Object, o.Live.Object)
}

func dryRun(e pass.Env, objs outline.Objects) outline.Objects {
	var runs []facts.Question
	objs = objs.Decide(func(o outline.Object) outline.Decision {
		if o.Writes() && o.Unread == nil && !o.Validated && !o.Coming {
			o.Write.Replace = deletedFirst(o) || o.Live != nil && losesHeadless(o)
			o.DryRun = &facts.DryRun{Write: o.First(), Elsewhere: o.NoNamespace, Anew: o.Write.Replace || o.ID.Name == ""}
			runs = append(runs, o.DryRun)
		}
		return o.Decision
	})
	e.Ask(runs...)
	return objs
}

func readDryRuns(e pass.Env, objs outline.Objects) outline.Objects {
	return objs.Decide(func(o outline.Object) outline.Decision {
		if o.DryRun == nil {
			return o.Decision
		}
		readWarnings(e, o)
		o.Write.Merge = o.Write.Merge || o.DryRun.Value.Untyped != nil
		o.ClientSide = o.ClientSide || o.Write.Merge
		o.Fate = byDryRun(e, objs, o)
		o.Write.Replace = o.Write.Replace || o.Is(outline.Replace)
		if o.IsCRD() {
			return withoutNewRules(e, o)
		}
		return o.Decision
	})
}

func byDryRun(e pass.Env, objs outline.Objects, o outline.Object) outline.Fate {
	run := o.DryRun
	switch err := run.Err(); {
	case err == nil && run.Elsewhere:
		e.Skip("Admission rules could not be tried in a namespace that does not exist yet", o.ID)
	case err == nil && run.Anew:
		return replaceAsPlanned(e, o)
	case err == nil && run.Value.Result != nil && o.Live != nil:
		if o.Is(outline.Update) && o.Interim == nil && fields.Same(o.Live, run.Value.Result) {
			return outline.Unchanged
		}
		reportClashes(e, o)
	case err == nil:
	case o.AfterRemoval:
		e.Skip("The dry run was refused for something that the run frees first", o.ID)
	case !run.Anew && o.Live != nil && len(apierr.Causes(err)) > 0 && !o.IsCRD():
		return byInvalidUpdate(e, objs, o)
	case (apierr.Denied(err) || apierr.WebhookDown(err)) && unedited(e, o):
		return outline.Unchanged
	default:
		refused(e, objs, o.ID, "patch", err)
	}
	return o.Fate
}

func reportClashes(e pass.Env, o outline.Object) {
	for _, clash := range fields.Clashes(o.First(), o.DryRun.Value.Result) {
		if model.Is(o.ID, model.Secret) && strings.HasPrefix(clash.Path, "data.") && o.Conflict(e.Known()) != nil {
			continue // that blocks
		}
		e.Add(check.FieldConflict.At(clash.Path).Warn(o.ID, fmt.Sprintf("%s was set by the field manager %s, and the source's value replaces it.", clash.Path, clash.Manager),
			"to leave the field to "+clash.Manager+", remove it from the source."))
	}
}

func readWarnings(e pass.Env, o outline.Object) {
	for _, warning := range slices.Compact(slices.Sorted(slices.Values(o.DryRun.Value.Warnings))) {
		if !strings.HasPrefix(warning, unknownFieldWarning) && !o.DryRun.Elsewhere && !o.IsCRD() {
			e.Add(check.ServerWarning.Note(o.ID, "The server warns: "+warning))
		}
	}
	checkUnknownFields(e, o)
	untyped := o.DryRun.Value.Untyped
	if o.DryRun.Err() == nil && !o.Write.Merge && apierr.RepeatedKey(untyped) {
		_, reason, _ := strings.Cut(untyped.Error(), "): ")
		e.Add(check.Duplicate.Warn(o.ID, "A list repeats a key, and is written as it is: "+reason+".", ""))
	}
}

// refused excuses a refusal that the run's own earlier writes will lift.
func refused(e pass.Env, objs outline.Objects, id model.ObjectID, verb string, err error) {
	missed := func(o outline.Object) bool { return o.Live == nil && o.Unread == nil && apierr.Misses(err, o.ID.Name) }
	if !apierr.Denied(err) && !apierr.WebhookDown(err) && slices.ContainsFunc(objs, missed) {
		e.Skip("The dry run depends on an object that the run creates first", id)
	} else {
		e.Refused(id, verb, err)
	}
}
