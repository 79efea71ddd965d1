package operators

import (
	"fmt"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// oneMinorAtATime are the charts whose projects support no longer upgrade.
var oneMinorAtATime = []string{"longhorn"}

// CheckJump holds an upgrade of a chart to its project's own rule.
func CheckJump(chart, from, to string) []model.Finding {
	old, _ := semver.NewVersion(from)
	next, _ := semver.NewVersion(to)
	if !slices.Contains(oneMinorAtATime, chart) || old == nil || next == nil || old.Major() != next.Major() || next.Minor() <= old.Minor()+1 {
		return nil
	}
	return []model.Finding{check.VersionSkipped.For(chart).Block(model.ObjectID{}, fmt.Sprintf("%s is upgraded one minor version at a time, and this goes from %s to %s.", chart, from, to),
		fmt.Sprintf("go to %d.%d first, or {option}.", old.Major(), old.Minor()+1), check.VersionSkipped.Allow())}
}
