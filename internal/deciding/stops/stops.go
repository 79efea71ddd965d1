// Package stops finds how far a release can be upgraded, and by way of which versions.
package stops

import (
	"slices"

	"github.com/Masterminds/semver/v3"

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

// Try returns what the upgrade to a version meets, after those to some stops.
type Try func(via []string, to string) Leg

// Way is how far some upgrades in a row get.
type Way struct {
	// Stops end with the furthest version that can be reached.
	Stops []string
	// OneWay are those of them that no rollback comes back from, and Migrate has the Legs' for each.
	OneWay  []string
	Migrate map[string][]string
	// Next is the first version after the Stops, unless there is none, and Blockers keep the release from it.
	Next     string
	Blockers []model.Finding
}

// Find goes as far as it safely can in each upgrade, and takes a one-way upgrade only to the very next version.
// Each upgrade of its answer has been tried.
func Find(versions []string, try Try) (way Way) {
	for len(versions) > 0 {
		at, leg := furthest(versions, func(to string) Leg { return legAfter(way.Stops, to, try) })
		stop := versions[at]
		if len(leg.Blockers) > 0 {
			way.Next = stop
			way.Blockers = leg.Blockers
			break
		}
		way.add(stop, leg)
		versions = versions[at+1:]
	}
	return way
}

func (way *Way) add(stop string, leg Leg) {
	way.Stops = append(way.Stops, stop)
	if leg.OneWay {
		way.OneWay = append(way.OneWay, stop)
	}
	if len(leg.Migrate) == 0 {
		return
	}
	if way.Migrate == nil {
		way.Migrate = map[string][]string{}
	}
	way.Migrate[stop] = leg.Migrate
}

// furthest returns the index of the last safe version or, if none is, of the first. It tries the last
// version and then bisects, so it takes what blocks one version to block the later ones too.
func furthest(versions []string, try func(to string) Leg) (int, Leg) {
	reached := 0 // how many of the versions
	unsafe := len(versions) + 1
	legs := map[int]Leg{}
	for n := len(versions); unsafe-reached > 1; n = (reached + unsafe) / 2 {
		legs[n-1] = try(versions[n-1])
		if legs[n-1].safe() {
			reached = n
		} else {
			unsafe = n
		}
	}
	at := max(0, reached-1)
	return at, legs[at]
}

// legAfter adds the blockers that only a plan against the cluster finds, and that no stop takes away.
func legAfter(via []string, to string, try Try) Leg {
	leg := try(via, to)
	if len(via) > 0 && len(leg.Blockers) == 0 {
		leg.Blockers = slices.DeleteFunc(slices.Clone(try(nil, to).Blockers), MayHelp)
	}
	return leg
}
