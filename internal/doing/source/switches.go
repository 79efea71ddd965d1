package source

import (
	"context"
	"maps"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common/util"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

func crdsOf(r *model.Rendered) []model.Object {
	objects := slices.Clone(r.Objects)
	for _, h := range r.Hooks {
		objects = append(objects, h.Object)
	}
	return slices.DeleteFunc(objects, func(o model.Object) bool { return !model.Is(o.ID, model.CRD) })
}

// findSwitches tries each false value whose path mentions CRDs, and returns
// those that make the chart render some.
func (s *Source) findSwitches(ctx context.Context, t Target, plain *model.Rendered, defaults map[string]any) []model.Switch {
	if len(candidates(plain.Values, nil)) == 0 && !hasCandidate(plain.Chart, nil) {
		return nil // coalescing copies all the values
	}
	all, err := util.CoalesceValues(plain.Chart, plain.Values)
	if err != nil {
		return nil // the render has just coalesced the same values
	}
	var switches []model.Switch
	for _, path := range candidates(all, nil) {
		var on any = true
		for _, name := range slices.Backward(path) {
			on = map[string]any{name: on}
		}
		values := loader.MergeMaps(plain.Values, on.(map[string]any))
		// A value that breaks the chart is no switch, so an error says nothing new.
		if out, err := s.renderChart(ctx, t, values, defaults, postRenderer{}); err == nil && len(crdsOf(out)) > 0 {
			switches = append(switches, model.Switch{Value: strings.Join(path, "."), CRDs: crdsOf(out)})
		}
	}
	return switches
}

func hasCandidate(ch *chart.Chart, parent []string) bool {
	return len(candidates(ch.Values, parent)) > 0 || slices.ContainsFunc(ch.Dependencies(), func(sub *chart.Chart) bool {
		return hasCandidate(sub, append(slices.Clone(parent), sub.Name()))
	})
}

func candidates(values map[string]any, parent []string) [][]string {
	var paths [][]string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		path := append(slices.Clone(parent), name)
		text := strings.ToLower(strings.Join(path, "."))
		if table, ok := values[name].(map[string]any); ok {
			paths = append(paths, candidates(table, path)...)
		} else if values[name] == false && (strings.Contains(text, "crd") || strings.Contains(text, "customresource")) {
			paths = append(paths, path)
		}
	}
	return paths
}
