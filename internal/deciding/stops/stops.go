// Package stops finds how far a release can be upgraded, and by way of which versions.
package stops

import (
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Candidates returns, oldest first, the newest patch of each minor version after the installed one. It leaves out pre-releases.
// Unless last is empty, they end with that.
func Candidates(published []string, installed, last string) (versions []string) {
	from, err := semver.NewVersion(installed)
	limit, _ := semver.NewVersion(last)
	var all []*semver.Version
	for _, text := range published {
		if v, invalid := semver.NewVersion(text); err == nil && invalid == nil && v.Prerelease() == "" && v.GreaterThan(from) && (limit == nil || v.LessThan(limit)) {
			all = append(all, v)
		}
	}
	slices.SortFunc(all, (*semver.Version).Compare)
	if limit != nil && err == nil && limit.GreaterThan(from) {
		all = append(all, limit)
	}
	for i, v := range all {
		if i+1 == len(all) || all[i+1].Major() != v.Major() || all[i+1].Minor() != v.Minor() {
			versions = append(versions, v.Original())
		}
	}
	return versions
}

// Try returns the blockers of an upgrade to a version: from a stop or, for "", from the release as it is.
type Try func(from, to string) []model.Finding

// Way is how far some upgrades in a row get.
type Way struct {
	// Stops end with the furthest version that can be reached.
	Stops []string
	// Next is the first version after those, unless there is none, and Blockers keep the release from it.
	Next     string
	Blockers []model.Finding
}

// Find goes as far as it can in each upgrade. It tries the last version and then bisects, so it takes what blocks
// one version to block the later ones too. Each upgrade of its answer has been tried.
func Find(versions []string, try Try) (way Way) {
	for from := ""; len(versions) > 0; {
		reached := 0 // how many of the versions
		blocked := len(versions) + 1
		var blockers []model.Finding
		for at := len(versions); blocked-reached > 1; at = (reached + blocked) / 2 {
			if found := try(from, versions[at-1]); len(found) == 0 {
				reached = at
			} else {
				blocked = at
				blockers = found
			}
		}
		if reached == 0 {
			way.Next = versions[0]
			way.Blockers = blockers
			return way
		}
		from = versions[reached-1]
		way.Stops = append(way.Stops, from)
		versions = versions[reached:]
	}
	return way
}

// Blockers returns the findings that keep a release from a version, and not those that any version would meet.
func Blockers(findings []model.Finding) []model.Finding {
	anyVersion := []check.Check{check.GitOpsManaged, check.PendingRelease, check.Forbidden, check.NoLease, check.BackupRefused}
	return slices.DeleteFunc(slices.Clone(findings), func(f model.Finding) bool {
		return f.Severity != model.Blocker || slices.ContainsFunc(anyVersion, func(c check.Check) bool { return c.Name == f.Check })
	})
}

// MayHelp reports whether a blocker is one that a version in between can take away.
func MayHelp(f model.Finding) bool {
	return f.Severity == model.Blocker && slices.Contains([]string{check.VersionGap.Name, check.FieldInUse.Name, check.ObjectInvalid.Name, check.VersionSkipped.Name}, f.Check)
}

// Advise puts the stops before a plan's findings, and in place of the fixes that they make needless.
func Advise(findings []model.Finding, stops []string) []model.Finding {
	last := len(stops) - 1
	advice := check.NeedsStops.Block(model.ObjectID{}, "Version "+stops[last]+" cannot be reached in one upgrade. It can by way of "+strings.Join(stops[:last], ", then ")+".",
		"first upgrade with {option}, and let the operator run.", check.Option("version", stops[0]))
	findings = slices.Clone(findings)
	for i, f := range findings {
		if MayHelp(f) {
			findings[i].Fix = ""
			findings[i].Remedy = model.Remedy{}
			findings[i].Cause = "That is what one upgrade would do to their objects."
		}
	}
	return append([]model.Finding{advice}, findings...)
}
