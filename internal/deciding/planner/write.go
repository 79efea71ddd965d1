package planner

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// considerWrite asks for a dry run of an item, where one is needed and possible.
func (d *Draft) considerWrite(it *item) {
	if d.in.Mode == Check && it.change == nil {
		d.checkAlone(it)
		return
	}
	if it.idle || d.seen.Objects[it.ID].Err != nil || !d.served(it) {
		return
	}
	live := it.step.Live
	if definer := d.definer(it); definer != nil {
		d.checkLocally(it, definer)
		return
	}
	if it.action == update && d.settled(it) {
		it.action = unchanged
		return
	}
	if d.in.Offline {
		d.skip("There is no server to ask whether it accepts the CRDs")
		return
	}
	d.considerScaling(it)
	dying := live != nil && live.GetDeletionTimestamp() != nil
	it.step.Replace = dying || live != nil && losesHeadless(it) || it.hook != nil && recreated(it)
	it.dryRun = &DryRun{Step: it.first(), Elsewhere: d.missing(it.ID.Namespace), Anew: it.step.Replace || it.ID.Name == ""}
	d.probes.DryRuns = append(d.probes.DryRuns, it.dryRun)
}

// served checks that the cluster has the item's kind and version, or will have.
func (d *Draft) served(it *item) bool {
	gvk := it.Body.GroupVersionKind()
	if d.catalog.Serves(gvk) {
		return true
	}
	it.idle = true
	if err := d.in.Catalog.GroupError(gvk.Group); err != nil {
		d.unreadable(it.ID, err)
		return false
	}
	kind := d.catalog.Kinds[it.ID.GroupKind()]
	message := fmt.Sprintf("The cluster does not serve %s in %s.", gvk.Kind, gvk.GroupVersion())
	fix := "install the CRD that defines it, or leave the object out."
	if len(kind.Versions) > 0 {
		fix = "use apiVersion " + strings.TrimPrefix(kind.Group+"/"+kind.Versions[0], "/") + "."
	} else if !model.Custom(it.ID) {
		fix = "leave the object out: this version of Kubernetes has no such kind."
	}
	d.add(check.APIVersion.Block(it.ID, message, fix))
	return false
}

// settled reports whether an item is as the source wants it, without asking the server.
func (d *Draft) settled(it *item) bool {
	if it.hook != nil || it.interim != nil || it.step.Live.GetDeletionTimestamp() != nil {
		return false
	}
	if d.in.Mode == Check {
		return len(it.change.changes) == 0
	}
	takeover := fields.TakeOver(it.step)
	if it.change != nil {
		return !takeover.Needed && it.change.settled(it.step, takeover)
	}
	return !takeover.Needed && fields.Alone(it.step.Live) && d.unedited(it) && !losesHeadless(it)
}

// unedited reports whether the source is as it was deployed, and the live
// object still has all that it says.
func (d *Draft) unedited(it *item) bool {
	previous, found := d.base().Find(it.ID)
	return found && it.action == update && it.step.Live != nil && !d.unfinished() &&
		(previous.Body == it.Body || reflect.DeepEqual(previous.Body.Object, it.Body.Object)) &&
		fields.Within(it.step.Object.Object, it.step.Live.Object)
}

// judge reads the outcome of an item's dry run.
func (d *Draft) judge(it *item) {
	run := it.dryRun
	if run == nil {
		return
	}
	d.judgeWarnings(it)
	switch {
	case run.Err == nil && run.Elsewhere:
		d.skip("Admission rules could not be tried in a namespace that does not exist yet", it.ID)
	case run.Err == nil && run.Anew:
		d.replaceAsPlanned(it)
	case run.Err == nil && run.Result != nil && it.step.Live != nil:
		d.judgeResult(it)
	case run.Err == nil:
	case !run.Anew && it.step.Live != nil && len(apierr.Causes(run.Err)) > 0 && it.change == nil:
		d.judgeInvalid(it)
	case (apierr.Denied(run.Err) || apierr.WebhookDown(run.Err)) && d.unedited(it):
		it.action = unchanged
	default:
		d.refused(it.ID, "patch", run.Err)
	}
}

func (d *Draft) judgeResult(it *item) {
	if it.action == update && it.interim == nil && fields.Same(it.step.Live, it.dryRun.Result) {
		it.action = unchanged
		return
	}
	for _, clash := range fields.Clashes(it.first(), it.dryRun.Result) {
		finding := check.FieldConflict.Warn(it.ID,
			fmt.Sprintf("%s was set by the field manager %s, and the source's value replaces it.", clash.Path, clash.Manager),
			"to leave the field to "+clash.Manager+", remove it from the source.")
		finding.Field = clash.Path
		d.add(finding)
	}
}

func (d *Draft) judgeWarnings(it *item) {
	run := it.dryRun
	it.step.Merge = run.Untyped != nil
	d.clientSide = d.clientSide || it.step.Merge
	var unknown []string
	for _, warning := range slices.Compact(slices.Sorted(slices.Values(run.Warnings))) {
		if field, found := strings.CutPrefix(warning, "unknown field "); found {
			unknown = append(unknown, strings.Trim(field, `"`))
		} else if !run.Elsewhere && it.change == nil {
			d.add(check.ServerWarning.Note(it.ID, "The server warns: "+warning))
		}
	}
	_, reason, _ := strings.Cut(fmt.Sprint(run.Untyped), "): ")
	switch {
	case run.Err != nil:
	case apierr.Mentions(run.Untyped, "typed live object"):
	case len(unknown) > 0:
		finding := check.UnknownField.Warn(it.ID, "The server does not know, and drops: "+model.Few(unknown)+".", "check the spelling and the indentation.")
		finding.Field = unknown[0]
		d.add(finding)
	case apierr.Mentions(run.Untyped, "not declared in schema"):
		d.add(check.UnknownField.Warn(it.ID, "The server drops a field that it does not know: "+reason+".", "check the spelling and the indentation."))
	case apierr.Mentions(run.Untyped, "duplicate entries"):
		d.add(check.Duplicate.Warn(it.ID, "A list repeats a key, and is written as it is: "+reason+".", ""))
	}
}

// refused reports a dry run that the server did not accept.
func (d *Draft) refused(id model.ObjectID, verb string, err error) {
	switch {
	case apierr.Denied(err) && d.in.Mode == Check:
		d.skip("You may not write CRDs, so the server could not be asked whether it accepts them", id)
	case apierr.Denied(err):
		if apierr.Mentions(err, "cannot create") {
			verb = "create"
		}
		d.denied = append(d.denied, d.right(verb, id))
	case apierr.WebhookDown(err):
		d.skip("A webhook did not answer the dry run, and the run will wait for it", id)
	case apierr.Mentions(err, "does not support dry run"):
		d.skip("An admission webhook does not take dry runs", id)
	case d.awaitsCreation(err):
		d.skip("The dry run depends on an object that the run creates first", id)
	case apierr.Transient(err):
		d.add(check.Unreadable.Block(id, fmt.Sprintf("Its dry run got no answer: %v.", err), "run this again once the API answers."))
	case apierrors.IsNotFound(err) && apierr.Mentions(err, `namespaces "`):
		d.add(d.namespaceMissing(id.Namespace))
	default:
		finding := check.Rejected.Block(id, fmt.Sprintf("The server refuses it: %v", err), "")
		if causes := apierr.Causes(err); len(causes) > 0 {
			finding.Field = causes[0].Field
		}
		d.add(finding)
	}
}

// awaitsCreation reports whether admission missed an object that the run creates.
func (d *Draft) awaitsCreation(err error) bool {
	if !apierr.Mentions(err, "not found", "no PriorityClass") || apierr.Mentions(err, `namespaces "`) {
		return false
	}
	return slices.ContainsFunc(d.all(), func(other *item) bool {
		return other.action == create && apierr.Mentions(err, `"`+other.ID.Name+`" not found`, "with name "+other.ID.Name+" ")
	})
}

// skip notes that something about an object could not be checked.
func (d *Draft) skip(reason string, ids ...model.ObjectID) {
	d.skipped[reason] = append(d.skipped[reason], ids...)
}

func (d *Draft) listUnchecked() {
	for _, reason := range slices.Sorted(maps.Keys(d.skipped)) {
		ids := slices.Compact(slices.SortedFunc(slices.Values(d.skipped[reason]), model.CompareIDs))
		finding := check.Unchecked.Note(model.ObjectID{}, reason+".")
		if len(ids) > 0 {
			finding.Message, finding.Affected = reason+":\n"+model.FewIDs(ids)+".", ids
		}
		d.add(finding)
	}
}
