package crd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Change is one difference between two specs.
type Change struct {
	// Version is empty for a change to the whole CRD, and Path for one that is
	// not about a field of the objects.
	Version, Path, Detail string
	// Removes is set when a field is gone, or a version is gone or no longer served.
	// CanHurt is set when an object that was valid could lose a value or turn invalid.
	Removes, CanHurt bool
}

// Compare lists every change from old's spec to next's. It errs towards
// CanHurt, so where no change has it, no object needs to be read.
func Compare(old, next *Definition) []Change {
	changes := slices.Concat(compareNames(old, next), compareConversion(old, next), compareStorage(old, next))
	if was := old.Spec.PreserveUnknownFields; was != next.Spec.PreserveUnknownFields {
		changes = append(changes, Change{Detail: fmt.Sprintf("preserveUnknownFields %t → %t", was, !was), CanHurt: was})
	}
	for i := range old.Spec.Versions {
		changes = append(changes, compareVersion(old, next, &old.Spec.Versions[i])...)
	}
	for _, v := range next.Spec.Versions {
		if findVersion(old, v.Name) == nil {
			changes = append(changes, Change{Version: v.Name, Detail: "added"})
		}
	}
	if !slices.Equal(sharedVersions(old, next), sharedVersions(next, old)) {
		changes = append(changes, Change{Detail: "versions reordered"})
	}
	slices.SortFunc(changes, func(a, b Change) int {
		return cmp.Or(cmp.Compare(a.Version, b.Version), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Detail, b.Detail))
	})
	return changes
}

func sharedVersions(d, other *Definition) []string {
	return versionsWhere(d, func(v *apiVersion) bool { return findVersion(other, v.Name) != nil })
}

func compareNames(old, next *Definition) (changes []Change) {
	note := func(what, was, is string, hurts bool) {
		if was != is {
			changes = append(changes, Change{Detail: transition(what, was, is), CanHurt: hurts})
		}
	}
	a := old.Spec.Names
	b := next.Spec.Names
	note("group", old.Spec.Group, next.Spec.Group, true)
	note("scope", string(old.Spec.Scope), string(next.Spec.Scope), true)
	note("kind", a.Kind, b.Kind, true)
	note("plural", a.Plural, b.Plural, true)
	note("singular", a.Singular, b.Singular, false)
	note("list kind", a.ListKind, b.ListKind, false)
	note("short names", strings.Join(a.ShortNames, ","), strings.Join(b.ShortNames, ","), false)
	note("categories", strings.Join(a.Categories, ","), strings.Join(b.Categories, ","), false)
	return changes
}

func compareConversion(old, next *Definition) []Change {
	was := conversionOf(old)
	is := conversionOf(next)
	switch {
	case was.Strategy != is.Strategy:
		// Without the webhook, an object of any version is merely relabelled.
		hurts := UsesWebhook(old) && slices.ContainsFunc(old.Spec.Versions, func(v apiVersion) bool {
			return len(harmOfMove(old, next, &v)) > 0
		})
		return []Change{{Detail: transition("conversion", string(was.Strategy), string(is.Strategy)), CanHurt: hurts}}
	case !same(was, is):
		return []Change{{Detail: "conversion webhook changed"}}
	}
	return nil
}

func compareStorage(old, next *Definition) []Change {
	was := StorageVersion(old)
	is := StorageVersion(next)
	if was == is {
		return nil
	}
	harm := harmOfMove(old, next, findVersion(old, was))
	changes := []Change{{Detail: transition("storage", was, is), CanHurt: len(harm) > 0}}
	if DeclaresWebhook(next) {
		return changes // The webhook may well carry each field across.
	}
	for _, c := range harm {
		c.Detail += ", compared with " + was
		changes = append(changes, c)
	}
	return changes
}

// harmOfMove lists what could hurt an object of one of old's versions once it
// is relabelled as next's storage version.
func harmOfMove(old, next *Definition, from *apiVersion) []Change {
	to := findVersion(next, StorageVersion(next))
	if from == nil || to == nil {
		return nil
	}
	changes := append(compareSchemas(to.Name, rootOf(old, from), rootOf(next, to), from.Name != to.Name), compareSubresources(from, to)...)
	return slices.DeleteFunc(changes, func(c Change) bool { return !c.CanHurt })
}

func compareVersion(old, next *Definition, was *apiVersion) []Change {
	is := findVersion(next, was.Name)
	if is == nil {
		return []Change{{Version: was.Name, Detail: "removed", Removes: true, CanHurt: len(harmOfMove(old, next, was)) > 0}}
	}
	changes := append(compareSchemas(is.Name, rootOf(old, was), rootOf(next, is), false), compareSubresources(was, is)...)
	note := func(differs bool, detail string) {
		if differs {
			changes = append(changes, Change{Version: is.Name, Detail: detail})
		}
	}
	if was.Served && !is.Served {
		changes = append(changes, Change{Version: is.Name, Detail: "no longer served", Removes: true})
	}
	note(!was.Served && is.Served, "now served")
	note(was.Deprecated != is.Deprecated, nowOrNoLonger(is.Deprecated, "deprecated"))
	note(was.Deprecated == is.Deprecated && !same(was.DeprecationWarning, is.DeprecationWarning), "deprecation warning changed")
	note(!same(was.AdditionalPrinterColumns, is.AdditionalPrinterColumns), "printer columns changed")
	note(!same(was.SelectableFields, is.SelectableFields), "selectable fields changed")
	return changes
}

func compareSubresources(old, next *apiVersion) (changes []Change) {
	was := subresourcesOf(old)
	is := subresourcesOf(next)
	if (was.Status == nil) != (is.Status == nil) {
		changes = append(changes, Change{Version: next.Name, Detail: "status subresource " + verb(was.Status != nil, is.Status != nil)})
	}
	if !same(was.Scale, is.Scale) {
		// The server validates the fields that a scale subresource points at.
		changes = append(changes, Change{Version: next.Name, Detail: "scale subresource " + verb(was.Scale != nil, is.Scale != nil), CanHurt: is.Scale != nil})
	}
	return changes
}

func transition(what, was, is string) string {
	return what + " " + cmp.Or(was, "none") + " → " + cmp.Or(is, "none")
}

func nowOrNoLonger(is bool, what string) string {
	if is {
		return "now " + what
	}
	return "no longer " + what
}

func verb(had, has bool) string {
	switch {
	case !had:
		return "added"
	case !has:
		return "removed"
	}
	return "changed"
}

// String reads "v1 spec.colour: removed".
func (c Change) String() string {
	return strings.TrimPrefix(strings.TrimSpace(c.Version+" "+c.Path)+": "+c.Detail, ": ")
}
