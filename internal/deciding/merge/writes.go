package merge

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/deployer"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/hidden"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/owner"
	"github.com/refit-k8s/refit/internal/deciding/planner"
)

// named is false for an object that cannot be looked up.
func named(id model.ObjectID) bool { return id.Name != "" && !hidden.In(id.Namespace+id.Name) }

// WriteOf returns how a deployer writes want over live, which may be nil. previous is what a record says was written last.
func WriteOf(id model.ObjectID, want, live, previous *unstructured.Unstructured) model.Write {
	write := model.Write{ID: id, Live: live}
	write.Object, _ = manifest.Normalise(id, want)
	if live == nil {
		return write
	}
	write.Object.Object = hidden.Fill(write.Object.Object, live.Object).(map[string]any)
	write.Object = owner.MarkLike(fields.Yield(write.Object, live), live)
	if last := new(unstructured.Unstructured); previous == nil && json.Unmarshal([]byte(live.GetAnnotations()[manifest.LastApplied]), last) == nil {
		previous = last
	}
	write.Adopt = previous == nil
	if previous != nil {
		write.Previous, _ = manifest.Normalise(id, previous)
	}
	return write
}

// Settled reports whether a write is known to change nothing, with no need to know the server's defaults.
func Settled(write model.Write) bool {
	switch {
	case write.Live == nil:
		return false
	case write.Live.GetUID() == "": // it is another checkout's
		return reflect.DeepEqual(write.Live.Object, write.Object.Object)
	}
	return fields.Same(write.Live, fields.TakeOver(write).Overlay(write))
}

// see sets an object beside the live one.
func (s *state) see(u *unit, w deployer.Write) outline.Object {
	o := outline.Object{Input: outline.Input{Object: w.Object}}
	if named(w.ID) {
		o.Live = s.live[w.ID].Value
		o.Unread = s.live[w.ID].Err()
	}
	if w.Hook {
		o.Live = nil
	}
	o.Write = WriteOf(w.ID, w.Body, o.Live, w.Previous)
	o.Write.Foreign = !u.Migrates
	switch {
	case w.When == deployer.Never || w.When == deployer.IfAbsent && o.Live != nil:
		o.Fate = outline.Skipped
	case Settled(o.Write):
		o.Fate = outline.Unchanged
	case o.Live == nil && o.Unread == nil:
		o.Fate = outline.Create
	default:
		o.Fate = outline.Update
	}
	return o
}

// trial foresees the answers to a unit's writes.
type trial struct {
	*state
	crds *definitions
}

// tryWrites finds out what the server makes of each object that a unit would change. Its hooks count only if anything else does.
func (t trial) tryWrites(u *unit) {
	for _, hooks := range []bool{false, true} {
		var runs []facts.Question
		for i, w := range u.Writes {
			o := &u.objects[i]
			switch {
			case w.Hook == hooks && o.Is(outline.Unchanged):
				u.checkFault(o.ID)
			case w.Hook != hooks || !o.Writes():
			case hooks && !u.changes():
				o.Fate = outline.Skipped
			case t.reaches(u, w, o):
				o.Write.Plain = !w.Lenient && !w.LastApplied && !u.Migrates
				o.DryRun = &facts.DryRun{Write: o.Write, Anew: w.Hook || w.Recreate == deployer.EachTime}
				runs = append(runs, o.DryRun)
			}
		}
		u.Ask(runs...)
		for i, w := range u.Writes {
			if o := &u.objects[i]; w.Hook == hooks && o.DryRun != nil {
				o.Fate = t.byDryRun(u, w, *o)
			}
		}
	}
	t.checkOwners(u)
	t.checkRecord(u)
	t.checkRecordSize(u)
}

// reaches reports whether a write gets as far as the server's validation, and can be tried against the present CRDs.
func (t trial) reaches(u *unit, w deployer.Write, o *outline.Object) bool {
	switch {
	case u.stuck.Has(o.ID) || o.Is(outline.Replace):
	case hidden.In(o.ID.Namespace + o.ID.Name):
		u.Skip("The names of some objects depend on hidden values, so those were not checked", o.ID)
		o.Fate = outline.Skipped
	case model.Is(o.ID, model.Secret) && apierr.Denied(o.Unread):
		u.Skip("You may not read Secrets, so whether these change is unknown", o.ID)
		o.Fate = outline.Skipped
	case o.Unread != nil:
		u.unreadable(o.ID, o.Unread)
	case t.crds.served(u, w):
		t.checkPlace(u, w, *o)
		return !t.crds.validate(u, w, o) && (!u.Migrates || !o.IsCRD())
	}
	return false
}

// checkPlace finds what stops a write before the server looks at the object.
func (t trial) checkPlace(u *unit, w deployer.Write, o outline.Object) {
	namespace := model.NamespaceID(o.ID.Namespace)
	switch kind, known := t.crds.next.Kinds[o.ID.GroupKind()]; {
	case !known || !kind.Namespaced:
	case o.ID.Namespace == "":
		u.stick(check.Rejected.At("metadata.namespace").Block(o.ID, "It has no namespace, and "+u.Tool+" gives it none.", "give it one, or set spec.targetNamespace."))
	case !t.offline && t.live.Absent(namespace) && !t.creates(namespace) && !u.stuck.Has(namespace):
		u.stick(check.NamespaceMissing.Block(namespace, "It does not exist, and no unit brings it.", u.Fixes.Namespace+". If something else creates it, {option}.", check.NamespaceMissing.Allow()))
	}
	u.checkFault(o.ID)
	if text, _ := json.Marshal(o.Body); w.LastApplied && len(text) > validation.TotalAnnotationSizeLimitB { // it was decoded from JSON
		u.stick(check.Rejected.At("metadata.annotations").Block(o.ID,
			fmt.Sprintf("%s applies it on the client, which copies it into an annotation. At %s it is too long for that: metadata.annotations may have %s.",
				u.Tool, model.Bytes(len(text)), model.Bytes(validation.TotalAnnotationSizeLimitB)), u.Fixes.TooLarge+"."))
	}
}

// checkFault is also for an object that comes out unchanged, as one can whose variable is not set.
func (u *unit) checkFault(id model.ObjectID) {
	if fault := u.After.Have().Faults[id]; fault != "" {
		u.stick(check.Rejected.Block(id, fault, "correct it, or {option}.", check.Rejected.Allow()))
	}
}

// checkOwners finds the objects that are new to a release and exist. Helm stops at those even if they are as it wants them.
func (t trial) checkOwners(u *unit) {
	for i, w := range u.Writes {
		live := u.objects[i].Live
		if u.Claims.Name != "" && !t.offline && !w.Shared && live != nil && w.Previous == nil && !owner.HasMarks(live, u.Claims) {
			u.stick(check.Unowned.Block(w.ID, fmt.Sprintf("It exists and belongs to %s, so %s stops with \"invalid ownership metadata\".", cmp.Or(owner.Of(live, nil).String(), "no release"), u.Tool),
				u.Fixes.Unowned+"."))
		}
	}
}

func (t trial) creates(namespace model.ObjectID) bool {
	return len(t.claims[namespace]) > 0 || slices.ContainsFunc(t.units, func(u *unit) bool { return slices.Contains(u.Namespaces, namespace.Name) })
}

// stick reports why an object cannot be written. What the deployer has reported already is not the change's doing.
func (u *unit) stick(blocker model.Finding) {
	u.stuck.Insert(blocker.Object)
	if failure := u.before().Failure; strings.Contains(failure, blocker.Object.Kind) && strings.Contains(failure, blocker.Object.Name) && strings.Contains(failure, blocker.Field) {
		blocker.Severity = model.Warning
		blocker.Message += " " + u.Tool + " is stuck on it already."
	}
	u.Add(blocker)
}

func (u *unit) unreadable(id model.ObjectID, err error) {
	fix := "run this again once the API answers, or {option}."
	if apierr.Denied(err) {
		fix = "get the RBAC permissions to get and list it, or {option}."
	}
	u.Add(check.Unreadable.Block(id, fmt.Sprintf("It could not be read, so its state is unknown: %v.", err), fix, check.Unreadable.Allow()))
}

func (t trial) byDryRun(u *unit, w deployer.Write, o outline.Object) outline.Fate {
	err := o.DryRun.Err()
	unknown := planner.UnknownFields(o)
	switch {
	case len(unknown) == 0:
	case w.Lenient:
		u.Add(check.UnknownField.At(unknown[0]).Warn(o.ID, "The server does not know, and would drop: "+model.Few(unknown)+".", ""))
	default:
		u.stick(check.UnknownField.At(unknown[0]).Block(o.ID, "The server does not know "+model.Few(unknown)+", so it refuses the object.",
			"check the spelling and the indentation, or {option}.", check.UnknownField.Allow()))
	}
	if outcome := o.DryRun.Value; len(outcome.Rules) > 0 {
		u.stick(check.Rejected.Block(o.ID, fmt.Sprintf("This server is too old for its validation rules: %v.", outcome.Refusal), "upgrade Kubernetes first."))
	} else if apierr.RepeatedKey(outcome.Untyped) && !w.Lenient && !w.LastApplied && !u.Migrates {
		u.stick(check.Rejected.Block(o.ID, fmt.Sprintf("%s applies it on the server, which refuses a list that repeats a key: %v.", u.Tool, outcome.Untyped),
			"take the repeat out, or {option}.", check.Rejected.Allow()))
	}
	switch result := o.DryRun.Value.Result; {
	case err != nil:
		return t.byRefusal(u, w, o)
	case w.Recreate == deployer.EachTime && o.Live != nil && !w.Hook:
		return u.recreate(o.ID, "its sync options say Force=true,Replace=true")
	case result != nil && o.Live != nil && fields.Same(o.Live, result):
		return outline.Unchanged
	}
	return o.Fate
}

func (t trial) byRefusal(u *unit, w deployer.Write, o outline.Object) outline.Fate {
	err := o.DryRun.Err()
	fate := o.Fate
	immutable, safe := planner.Immutable(o)
	switch unread, depends := errors.AsType[*facts.Unread](err); {
	case depends:
		u.unreadable(unread.ID, unread.Err)
		return fate
	case len(immutable) > 0 && w.Recreate == deployer.IfSafe && safe:
		return outline.Replace.Because(model.Few(immutable) + " cannot change")
	case len(immutable) > 0 && w.Recreate == deployer.IfRefused:
		fate = u.recreate(o.ID, model.Few(immutable)+" cannot change")
		err = o.DryRun.Value.CreateErr
	case len(immutable) > 0:
		u.cannotChange(o, immutable)
		return fate
	case hidden.In(o.Write.Object.Object):
	case w.Recreate == deployer.IfRefused && o.Live != nil && len(apierr.Causes(err)) > 0:
		fate = u.recreate(o.ID, "the server refuses the change")
	}
	if err != nil && hidden.In(o.Write.Object.Object) {
		u.Skip("Hidden values may decide whether the server accepts these", o.ID)
	} else if err != nil {
		field := cmp.Or(apierr.Causes(err)...).Field
		u.stick(check.Rejected.At(field).Block(o.ID, fmt.Sprintf("The server would refuse it: %v.%s", err, u.quote(o, field)), "correct it, or {option}.", check.Rejected.Allow()))
	}
	return fate
}

// quote gives the value that the repository has for a field of a custom resource, which the validation leaves out since it may be the cluster's.
func (u *unit) quote(o outline.Object, field string) string {
	switch value := model.Value(o.Body.Object, strings.Split(field, ".")...); value.(type) {
	case string, int64, float64, bool:
		if model.Custom(o.ID) && !u.After.Have().Opaque {
			return fmt.Sprintf(" The repository has %#v there.", value)
		}
	}
	return ""
}

func (u *unit) cannotChange(o outline.Object, immutable []string) {
	fix := "keep it as it is, or " + u.Fixes.Immutable
	if model.HoldsData(o.ID) {
		fix = "keep it as it is, or give the object a new name and move its contents yourself"
	}
	u.stick(check.ImmutableField.At(immutable[0]).Block(o.ID, fmt.Sprintf("%s cannot change, so %s gets stuck on it.", model.Few(immutable), u.Tool),
		fix+". If that is seen to, {option}.", check.ImmutableField.Allow()))
}

// recreate is for an object that the deployer deletes in order to write it.
func (u *unit) recreate(id model.ObjectID, why string) outline.Fate {
	u.forced = append(u.forced, deployer.Deletion{
		ID: id, Cause: fmt.Sprintf("%s is told to force it and %s, so it is deleted and created again.", u.Tool, why), Fix: "keep it as it is, or take the force off",
	})
	return outline.Replace.Because(why)
}
