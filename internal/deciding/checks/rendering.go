package checks

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/values"
)

var renderDiffers = Pass{
	Check: check.Check{
		Name:    "render-differs",
		Summary: "The same chart and values render otherwise than the deployed revision.",
		Doc:     "The usual causes are a random password or CA, a `lookup`, a cluster that serves other APIs, and a null among the defaults, which Helm 4 drops and Helm 3 kept. The finding names the fields. Pods that do not restart keep the old contents.",
	},
	On:  OnDeploy,
	Run: checkRendering,
}

// checkRendering finds the changes that neither the chart nor the values account for.
func checkRendering(c check.Check, e pass.Env, o outline.Outline) {
	deployed := e.Deployed
	again := e.AsDeployed
	if again == nil || deployed == nil || deployed.Extra.OnlyCRDs || again.Chart.Metadata.Version == model.NoVersion ||
		!values.Equal(deployed.Config, again.Values) ||
		!slices.ContainsFunc(o.Objects.Manifest(), outline.Object.Writes) && len(o.Pruning.Deletions) == 0 || !values.SameChart(deployed.Chart, again.Chart) {
		return
	}
	warn := func(id model.ObjectID, field, what string) {
		e.Add(c.At(field).Warn(id, fmt.Sprintf("The same chart and values as in revision %d now %s.", deployed.Version, what),
			"set what the chart leaves to chance, to a null default or to the cluster. Pods that do not restart keep the old contents."))
	}
	wanted := o.Objects.ByID()
	rendered := sets.New(model.IDs(again.Objects)...)
	for _, now := range again.Objects {
		if planned := wanted[now.ID]; planned == nil || !planned.Writes() || now.OutsideManifest {
			continue
		}
		if stored, found := deployed.Find(now.ID); !found && !now.AmongCRDs() {
			warn(now.ID, "", "render it, and did not then")
		} else if paths := renderedOtherwise(stored, now); len(paths) > 0 {
			warn(now.ID, paths[0], "render other contents for "+model.Few(paths))
		}
	}
	for _, id := range outline.IDs(o.Pruning.Deletions) {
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
	path := crd.CABundlePath
	if bundle := model.Text(now.Body.Object, path...); bundle != "" && bundle != model.Text(stored.Body.Object, path...) {
		return []string{strings.Join(path, ".")}
	}
	return nil
}
