package crd

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Problem is one reason for which an object is invalid.
type Problem struct {
	// Path is empty for the object as a whole. Message never holds a value of the object.
	Path, Message string
}

func (p Problem) String() string { return strings.TrimPrefix(p.Path+": "+p.Message, ": ") }

// Effect is what a change of CRD does to one object. Its paths have [*] for
// list indexes and spell out map keys.
type Effect struct {
	// Pruned lists the topmost values that are lost. A null is no value, and
	// neither is one that equals the old default.
	Pruned []string
	// Invalid lists the faults that the object did not have before.
	Invalid []Problem
	// Refused says why the server would refuse an empty patch, as used to
	// migrate storage. Old faults count, unless the server lets unchanged
	// values pass, as it mostly does from 1.30. For an object about to be
	// created it equals Invalid.
	Refused []Problem
}

// Checker tells what a change of CRD does to objects.
type Checker struct {
	old, next  *validator // old is nil for objects about to be created
	apiVersion string
	screen     *screen // nil if every object needs the full check
}

// NewChecker prepares for objects that are read in version from under old, and
// will be held in version to under next by Kubernetes 1.minor. Only their
// apiVersion changes on the way, as with conversion strategy None.
//
// A nil old means objects about to be created. A minor of 0 means the newest.
func NewChecker(old, next *Definition, from, to string, minor int) (*Checker, error) {
	j := &Checker{apiVersion: next.Spec.Group + "/" + to}
	var err error
	if j.next, err = newValidator(next, to, release(minor)); err != nil {
		return nil, err
	}
	if old != nil {
		if j.old, err = newValidator(old, from, release(minor)); err != nil {
			return nil, err
		}
		if from == to {
			j.screen = newScreen(old, next, to, release(minor))
		}
	}
	return j, nil
}

// passes is a quick look. It is true of most objects whose Effect has neither
// Pruned nor Invalid, and of no other.
func (j *Checker) passes(obj map[string]any) bool { return j.screen != nil && j.screen.passes(obj) }

// Object checks one object. It is safe for concurrent use.
func (j *Checker) Object(obj map[string]any) Effect {
	if j.old == nil {
		return j.created(obj)
	}
	// An object from a file has yet to become what old would have stored.
	before := copyStored(obj)
	j.old.pruneStored(before)
	j.old.applyDefaults(before)

	after := copyMap(before)
	after["apiVersion"] = j.apiVersion
	j.next.pruneStored(after)
	pruned := lostValues(before, after, j.old.structural)
	current := after
	if j.old.version.Name != j.next.version.Name {
		// A read applies only the stored version's defaults, so even an empty
		// patch changes the object, by adding the new version's.
		current = copyMap(after)
	}
	j.next.applyDefaults(after)

	faults := j.next.faults(after)
	return Effect{
		Pruned:  pruned,
		Invalid: problems(j.newFaults(before, faults)),
		Refused: problems(j.next.refusals(after, current, faults)),
	}
}

// Sanitize returns a copy of obj without the unknown fields and the nulls that
// a create would drop, and that server-side apply would refuse. It adds no defaults.
func (j *Checker) Sanitize(obj *unstructured.Unstructured) *unstructured.Unstructured {
	clean := copyObject(obj)
	j.next.pruneRequest(clean.Object) // Malformed metadata stays, for the server to name.
	return clean
}

func (j *Checker) newFaults(before map[string]any, faults []fault) []fault {
	if len(faults) == 0 {
		return nil
	}
	known := map[faultID]bool{}
	for _, f := range j.old.faults(before) {
		known[f.id()] = true
	}
	return slices.DeleteFunc(slices.Clone(faults), func(f fault) bool { return known[f.id()] })
}

func (j *Checker) created(obj map[string]any) Effect {
	ignoresStatus := subresourcesOf(j.next.version).Status != nil
	before := copyStored(obj)
	if ignoresStatus {
		delete(before, "status")
	}
	after := copyMap(before)
	after["apiVersion"] = j.apiVersion
	malformed := j.next.pruneRequest(after)
	pruned := lostValues(before, after, nil)
	j.next.applyDefaults(after)
	if ignoresStatus {
		delete(after, "status") // It may have a default.
	}
	invalid := problems(slices.Concat(malformed, j.next.faults(after), j.next.transitionRules.check(after, nil)))
	return Effect{Pruned: pruned, Invalid: invalid, Refused: slices.Clone(invalid)}
}
