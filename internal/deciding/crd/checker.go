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
	c := &Checker{apiVersion: next.Spec.Group + "/" + to}
	var err error
	c.next, err = newValidator(next, to, release(minor))
	if err != nil {
		return nil, err
	}
	if old != nil {
		c.old, err = newValidator(old, from, release(minor))
		if err != nil {
			return nil, err
		}
		if from == to {
			c.screen = newScreen(old, next, to, release(minor))
		}
	}
	return c, nil
}

// passes is a quick look. It is true of most objects whose Effect has neither
// Pruned nor Invalid, and of no other.
func (c *Checker) passes(obj map[string]any) bool { return c.screen != nil && c.screen.passes(obj) }

// Object checks one object. It is safe for concurrent use.
func (c *Checker) Object(obj map[string]any) Effect {
	if c.old == nil {
		return c.created(obj)
	}
	// An object from a file has yet to become what old would have stored.
	before := copyStored(obj)
	c.old.pruneStored(before)
	c.old.applyDefaults(before)

	after := copyMap(before)
	after["apiVersion"] = c.apiVersion
	c.next.pruneStored(after)
	pruned := lostValues(before, after, c.old.structural)
	current := after
	if c.old.version.Name != c.next.version.Name {
		// A read applies only the stored version's defaults, so even an empty
		// patch changes the object, by adding the new version's.
		current = copyMap(after)
	}
	c.next.applyDefaults(after)

	faults := c.next.faults(after)
	return Effect{
		Pruned:  pruned,
		Invalid: problems(c.newFaults(before, faults)),
		Refused: problems(c.next.refusals(after, current, faults)),
	}
}

// Sanitize returns a copy of obj without the unknown fields and the nulls that
// a create would drop, and that server-side apply would refuse. It adds no defaults.
func (c *Checker) Sanitize(obj *unstructured.Unstructured) *unstructured.Unstructured {
	clean := obj.DeepCopy()
	c.next.pruneRequest(clean.Object) // Malformed metadata stays, for the server to name.
	return clean
}

func (c *Checker) newFaults(before map[string]any, faults []fault) []fault {
	if len(faults) == 0 {
		return nil
	}
	known := map[fault]bool{}
	for _, f := range c.old.faults(before) {
		known[f.id()] = true
	}
	return slices.DeleteFunc(slices.Clone(faults), func(f fault) bool { return known[f.id()] })
}

func (c *Checker) created(obj map[string]any) Effect {
	ignoresStatus := subresourcesOf(c.next.version).Status != nil
	before := copyStored(obj)
	if ignoresStatus {
		delete(before, "status")
	}
	after := copyMap(before)
	after["apiVersion"] = c.apiVersion
	malformed := c.next.pruneRequest(after)
	pruned := lostValues(before, after, nil)
	c.next.applyDefaults(after)
	if ignoresStatus {
		delete(after, "status") // It may have a default.
	}
	invalid := problems(slices.Concat(malformed, c.next.faults(after), c.next.transitionRules.check(after, nil)))
	return Effect{Pruned: pruned, Invalid: invalid, Refused: slices.Clone(invalid)}
}
