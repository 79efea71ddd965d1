package export

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/doing/source"
)

// switchOn turns on each switch that adds CRDs to a chart whose templates give
// none. It overrules the user only where there would be nothing to export.
func (in *input) switchOn(ctx context.Context, r *model.Rendered) *model.Rendered {
	if len(templatedCRDs(r)) > 0 {
		return r
	}
	paths := source.SwitchCandidates(r, false)
	// Of two switches for the same CRDs the first wins, and installCRDs is the deprecated one.
	slices.SortStableFunc(paths, func(a, b source.ValuePath) int { return strings.Compare(a.String(), b.String()) })
	for _, path := range paths {
		if _, chosen, _ := unstructured.NestedFieldNoCopy(in.values, path...); chosen && len(crdsOf(r)) > 0 {
			continue
		}
		// A value that breaks the chart is no switch.
		if next, err := in.render(ctx, path.Set(r.Values, true)); err == nil && len(crdsOf(next)) > len(crdsOf(r)) {
			in.note("%s", source.TurnedOn(path.String()))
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
	paths := source.SwitchCandidates(r, true)
	// crds.install comes before crds.groups.policies.
	slices.SortStableFunc(paths, func(a, b source.ValuePath) int { return len(a) - len(b) })
	for _, path := range paths {
		if len(templatedCRDs(r)) == 0 {
			break
		}
		next, err := in.render(ctx, path.Set(r.Values, false))
		if err == nil && len(templatedCRDs(next)) < len(templatedCRDs(r)) && keeps(next, on) {
			in.note("The release has its CRDs turned off with %s=false.", path)
			r = next
		}
	}
	return r.Values, templatedCRDs(r), nil
}

// keeps tells a CRD switch from one that also turns off a part of the operator. An object that differs between renders does not count.
func keeps(r *model.Rendered, on rendering) bool {
	texts := textsOf(r)
	again := textsOf(on.again)
	for id, want := range textsOf(on.Rendered) {
		if want == again[id] && texts[id] != want {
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
