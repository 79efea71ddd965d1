package planner

import (
	"cmp"
	"slices"

	helm "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/history"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// fate is what a run does with an object, and why.
type fate struct {
	is     verb
	reason string
}

type verb string

const (
	// These are written, and listed under these words.
	create  verb = plan.Creates
	update  verb = plan.Updates
	adopt   verb = plan.Adopts
	replace verb = plan.Replaces

	unchanged verb = "unchanged"
	// These are left alone.
	shared    verb = "shared"     // another owner keeps it, so the record does not list it
	staysLive verb = "stays live" // the CRD stays as it is while the rest goes back
	passed    verb = "passed"     // it is not this command's to write
	blocked   verb = "blocked"    // a finding says why it cannot be written
)

// object is one that the source wants.
type object struct {
	model.Object
	hook  *helm.Hook
	write model.Write
	fate  fate
	// unread is why the live object is unknown, and noNamespace says that its namespace is absent.
	unread      error
	noNamespace bool
	// former is the living release that the object is taken from.
	former model.ReleaseID
	// interim stands in for the object until the commit point.
	interim *unstructured.Unstructured
	// late objects are written once the workloads are ready.
	late bool
	// follows marks a Service whose pods belong to a workload that is replaced.
	follows bool
	// clientSide says that plain Helm 4 could not apply it on the server.
	clientSide bool
	// validated says that it was checked against a CRD that the server does not have yet.
	validated bool
	// coming says that its kind is not served, and is assumed to come.
	coming bool
	// afterOthers marks a hook before which something runs, and afterHooks an object before which a hook does.
	afterOthers, afterHooks bool
	// afterRemoval says that its dry run was refused for something that is freed first.
	afterRemoval bool
	// restores, unless it is nil, is the earlier state that the object goes back to, with its marks.
	restores    *unstructured.Unstructured
	dryRun      *facts.DryRun
	change      crdChange
	replacement *replacement
}

// decide gives an object a fate, unless it is blocked.
func (o *object) decide(is verb, reason string) {
	if o.fate.is != blocked {
		o.fate = fate{is, reason}
	}
}

// block reports a blocker that leaves no way to write the object.
func (o *object) block(e env, finding model.Finding) {
	e.Add(check.Final(finding))
	o.decide(blocked, finding.Check)
}

// blockUnlessAllowed reports a blocker whose override lets the object be written.
func (o *object) blockUnlessAllowed(e env, finding model.Finding) {
	if e.Stands(finding) {
		o.decide(blocked, finding.Check)
	}
}

func (o object) leftAlone() bool {
	return slices.Contains([]verb{shared, staysLive, passed, blocked}, o.fate.is)
}
func (o object) writes() bool   { return !o.leftAlone() && o.fate.is != unchanged }
func (o object) recorded() bool { return o.fate.is != shared && o.fate.is != staysLive }
func (o object) isCRD() bool    { return o.change.Next != nil }

// first returns the write that is made before the commit point.
func (o object) first() model.Write {
	write := o.write
	write.Object = cmp.Or(o.interim, write.Object)
	return write
}

// step is first, with the change that a report lists.
func (o object) step() plan.Apply {
	step := plan.Apply{Write: o.first(), Wanted: o.write.Object, AfterHooks: o.afterHooks, AfterRemoval: o.afterRemoval, AwaitsKind: o.coming}
	switch {
	case !o.writes():
	case o.unread != nil:
		step.Action, step.Detail = string(o.fate.is), "it could not be read"
	default:
		step.Action, step.Detail, step.Outcome = string(o.fate.is), o.fate.reason, o.outcome()
	}
	return step
}

// outcome returns the object as the run leaves it, as nearly as is known.
func (o object) outcome() *unstructured.Unstructured {
	switch {
	case o.write.Live == nil || o.write.Live.GetUID() == "": // or it is an older source's
		return o.write.Object
	case o.dryRun != nil && o.dryRun.Value.Result != nil && o.interim == nil && !o.write.Replace:
		return o.dryRun.Value.Result
	}
	return fields.TakeOver(o.write).Overlay(o.write)
}

// objects are those of the manifest, in Helm's order, and then the hooks.
type objects []object

// each returns copies of the objects, as change leaves them.
func (objs objects) each(change func(*object)) objects {
	objs = slices.Clone(objs)
	for i := range objs {
		change(&objs[i])
	}
	return objs
}

func (objs objects) where(keep func(object) bool) objects {
	return slices.DeleteFunc(slices.Clone(objs), not(keep))
}

// manifest leaves out the hooks.
func (objs objects) manifest() objects {
	if i := slices.IndexFunc(objs, func(o object) bool { return o.hook != nil }); i >= 0 {
		return objs[:i:i]
	}
	return slices.Clip(objs)
}

// find returns an object of the manifest, or nil.
func (objs objects) find(id model.ObjectID) *object {
	for i := range objs {
		if objs[i].ID == id && objs[i].hook == nil {
			return &objs[i]
		}
	}
	return nil
}

// byID is find for many.
func (objs objects) byID() map[model.ObjectID]*object {
	all := make(map[model.ObjectID]*object, len(objs))
	for i := range slices.Backward(objs.manifest()) {
		all[objs[i].ID] = &objs[i]
	}
	return all
}

// outline is all that a run changes, not yet in order.
type outline struct {
	objects  objects
	pruning  pruning
	copies   []*unstructured.Unstructured // what follows an operator to another namespace
	carried  []plan.Step                  // for the contents of a moved release's Secrets and ConfigMaps
	repoints []plan.Step                  // for CRDs that are not the source's
	catalog  *model.Catalog               // with the kinds of the CRDs that are written
	live     facts.Objects
	past     history.Past
	handBack []plan.Step // for CRDs that an unfinished revision took
}
