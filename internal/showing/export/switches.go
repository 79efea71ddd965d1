package export

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// valuePath leads to a chart value. A key may itself hold dots.
type valuePath []string

func (p valuePath) String() string { return strings.Join(p, ".") }

// set returns values with the one at p replaced.
func (p valuePath) set(values map[string]any, on bool) map[string]any {
	overlay := map[string]any{p[len(p)-1]: on}
	for _, key := range slices.Backward(p[:len(p)-1]) {
		overlay = map[string]any{key: overlay}
	}
	return loader.MergeMaps(values, overlay)
}

// leaves calls visit for each value that is not a map, in sorted order.
func leaves(values map[string]any, parent valuePath, visit func(valuePath, any)) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		path := append(slices.Clone(parent), key)
		if table, ok := values[key].(map[string]any); ok {
			leaves(table, path, visit)
		} else {
			visit(path, values[key])
		}
	}
}

var aboutCRDs = regexp.MustCompile(`(?i)crd|customresource`)

// switches lists the values in that position whose paths mention CRDs, the
// shortest first: crds.install comes before crds.groups.policies.
func switches(r *model.Rendered, on bool) (paths []valuePath) {
	all, err := util.CoalesceValues(r.Chart, r.Values)
	if err != nil {
		return nil // the render has just coalesced the same values
	}
	leaves(all, nil, func(path valuePath, value any) {
		if value == on && aboutCRDs.MatchString(path.String()) {
			paths = append(paths, path)
		}
	})
	slices.SortStableFunc(paths, func(a, b valuePath) int { return len(a) - len(b) })
	return paths
}

// switchOn turns on each switch that adds CRDs to a chart whose templates give
// none. It overrules the user only where there would be nothing to export.
func (in *input) switchOn(ctx context.Context, r *model.Rendered) *model.Rendered {
	if len(templatedCRDs(r)) > 0 {
		return r
	}
	paths := switches(r, false)
	// Of two switches for the same CRDs the first wins, and installCRDs is the deprecated one.
	slices.SortStableFunc(paths, func(a, b valuePath) int { return strings.Compare(a.String(), b.String()) })
	for _, path := range paths {
		if _, chosen, _ := unstructured.NestedFieldNoCopy(in.values, path...); chosen && len(crdsOf(r)) > 0 {
			continue
		}
		// A value that breaks the chart is no switch.
		if next, err := in.render(ctx, path.set(r.Values, true)); err == nil && len(crdsOf(next)) > len(crdsOf(r)) {
			in.note("The chart's CRDs were turned on with %s=true.", path)
			r = next
		}
	}
	return r
}

// switchOff returns the user's values with the chart's CRDs off, and the CRDs
// that its templates give even so.
func (in *input) switchOff(ctx context.Context, on rendering) (values map[string]any, stuck []model.Object, err error) {
	r, err := in.render(ctx, in.values)
	if err != nil {
		return nil, nil, err
	}
	steady := steadyObjects(on)
	for _, path := range switches(r, true) {
		if len(templatedCRDs(r)) == 0 {
			break
		}
		next, err := in.render(ctx, path.set(r.Values, false))
		if err == nil && len(templatedCRDs(next)) < len(templatedCRDs(r)) && keeps(next, steady) {
			in.note("The release has its CRDs turned off with %s=false.", path)
			r = next
		}
	}
	return r.Values, templatedCRDs(r), nil
}

// steadyObjects returns the text of all but the CRDs, or "" for an object that
// differs between renders.
func steadyObjects(r rendering) map[model.ObjectID]string {
	again := textsOf(r.again)
	steady := textsOf(r.Rendered)
	for id, text := range steady {
		if again[id] != text {
			steady[id] = ""
		}
	}
	return steady
}

// keeps tells a CRD switch from one that also turns off a part of the operator.
func keeps(r *model.Rendered, steady map[model.ObjectID]string) bool {
	texts := textsOf(r)
	for id, want := range steady {
		if want != "" && texts[id] != want {
			return false
		}
	}
	return true
}

func textsOf(r *model.Rendered) map[model.ObjectID]string {
	texts := map[model.ObjectID]string{}
	for _, o := range r.Objects {
		if !isCRD(o) && !o.OutsideManifest {
			texts[o.ID] = string(encode(o.Body.Object))
		}
	}
	return texts
}
