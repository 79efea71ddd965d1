// Package plan has plans, their stages and their steps, as data. What a report
// lists as changes, and which RBAC permissions are reviewed, are read off the steps.
package plan

import (
	"iter"
	"slices"

	"helm.sh/helm/v4/pkg/release/common"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/refit-k8s/refit/internal/deciding/loss"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Plan is everything that a command would do, in order. Each step is idempotent.
type Plan struct {
	model.Result
	// Catalog is the cluster's, with the kinds that the plan's CRDs add.
	Catalog *model.Catalog
	// Groups are the API groups of the release's CRDs.
	Groups []string
	// Unchecked names the CRDs that change though their objects could not be read.
	Unchecked []string
	// OneWay says that a CRD which has objects, or may have, stops serving the version that the old operator uses.
	OneWay bool
	// Record is the revision that the plan writes, if it writes one.
	Record *model.Record
	// Snapshot is what an undo of the plan goes back to.
	Snapshot model.Snapshot
	// Known is what the source and the records can give back.
	Known loss.Known
	// BackupHome is where in the cluster its backups go, or nil if they do not.
	BackupHome *model.BackupHome

	Setup  Stages // before the Locks, which need their namespace
	Locks  []Lock // taken only if the plan writes
	Stages Stages // a failure here is undone
	Commit Stages // a failure here is resumed
}

// Stages run one after another.
type Stages []Stage

// Stage is a set of steps that run concurrently.
type Stage struct {
	Title string // for people; empty if it is not worth a line
	Steps []Step
	// Optional and Barrier matter in an undo, which goes on after a failure. It
	// ignores that of an Optional stage, and stops at that of a Barrier.
	Optional, Barrier bool
}

// Final reports whether a stage deletes or commits, so that it must not run once another has written a newer revision.
func (s Stage) Final() bool {
	return slices.ContainsFunc(s.Steps, func(step Step) bool {
		switch step := step.(type) {
		case SaveRecord:
			return step.Status == common.StatusDeployed
		case RunHooks, Migrate, Disown:
			return true
		}
		return slices.ContainsFunc(step.Permissions(), func(p Permission) bool {
			return p.Verb == "delete" && !p.Conditional && !model.Is(p.ObjectID, model.Release)
		})
	})
}

// Do returns a stage, or none if it would be empty.
func Do(title string, steps ...Step) Stages {
	if len(steps) == 0 {
		return nil
	}
	return Stages{{Title: title, Steps: steps}}
}

// Step is one thing that a run does.
type Step interface {
	// Changes are what a report lists for the step. A step that only keeps the
	// books, or finishes what another began, lists none.
	Changes() []Change
	// Permissions are those that the step needs if it writes, and otherwise none.
	Permissions() []Permission
}

// The actions of a model.Change.
const (
	Creates  = "create"
	Updates  = "update"
	Adopts   = "adopt"
	Replaces = "replace"
	Deletes  = "delete"
	Hooks    = "hook"
	Migrates = "migrate"
)

// Change is a model.Change, and the two objects that its diff compares. Either may be nil.
type Change struct {
	model.Change
	Before, After *unstructured.Unstructured
	// Wanted is what the source asks for, without what the server or others add. It is nil if no object is applied.
	Wanted *unstructured.Unstructured
	// Opaque says that Before may hold a Secret's values that nobody could learn, so it gets no diff.
	Opaque bool
}

// ByOthers is the step for what another tool would change. It never runs.
type ByOthers []Change

func (s ByOthers) Changes() []Change       { return s }
func (ByOthers) Permissions() []Permission { return nil }

// listed returns a change without a diff, or none for the empty action.
func listed(action string, id model.ObjectID, detail string) []Change {
	if action == "" {
		return nil
	}
	return []Change{{Change: model.Change{Action: action, Object: id, Detail: detail}}}
}

// Permission is one RBAC verb on an object or, without a name, on all of a kind.
// The kind model.Release stands for whatever holds Helm's records.
type Permission struct {
	Verb string // such as patch or patch/status
	model.ObjectID
	// Conditional says that it is needed only if the cluster changes during the run.
	Conditional bool
	// Without, for one that is Conditional, says what is lost if the run goes on without it.
	Without string
}

func need(id model.ObjectID, verbs ...string) []Permission {
	return model.Map(verbs, func(verb string) Permission { return Permission{Verb: verb, ObjectID: id} })
}

func mayNeed(id model.ObjectID, verb string) Permission {
	return Permission{Verb: verb, ObjectID: id, Conditional: true}
}

func conditional(all []Permission) []Permission {
	for i := range all {
		all[i].Conditional = true
	}
	return all
}

func every(kind schema.GroupKind, namespace string) model.ObjectID {
	return model.NewID(kind, namespace, "")
}

// Steps returns all but the Locks, in order.
func (p *Plan) Steps() (steps []Step) {
	for _, stage := range slices.Concat(p.Setup, p.Stages, p.Commit) {
		steps = append(steps, stage.Steps...)
	}
	return steps
}

// Listed yields the changes of all the steps, numbered as in the Result.
func (p *Plan) Listed() iter.Seq2[int, Change] {
	return func(yield func(int, Change) bool) {
		i := 0
		for _, step := range p.Steps() {
			for _, part := range inParts(step) {
				for _, change := range part.Changes() {
					if !yield(i, change) {
						return
					}
					i++
				}
			}
		}
	}
}

// Writes is false for a plan that at most waits, or makes a backup in a file.
func (p *Plan) Writes() bool {
	return p.BackupHome != nil && len(p.Backup().Objects) > 0 ||
		slices.ContainsFunc(p.Steps(), func(step Step) bool { return len(step.Permissions()) > 0 })
}

// Permissions returns all that a run of the plan needs.
func (p *Plan) Permissions() (all []Permission) {
	for _, step := range p.Steps() {
		all = append(all, step.Permissions()...)
	}
	if !p.Writes() {
		return nil
	}
	for _, lock := range p.Locks {
		all = append(all, lock.Permissions()...)
	}
	if p.BackupHome != nil {
		all = append(all, backingUp(*p.BackupHome, p.Backup(), all)...)
	}
	return all
}

// Backup returns the step that backs up what the plan finds at risk, or the zero one.
func (p *Plan) Backup() Backup {
	for _, step := range p.Steps() {
		if backup, ok := step.(Backup); ok {
			return backup
		}
	}
	return Backup{}
}

// backingUp is what it takes to keep backups in the cluster. Any write may come
// to need one, and what is deleted may own a Secret that stays in its namespace.
func backingUp(home model.BackupHome, step Backup, others []Permission) (all []Permission) {
	namespaces := sets.New(home.Release.Namespace)
	for _, id := range step.Objects {
		namespaces.Insert(home.NamespaceFor(id))
	}
	for _, other := range others {
		if other.Verb == "delete" {
			namespaces.Insert(other.Namespace)
		}
	}
	if step.Home != "" {
		namespaces.Insert("")
	}
	for _, namespace := range sets.List(namespaces) {
		all = append(all, mayNeed(every(model.Secret, namespace), "create"), mayNeed(every(model.Secret, namespace), "delete"))
	}
	return all
}

// unlisted and readOnly are for steps that have nothing to tell.
type (
	unlisted struct{}
	readOnly struct{}
)

func (unlisted) Changes() []Change         { return nil }
func (readOnly) Permissions() []Permission { return nil }
