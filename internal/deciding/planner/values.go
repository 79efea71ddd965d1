package planner

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/values"
)

// checkValues finds the values that are lost, and those that have no effect.
func checkValues(e env) {
	chart := e.Source.Chart
	if base := e.Previous; base != nil && base.Chart.Name() == chart.Name() {
		if keys := values.Dropped(base.Config, e.Source.Values, chart); len(keys) > 0 {
			e.Add(check.ValuesDropped.At(keys[0]).Warn(whole, fmt.Sprintf("Revision %d set values that this command discards: %s.", base.Version, strings.Join(keys, ", ")),
				"to keep them, set them again or {option}.", check.Option("reset-then-reuse-values", "")))
		}
	}
	for _, slip := range values.Misspelt(e.Source.Values, chart) {
		e.Add(check.UnknownValue.At(slip.Key).Warn(whole, fmt.Sprintf("The chart never mentions %s. Did you mean %s?", slip.Key, slip.Meant), ""))
	}
}

// checkRendering finds the changes that neither the chart nor the values account for.
func checkRendering(e env, o outline) {
	deployed, again := e.Deployed, e.AsDeployed
	if again == nil || deployed == nil || deployed.Extra.OnlyCRDs || again.Chart.Metadata.Version == model.NoVersion ||
		len(deployed.Config)+len(again.Values) > 0 && !values.Same(deployed.Config, again.Values) ||
		!slices.ContainsFunc(o.objects.manifest(), object.writes) && len(o.pruning.deletions) == 0 || !values.SameChart(deployed.Chart, again.Chart) {
		return
	}
	warn := func(id model.ObjectID, field, what string) {
		e.Add(check.RenderDiffers.At(field).Warn(id, fmt.Sprintf("The same chart and values as in revision %d now %s.", deployed.Version, what),
			"set what the chart leaves to chance, to a null default or to the cluster. Pods that do not restart keep the old contents."))
	}
	wanted, rendered := o.objects.byID(), sets.New(model.IDs(again.Objects)...)
	for _, now := range again.Objects {
		if planned := wanted[now.ID]; planned == nil || !planned.writes() || now.OutsideManifest {
			continue
		}
		if stored, found := deployed.Find(now.ID); !found && !now.AmongCRDs() {
			warn(now.ID, "", "render it, and did not then")
		} else if paths := renderedOtherwise(stored, now); len(paths) > 0 {
			warn(now.ID, paths[0], "render other contents for "+model.Few(paths))
		}
	}
	for _, id := range idsOf(o.pruning.deletions) {
		if deployed.Lists(id) && !rendered.Has(id) {
			warn(id, "", "leave it out")
		}
	}
}

func renderedOtherwise(stored, now model.Object) []string {
	if stored.Body == nil {
		return nil
	}
	if !model.Is(now.ID, model.CRD) {
		return fields.Differences(manifest.Protect(stored).Body.Object, manifest.Protect(now).Body.Object)
	}
	// A record has a CRD as it was fitted to the server, so the rest may differ for that alone.
	path := []string{"spec", "conversion", "webhook", "clientConfig", "caBundle"}
	if bundle := model.Text(now.Body.Object, path...); bundle != "" && bundle != model.Text(stored.Body.Object, path...) {
		return []string{strings.Join(path, ".")}
	}
	return nil
}
