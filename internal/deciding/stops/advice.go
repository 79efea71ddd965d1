package stops

import (
	"slices"
	"strings"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// withoutStops has one cause for all the blockers of a check, so that a report folds them.
var withoutStops = map[string]string{
	check.FieldInUse.Name:    "Without a stop, objects would lose fields.",
	check.ObjectInvalid.Name: "Without a stop, objects would become invalid.",
	check.VersionGap.Name:    "Without a stop, nothing is known to convert the objects.",
}

// Advise puts a way's stops before the findings of the plan that goes to its end at once, and in place of the fixes that they
// make needless. It says nothing of a way that ends early, or that is no better than that plan.
func Advise(findings []model.Finding, way Way) []model.Finding {
	blocked := slices.ContainsFunc(findings, MayHelp)
	last := len(way.Stops) - 1
	if way.Next != "" || last < 1 || !blocked && len(way.OneWay) > 0 {
		return findings
	}
	via := strings.Join(way.Stops[:last], ", then ")
	first := check.Option("version", way.Stops[0])
	if !blocked {
		advice := check.NeedsStops.Warn(model.ObjectID{}, "One upgrade to "+way.Stops[last]+" is one-way. By way of "+via+" each keeps serving the API versions that objects are stored in.",
			"{option} first, and move your manifests to the newer API versions there.", first)
		return append([]model.Finding{advice}, findings...)
	}
	advice := check.NeedsStops.Block(model.ObjectID{}, "Version "+way.Stops[last]+" cannot be reached in one upgrade. It can by way of "+via+".",
		"{option} first, and let the operator run.", first)
	findings = slices.Clone(findings)
	for i, f := range findings {
		if MayHelp(f) {
			findings[i].Fix = ""
			findings[i].Remedy = model.Remedy{}
			findings[i].Cause = withoutStops[f.Check]
		}
	}
	return append([]model.Finding{advice}, findings...)
}
