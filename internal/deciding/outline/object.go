package outline

import (
	"cmp"
	"slices"

	helm "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/crdchange"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/loss"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// Input is what the source and the cluster say of one object. No pass changes it.
type Input struct {
	model.Object
	Hook *helm.Hook
	// AfterOthers marks a hook before which something runs.
	AfterOthers bool
	// Restores, unless it is nil, is the earlier state that the object goes back to, with its marks.
	Restores *unstructured.Unstructured
	// Live is nil if the object is absent, or Unread says why it is unknown.
	Live        *unstructured.Unstructured
	Unread      error
	NoNamespace bool
}

// Decision is what the passes have made of an Input. When it happens is not a part of it.
type Decision struct {
	Fate
	Write model.Write
	// Interim stands in for the object until the commit point.
	Interim *unstructured.Unstructured
	// Former is the living release that the object is taken from.
	Former model.ReleaseID
	// ClientSide says that plain Helm 4 could not apply it on the server.
	ClientSide bool
	// Dependents go with the live object of a hook that is deleted before it runs.
	Dependents []model.Dependent
	Trial
	CRD
}

// Trial is how a write was tried.
type Trial struct {
	DryRun *facts.DryRun
	// Validated says that it was checked against a CRD that the server does not have yet.
	Validated bool
	// Coming says that its kind is not served, and is assumed to come.
	Coming bool
	// AfterRemoval says that its dry run was refused for something that is freed first.
	AfterRemoval bool
}

// CRD is zero for any other kind of object.
type CRD struct {
	Change crdchange.Change
	// Newer says that the live CRD stays as it is, and differs.
	Newer bool
	// Fitted, unless it is nil, takes the place of the source's copy in the record.
	Fitted *unstructured.Unstructured
}

// Object is one that the source wants.
type Object struct {
	Input
	Decision
}

// IsCRD is false for one that does not parse.
func (o Object) IsCRD() bool { return o.Change.Next != nil }

// RunsAt reports whether the object is a hook that runs at an event.
func (o Object) RunsAt(event helm.HookEvent) bool {
	return o.Hook != nil && slices.Contains(o.Hook.Events, event) && !o.LeftAlone()
}

// First returns the write that is made before the commit point.
func (o Object) First() model.Write {
	write := o.Write
	write.Object = cmp.Or(o.Interim, write.Object)
	return write
}

// Step is First, with the change that a report lists.
func (o Object) Step() plan.Apply {
	step := plan.Apply{Write: o.First(), Wanted: o.Write.Object, AfterRemoval: o.AfterRemoval, AwaitsKind: o.Coming}
	if !o.Writes() {
		return step
	}
	step.Action = o.action
	step.Detail = "it could not be read"
	if o.Unread == nil {
		step.Detail = o.Reason
		step.Outcome = o.Outcome()
	}
	return step
}

// Outcome returns the object as the run leaves it, as nearly as is known.
func (o Object) Outcome() *unstructured.Unstructured {
	switch {
	case o.Live == nil || o.Live.GetUID() == "": // or it is an older source's
		return o.Write.Object
	case o.DryRun != nil && o.DryRun.Value.Result != nil && o.Interim == nil && !o.Write.Replace:
		return o.DryRun.Value.Result
	}
	return fields.TakeOver(o.Write).Overlay(o.Write)
}

// Sends reports whether an object needs a step. One that is unchanged does if
// its field managers would make Helm 4's next upgrade conflict.
func (o Object) Sends() bool {
	return o.Writes() || !o.LeftAlone() && !o.Write.Merge && o.DryRun != nil && o.DryRun.Err() == nil && fields.TakeOver(o.Write).Needed
}

// Expires reports whether an object is a Job that is removed some time after it has finished.
func (o Object) Expires() bool {
	return model.Is(o.ID, model.Job) && model.Value(o.Body.Object, "spec", "ttlSecondsAfterFinished") != nil
}

// Loses reports whether the live object must be saved before the run.
func (o Object) Loses(known loss.Known) bool {
	switch {
	case o.Live == nil || o.LeftAlone():
		return false
	case o.Write.Replace || o.Hook != nil && len(o.Hook.DeletePolicies) > 0 && !model.HoldsData(o.ID):
		return known.Deleting(o.Live)
	}
	return o.Writes() && known.Writing(o.Live, o.Outcome())
}

// Conflict returns the values of a Secret that the run would destroy though somebody else wrote them, or nil.
func (o Object) Conflict(known loss.Known) *loss.Conflict {
	switch {
	case o.Live == nil || !o.Writes() || !model.Is(o.ID, model.Secret) || o.Live.GetDeletionTimestamp() != nil:
		return nil
	case !o.Write.Replace:
		return known.Conflict(o.Live, o.Outcome())
	case o.Hook == nil:
		return known.Conflict(o.Live, known.Successor(o.Live, o.Write.Object))
	}
	return nil // a hook is deleted whole
}
