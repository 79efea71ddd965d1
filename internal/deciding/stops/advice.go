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

// Advise puts stops before the findings of the plan that goes to the last of some versions at once, and in place of the
// fixes that they make needless. It says nothing if it finds no way there, or none that is better than that plan.
func Advise(findings []model.Finding, versions []string, try Try) []model.Finding {
	blocked := slices.ContainsFunc(findings, MayHelp)
	way := Find(versions, try)
	if way.Next != "" && blocked {
		way = Find(versions, byCRDs(try))
	}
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
	advice := check.NeedsStops.Block(model.ObjectID{}, "Version "+way.Stops[last]+" cannot be reached in one upgrade. It can by way of "+via+"."+obstacle(way.Stops[:last], try),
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

// byCRDs passes over the blockers that no choice of stops takes away, unless they keep a version from being judged.
func byCRDs(try Try) Try {
	return func(via []string, to string) Leg {
		leg := try(via, to)
		leg.Blockers = slices.DeleteFunc(slices.Clone(leg.Blockers), func(f model.Finding) bool {
			return !MayHelp(f) && !slices.Contains([]string{check.Unread.Name, check.Unreadable.Name, check.Forbidden.Name}, f.Check)
		})
		return leg
	}
}

// obstacle is a line on the first of some stops that has a blocker of its own, or "".
func obstacle(stops []string, try Try) string {
	for i, stop := range stops {
		if blockers := legAfter(stops[:i], stop, try).Blockers; len(blockers) > 0 {
			return "\nThe upgrade to " + stop + " is blocked too, by " + blockers[0].Check + ", and its plan gives the fix."
		}
	}
	return ""
}
