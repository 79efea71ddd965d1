package differential_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// verbAllowances have their rows in the table of differences in docs/helm-cli.md.
var verbAllowances = []allowance{
	{row: "A key that the chart drops from `stringData`", covers: droppedKey, harmless: true},
	{row: "A key that the chart drops from `stringData`", covers: droppedBefore, harmless: true},
	{row: "Cleaning up after a failure", covers: wasThereBefore},
	{row: "Cleaning up after a failure", covers: wasDeployed},
	{row: "A [check](checks.md) finds harm", covers: switchedOn},
	{row: "Cleaning up after a failure", covers: deleteHooksRan},
	{row: "Cleaning up after a failure", covers: replacedAndRolledBack},
	{row: "Hooks in a List", covers: listItem, harmless: true},
	{row: "Hooks in a List", covers: listPrinted, harmless: true},
	{row: "What a failure or `--replace` leaves behind", covers: leftover, harmless: true},
	{row: "What a failure or `--replace` leaves behind", covers: replacedUpgrade},
	{row: "Repeated `env` names; a placeholder `caBundle`", covers: helmFailsWith("duplicate entries for key")},
	{row: "A field is immutable, or has another manager", covers: helmFailsWith("may not specify more than 1 handler type", "may not be specified when `value` is not empty")},
	{row: "What a new revision drops", covers: notPrunedYet},
	{row: "What holds data or is marked `keep`", covers: keptLive},
	{row: "A hook's name is taken", covers: hookRanAgain},
	{row: "A hook's name is taken", covers: leftToHook},
	{row: "A hook's name is taken", covers: inHooksPlace},
	{row: "What holds data or is marked `keep`", covers: keptInCleanUp},
}

// helmFailsWith covers all that follows from an error of Helm's with one of some texts, which refit does not have.
func helmFailsWith(texts ...string) func(turn, difference) bool {
	return func(t turn, _ difference) bool {
		return (!t.refit.Failed || t.chart.Fault != "" || t.atomic()) && slices.ContainsFunc(texts, func(text string) bool {
			return t.helms[0].Failed && strings.Contains(t.helms[0].Stderr, text) && !strings.Contains(t.refit.Stderr, text)
		})
	}
}

// replacedUpgrade covers an install over a revision that is still deployed.
func replacedUpgrade(t turn, d difference) bool {
	deployed := 0
	for _, r := range t.helms[0].After.History {
		if r.Status == "deployed" {
			deployed++
		}
	}
	return t.has("--replace") && deployed == 2 && (d.object == history || d.path == "" && t.refit.After.Objects[d.object] == nil && !t.chart.names(d.object))
}

// droppedBefore is droppedKey for a step that has not put its chart in place.
func droppedBefore(t turn, d difference) bool {
	return (t.refit.Failed || t.has("--dry-run")) && d.object == "Secret/login" && strings.HasPrefix(d.path, ".data.") && t.refit.After.Objects[d.object][d.path] == "" &&
		slices.ContainsFunc(t.earlier, func(s step) bool { return droppedKey(turn{step: s, refit: t.refit}, d) })
}

// inHooksPlace covers an object that Helm cannot write where one of the release's own hooks has left its.
func inHooksPlace(t turn, d difference) bool {
	return helmFailsWith("invalid ownership metadata")(t, d) && slices.ContainsFunc(t.chart.Configs, func(c config) bool {
		return t.helms[0].Before.Objects["ConfigMap/"+c.Name][".metadata.annotations.helm.sh/hook"] != ""
	})
}

func keptInCleanUp(t turn, d difference) bool {
	return t.refit.Failed && t.has("--cleanup-on-fail") && d.path == "" && t.refit.After.Objects[d.object][".metadata.annotations.helm.sh/resource-policy"] == `"keep"`
}

// wasThereBefore covers an object that a hook has deleted, so that Helm takes it for one that the run created.
func wasThereBefore(t turn, d difference) bool {
	return t.refit.Failed && t.has("--cleanup-on-fail") && d.path == "" && t.helms[0].After.Objects[d.object] == nil && t.refit.Before.Objects[d.object] != nil
}

// wasDeployed covers a workload of the deployed revision that was missing. The run has brought it back, and Helm deletes it again.
func wasDeployed(t turn, d difference) bool {
	before := t.helms[0].Before
	return t.refit.Failed && t.has("--cleanup-on-fail") && d.path == "" && strings.HasPrefix(d.object, "Deployment/") && t.helms[0].After.Objects[d.object] == nil &&
		slices.ContainsFunc(t.earlier, func(s step) bool {
			return fmt.Sprint(s.chart.Version, ".0.0") == before.History[before.Revision].Chart && s.chart.names(d.object)
		})
}

// replacedAndRolledBack covers a failed install over a revision that is still deployed, which Helm uninstalls.
func replacedAndRolledBack(t turn, _ difference) bool {
	deployed := slices.ContainsFunc(slices.Collect(maps.Keys(t.refit.Before.History)), func(n int) bool { return t.refit.Before.History[n].Status == "deployed" })
	return deployed && t.has("--replace") && strings.Contains(t.helms[0].Stderr, "has been uninstalled due to") && strings.Contains(t.refit.Stderr, "has been rolled back due to")
}

// deleteHooksRan covers what those did, when Helm has uninstalled a first install.
func deleteHooksRan(t turn, d difference) bool {
	removal := step{verb: uninstall, chart: t.chart, flags: t.flags}
	return strings.Contains(t.helms[0].Stderr, "has been uninstalled due to") && len(removal.hooks()) > 0 && !slices.Contains([]string{"", stdout, stderr, history}, d.object)
}

func listPrinted(t turn, d difference) bool {
	return d.object == stdout && strings.HasPrefix(d.path, ".hooks") && slices.ContainsFunc(t.chart.Hooks, func(h hook) bool { return h.Kind == "List" })
}

// leftover covers an object that Helm has lost sight of, since a revision failed.
func leftover(t turn, d difference) bool {
	helms := t.helms[0].After.Objects[d.object]
	if d.path != "" || t.refit.After.Objects[d.object] != nil || helms[".metadata.annotations.meta.helm.sh/release-name"] == "" {
		return false
	}
	if t.refit.Before.Objects[d.object] == nil && t.helms[0].Before.Objects[d.object] != nil && (t.refit.Failed || t.has("--dry-run") || t.verb == uninstall) {
		return true // an earlier step was allowed it
	}
	return slices.ContainsFunc(t.earlier, func(s step) bool { return s.chart.Fault != "" }) && !t.chart.names(d.object) &&
		t.refit.Before.Objects[d.object][".metadata.annotations.helm.sh/resource-policy"] == ""
}

// names reports whether a chart's manifest may have an object.
func (c chart) names(object string) bool {
	kind, name, _ := strings.Cut(object, "/")
	if name == c.Alias || kind == "Secret" && c.Login != nil || name == "seen" && c.Lookup {
		return name != c.Alias || !c.SubOff
	}
	for file, text := range c.files() {
		if strings.Contains(text, `"kind":"`+kind+`"`) && strings.Contains(text, `"name":"`+name+`"`) && !strings.Contains(file, "/hook-") {
			return !c.SubOff || !strings.HasPrefix(file, "charts/")
		}
	}
	return false
}

// notPrunedYet covers what Helm has deleted in a run that then failed.
func notPrunedYet(t turn, d difference) bool {
	return t.refit.Failed && d.path == "" && t.helms[0].After.Objects[d.object] == nil && t.refit.Before.Objects[d.object] != nil && !t.chart.names(d.object)
}
