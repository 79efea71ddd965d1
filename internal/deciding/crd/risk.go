package crd

import (
	"slices"
	"strings"
)

// Risk says that objects, read in one version, may not fit the schema that they get.
type Risk struct {
	// From is empty if the CRD serves no version to read them in.
	From, To string
	// LossOnly ignores validity: From may not be the version that an object is stored in.
	LossOnly bool
	// Rewrite says that a migration writes each object, which the server may refuse.
	Rewrite bool
}

// Risks lists how writing next in place of live could hurt objects, starting
// with those of the version in which they read best.
func Risks(live, next *Definition) (risks []Risk) {
	startsPruning := live.Spec.PreserveUnknownFields && !next.Spec.PreserveUnknownFields
	narrows := func(v *apiVersion) bool {
		return findVersion(next, v.Name) != nil && (startsPruning || CanHurt(compareVersion(live, next, v)))
	}
	readable := findVersion(live, Readable(live))
	if readable == nil {
		if CanHurt(Compare(live, next)) {
			return []Risk{{}}
		}
		return nil
	}
	if narrows(readable) {
		risks = append(risks, Risk{From: readable.Name, To: readable.Name})
	}
	// Without a webhook, an object's next write stores it under another name and nothing more.
	storage := StorageVersion(next)
	moves := StorageVersion(live) != storage || UsesWebhook(live) || narrows(findVersion(live, storage))
	if !DeclaresWebhook(next) && readable.Name != storage && moves && (startsPruning || len(harmOfMove(live, next, readable)) > 0) {
		risks = append(risks, Risk{From: readable.Name, To: storage})
	}
	for _, v := range live.Spec.Versions {
		if v.Served && v.Name != readable.Name && narrows(&v) {
			risks = append(risks, Risk{From: v.Name, To: v.Name})
		}
	}
	return risks
}

// MigrationRisks lists what a CRD's objects could lose when they are rewritten in its storage version.
func MigrationRisks(d *Definition) (risks []Risk) {
	for _, name := range OldStored(d) {
		if !UsesWebhook(d) && Serves(d, name) && len(harmOfMove(d, d, findVersion(d, name))) > 0 {
			risks = append(risks, Risk{From: name, To: StorageVersion(d), LossOnly: true})
		}
	}
	return risks
}

// CanHurt reports whether any of the changes can.
func CanHurt(changes []Change) bool {
	return slices.ContainsFunc(changes, func(c Change) bool { return c.CanHurt })
}

// Alike reports whether objects of two of a CRD's versions have the same shape, and so need no conversion.
func Alike(d *Definition, a, b string) bool {
	x := findVersion(d, a)
	y := findVersion(d, b)
	fits := func(from, to *apiVersion) bool {
		return !CanHurt(compareSchemas(to.Name, rootOf(d, from), rootOf(d, to), true))
	}
	return a == b || x != nil && y != nil && fits(x, y) && fits(y, x)
}

// Readable is model.Readable for a parsed CRD. It is empty if no version is served.
func Readable(d *Definition) (version string) {
	for _, v := range d.Spec.Versions {
		if v.Served && (version == "" || v.Storage) {
			version = v.Name
		}
	}
	return version
}

// UnderStatus reports whether a path of an Effect is one that a controller writes again.
func UnderStatus(path string) bool { return path == "status" || strings.HasPrefix(path, "status.") }
