package source

import (
	"context"
	"regexp"
	"slices"

	"helm.sh/helm/v4/pkg/chart/common/util"
	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// RenderWithCRDs is Render, with the CRDs that the chart's first switch adds if it renders none.
func (s *Source) RenderWithCRDs(ctx context.Context, t Target) (*model.Rendered, error) {
	out, err := s.Render(ctx, t)
	if err != nil || len(out.Switches) == 0 {
		return out, err
	}
	on := out.Switches[0]
	out.Objects = append(out.Objects, on.CRDs...)
	out.Switches = nil
	out.Findings = append(out.Findings, check.CRDSwitch.Note(model.ObjectID{}, TurnedOn(on.Value)))
	return out, nil
}

// TurnedOn tells the user that refit has set a switch.
func TurnedOn(path string) string { return "The chart's CRDs were turned on with " + path + "=true." }

// SwitchCandidates lists a chart's values that are in that position and whose paths mention CRDs.
func SwitchCandidates(r *model.Rendered, on bool) []ValuePath {
	all, _ := util.CoalesceValues(r.Chart, r.Values) // the render has just coalesced the same values
	return candidates(all, nil, on)
}

// findSwitches returns the candidates that make a chart without CRDs render some.
func (s *Source) findSwitches(ctx context.Context, t Target, plain *model.Rendered, defaults map[string]any) (switches []model.Switch) {
	if len(candidates(plain.Values, nil, false)) == 0 && !hasCandidate(plain.Chart, nil) {
		return nil // coalescing copies all the values
	}
	for _, path := range SwitchCandidates(plain, false) {
		out, err := s.renderChart(ctx, t, path.Set(plain.Values, true), defaults, postRenderer{})
		if err != nil { // a value that breaks the chart is no switch
			continue
		}
		if crds := out.CRDs(); len(crds) > 0 {
			switches = append(switches, model.Switch{Value: path.String(), CRDs: crds})
		}
	}
	return switches
}

func hasCandidate(ch *chart.Chart, parent ValuePath) bool {
	return len(candidates(ch.Values, parent, false)) > 0 || slices.ContainsFunc(ch.Dependencies(), func(sub *chart.Chart) bool {
		return hasCandidate(sub, append(slices.Clone(parent), sub.Name()))
	})
}

var aboutCRDs = regexp.MustCompile(`(?i)crd|customresource`)

func candidates(values map[string]any, parent ValuePath, on bool) (paths []ValuePath) {
	Leaves(values, parent, func(path ValuePath, value any) {
		if value == on && aboutCRDs.MatchString(path.String()) {
			paths = append(paths, path)
		}
	})
	return paths
}
