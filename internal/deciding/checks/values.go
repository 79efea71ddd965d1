package checks

import (
	"fmt"
	"strings"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/values"
)

var valuesDropped = Pass{
	Check: check.Check{
		Name:    "values-dropped",
		Summary: "The command discards values that the deployed revision had.",
		Doc:     "As in Helm, one `--set` or `-f` replaces all the earlier values. The finding names the keys and never the values. It leaves out those that equal the chart's defaults.",
	},
	On:  OnDeploy,
	Run: checkDropped,
}

func checkDropped(c check.Check, e pass.Env, _ outline.Outline) {
	if e.Previous == nil || e.Previous.Chart.Name() != e.Source.Chart.Name() {
		return
	}
	if keys := values.Dropped(e.Previous.Config, e.Source.Values, e.Source.Chart); len(keys) > 0 {
		e.Add(c.At(keys[0]).Warn(pass.Whole, fmt.Sprintf("Revision %d set values that this command discards: %s.", e.Previous.Version, strings.Join(keys, ", ")),
			"to keep them, set them again or {option}.", check.Option("reset-then-reuse-values", "")))
	}
}

var unknownValue = Pass{
	Check: check.Check{
		Name:    "unknown-value",
		Summary: "A value's key looks like a misspelling of one of the chart's defaults.",
		Doc:     "It differs from that only in letter case or by one character, and the chart's templates, `values.yaml` and schema never mention it. Keys that differ by a digit, such as `web` and `web2`, do not count.",
	},
	On:  OnDeploy | OnMerge,
	Run: checkMisspelt,
}

func checkMisspelt(c check.Check, e pass.Env, _ outline.Outline) {
	if e.Source.Chart == nil {
		return
	}
	for _, slip := range values.Misspelt(e.Source.Values, e.Source.Chart) {
		e.Add(c.At(slip.Key).Warn(pass.Whole, fmt.Sprintf("The chart never mentions %s. Did you mean %s?", slip.Key, slip.Meant), ""))
	}
}

var valueIgnored = Pass{
	Check: check.Check{
		Name:    "value-ignored",
		Summary: "The new chart ignores a value that the old one read.",
		Doc:     "refit renders both charts with and without the value. It tries up to 20 of those that the new chart's defaults lack or that its templates never mention. A record has no sub-charts, so a value of one is found only if its text was in the manifest.",
	},
	On:  OnDeploy | OnMerge,
	Run: checkIgnored,
}

func checkIgnored(c check.Check, e pass.Env, planned outline.Outline) {
	old := planned.Installed
	if old == nil || e.Source.Ignored == nil || old.Name() != e.Source.Chart.Name() || values.SameChart(old, e.Source.Chart) {
		return
	}
	stored := ""
	if e.Previous != nil {
		stored = e.Previous.Manifest
	}
	if keys := e.Source.Ignored(old, stored); len(keys) > 0 {
		e.Add(c.At(keys[0]).Warn(pass.Whole, fmt.Sprintf("Version %s of the chart read these values, and the new one ignores them: %s.", old.Metadata.Version, strings.Join(keys, ", ")),
			"look up their new names in the chart's values.yaml."))
	}
}
