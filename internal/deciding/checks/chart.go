package checks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/pass"
)

var chartChanged = Pass{
	Check: check.Check{
		Name:     "chart-changed",
		Summary:  "The release was installed from a chart of another name, and its workloads would be pruned.",
		Doc:      "This is usually a mistyped release name.",
		Override: "The new chart replaces the old one.",
	},
	On:  OnDeploy,
	Run: checkChart,
}

// checkChart guards against naming the wrong release.
func checkChart(c check.Check, e pass.Env, planned outline.Outline) {
	for _, base := range []*model.Record{e.Base, e.FromBase} {
		workloads := slices.DeleteFunc(outline.IDs(planned.Pruning.Deletions), func(id model.ObjectID) bool { return !model.RollsPods(id) || !base.Lists(id) })
		if len(workloads) > 0 && base.Chart.Name() != e.Source.Chart.Name() {
			e.Add(c.For(base.ID().String()).Block(pass.Whole,
				fmt.Sprintf("Release %s was installed from %q, not %q. Applying this would delete %s.", base.ID(), base.Chart.Name(), e.Source.Chart.Name(), model.FewIDs(workloads)),
				"check the release's name, or {option}.", c.Allow()))
		}
	}
}

var crdSwitch = Pass{Check: check.CRDSwitch, On: OnDeploy, Run: checkSwitches}

// checkSwitches looks for CRDs that a value would turn on, and that the cluster lacks.
func checkSwitches(c check.Check, e pass.Env, planned outline.Outline) {
	var options []model.Option
	var unserved []model.ObjectID
	for _, s := range e.Source.Switches {
		options = append(options, check.Option("set", s.Value+"=true"))
		for _, o := range s.CRDs {
			if !slices.Contains(unserved, o.ID) && len(e.Catalog.Kinds[model.KindOf(o.Body).GroupKind].Versions) == 0 {
				unserved = append(unserved, o.ID)
			}
		}
	}
	fix := ""
	if len(options) > 0 {
		fix = strings.Repeat("{option} or ", len(options)-1) + "{option}."
	}
	if e.Scope == pass.OnlyCRDs && len(planned.Objects) == 0 {
		e.Add(c.Block(pass.Whole, "The source has no CRDs.", fix, options...))
		return
	}
	live := e.Ask.Get(unserved...) // only a CRD that can be read overrules discovery
	if absent := slices.DeleteFunc(unserved, func(id model.ObjectID) bool { return live[id].Value != nil }); len(absent) > 0 {
		e.Add(c.Of(absent).Warn(pass.Whole, "The chart renders no CRDs, and the cluster lacks "+model.FewPaths(absent)+".", fix, options...))
	}
}
