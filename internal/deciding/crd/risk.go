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
}

// Risks lists how writing next in place of live could hurt objects, starting
// with those of the version in which they read best.
func Risks(live, next *Definition) (risks []Risk) {
	narrows := func(v *apiVersion) bool {
		return findVersion(next, v.Name) != nil && slices.ContainsFunc(compareVersion(live, next, v), func(c Change) bool { return c.CanHurt })
	}
	home, storage := readable(live), StorageVersion(next)
	if home == nil {
		if slices.ContainsFunc(Compare(live, next), func(c Change) bool { return c.CanHurt }) {
			return []Risk{{}}
		}
		return nil
	}
	if narrows(home) {
		risks = append(risks, Risk{From: home.Name, To: home.Name})
	}
	// Without a webhook, an object's next write stores it under another name and nothing more.
	moves := StorageVersion(live) != storage || UsesWebhook(live) || narrows(findVersion(live, storage))
	if !UsesWebhook(next) && home.Name != storage && moves && len(harmOfMove(live, next, home)) > 0 {
		risks = append(risks, Risk{From: home.Name, To: storage})
	}
	for _, v := range live.Spec.Versions {
		if v.Served && v.Name != home.Name && narrows(&v) {
			risks = append(risks, Risk{From: v.Name, To: v.Name})
		}
	}
	return risks
}

// MigrationRisks lists how rewriting a CRD's objects in its storage version could hurt them.
func MigrationRisks(d *Definition) (risks []Risk) {
	for _, name := range Stored(d) {
		if v := findVersion(d, name); !UsesWebhook(d) && v != nil && v.Served && !v.Storage && len(harmOfMove(d, d, v)) > 0 {
			risks = append(risks, Risk{From: name, To: StorageVersion(d), LossOnly: true})
		}
	}
	return risks
}

// Alike reports whether objects of two of a CRD's versions have the same shape, and so need no conversion.
func Alike(d *Definition, a, b string) bool {
	x, y := findVersion(d, a), findVersion(d, b)
	fits := func(from, to *apiVersion) bool {
		return !slices.ContainsFunc(compareSchemas(to.Name, rootOf(d, from), rootOf(d, to), true), func(c Change) bool { return c.CanHurt })
	}
	return a == b || x != nil && y != nil && fits(x, y) && fits(y, x)
}

// readable is model.Readable for a parsed CRD. It is nil if no version is served.
func readable(d *Definition) (best *apiVersion) {
	for i := range d.Spec.Versions {
		if v := &d.Spec.Versions[i]; v.Served && (best == nil || v.Storage) {
			best = v
		}
	}
	return best
}

// UnderStatus reports whether a path of a Effect is one that a controller writes again.
func UnderStatus(path string) bool { return path == "status" || strings.HasPrefix(path, "status.") }
