package differential_test

import (
	"cmp"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

// allowance is a difference from Helm that is meant.
type allowance struct {
	// row is the first cell of its row in the table of differences in docs/helm.md.
	row    string
	covers func(turn, difference) bool
	// harmless says that nothing later in a sequence depends on the difference.
	harmless bool
}

var allowances = []allowance{
	{row: "An unchanged run", covers: unchangedRun},
	{row: "A key dropped from a Secret's `stringData`", covers: droppedKey, harmless: true},
	{row: "Hook annotations on a List", covers: listItem, harmless: true},
	{row: "Repeated `env` names", covers: repeatedEnv},
	{row: "A hook's Job or Pod that still exists", covers: hookRanAgain},
	{row: "An object that only the cluster's copy marks `keep`", covers: keptLive},
	{row: "An object that a hook of the same name has replaced, and that goes", covers: leftToHook},
	{row: "An object that a pre-hook of the same name has replaced, and that stays", covers: mergedWithHook},
	{row: "A sub-chart that `--reuse-values` switches on", covers: switchedOn},
}

// switchedOn covers a run that is blocked where Helm deploys a sub-chart that is off by default, and was not there before.
func switchedOn(t turn, _ difference) bool {
	own := "ConfigMap/" + t.chart.Alias
	helm := t.helms[0]
	deploys := helm.After.Objects[own] != nil || t.has("--dry-run") && strings.Contains(helm.Stdout, "charts/"+t.chart.Alias+"/")
	return t.refit.Code == blocked && strings.Contains(t.refit.Stdout+t.refit.Stderr, "subchart-on") &&
		t.chart.SubOff && slices.Contains(t.flags, "--reuse-values") && helm.Before.Objects[own] == nil && deploys
}

// unchangedRun covers what the hooks did that Helm ran, and refit did not.
func unchangedRun(t turn, d difference) bool {
	return d.object != "" && t.refit.After.Revision == t.refit.Before.Revision && t.verb != uninstall && len(t.hooks()) > 0 &&
		encode(t.refit.After.Objects) == encode(t.refit.Before.Objects) && t.chart.Version == t.earlier[len(t.earlier)-1].chart.Version
}

// hooks returns those that the step's command runs.
func (s step) hooks() []hook {
	event := strings.Replace(string(s.verb), string(uninstall), "delete", 1)
	return slices.DeleteFunc(slices.Clone(s.chart.Hooks), func(h hook) bool {
		return slices.Contains(s.flags, "--no-hooks") || h.InSub && s.chart.SubOff ||
			!slices.Contains(h.Events, "pre-"+event) && !slices.Contains(h.Events, "post-"+event)
	})
}

func droppedKey(t turn, d difference) bool {
	key, isData := strings.CutPrefix(d.path, ".data.")
	return d.object == "Secret/login" && isData && key != "password" && t.refit.After.Objects[d.object][d.path] == "" &&
		t.chart.Login != nil && t.chart.Login.StringData[key] == ""
}

func listItem(t turn, d difference) bool {
	return strings.Contains(d.object, "-list-") && strings.HasPrefix(d.path, ".metadata.annotations.helm.sh/hook") && t.refit.After.Objects[d.object][d.path] != ""
}

// repeatedEnv covers what Helm 3 loses or reorders, as long as refit has all the source's entries in their order.
func repeatedEnv(t turn, d difference) bool {
	repeats := func(s step) bool {
		names := map[string]bool{}
		for _, entry := range s.chart.env() {
			names[entry.Name] = true
		}
		return len(names) < len(s.chart.env())
	}
	var live []corev1.EnvVar
	if !strings.HasSuffix(d.path, "].env") || !repeats(t.step) && !slices.ContainsFunc(t.earlier, repeats) ||
		json.Unmarshal([]byte(cmp.Or(t.refit.After.Objects[d.object][d.path], "[]")), &live) != nil {
		return false
	}
	live = slices.DeleteFunc(live, func(entry corev1.EnvVar) bool { return entry.Value == "edited" })
	return slices.EqualFunc(live, t.chart.env(), func(a, b corev1.EnvVar) bool { return a.Name == b.Name && a.Value == b.Value })
}

func (c chart) env() []corev1.EnvVar { return cmp.Or(c.Workload, &workload{}).Env }

// hookRanAgain covers what a hook did that Helm 4 found in place, finished, and so did not run.
func hookRanAgain(t turn, d difference) bool {
	turns := func(o outcome, h hook) int {
		return strings.Count(o.After.Objects["ConfigMap/"+journal][".data.turns"], h.Name+"(")
	}
	return d.object != "" && len(t.helms) == 1 && t.helms[0].Tool == helm4 && slices.ContainsFunc(t.hooks(), func(h hook) bool {
		return h.Policy != "" && !strings.Contains(h.Policy, "before-hook-creation") && turns(t.helms[0], h) > 0 && turns(t.refit, h) > turns(t.helms[0], h)
	})
}

func keptLive(t turn, d difference) bool {
	return t.verb == uninstall && d.path == "" && t.refit.After.Objects[d.object][".metadata.annotations.helm.sh/resource-policy"] == `"keep"`
}

func leftToHook(t turn, d difference) bool {
	return d.path == "" && t.refit.After.Objects[d.object][".metadata.annotations.helm.sh/hook"] != "" && slices.ContainsFunc(t.earlier, func(s step) bool {
		return slices.ContainsFunc(s.chart.Configs, func(c config) bool { return d.object == "ConfigMap/"+c.Name })
	})
}

func mergedWithHook(t turn, d difference) bool {
	return len(t.helms) == 1 && t.helms[0].Tool == helm3 && t.helms[0].After.Objects[d.object][".metadata.annotations.helm.sh/hook"] != "" &&
		d.path != "" && t.refit.After.Objects[d.object][d.path] == "" &&
		slices.ContainsFunc(t.chart.Configs, func(c config) bool {
			return d.object == "ConfigMap/"+c.Name && c.Data[strings.TrimPrefix(d.path, ".data.")] == ""
		})
}

func TestAllowancesAreDocumented(t *testing.T) {
	documented(t, "helm.md", "Where the result differs from Helm's", allowances)
	const screen = 24
	if section := documented(t, "helm-cli.md", "Differences from Helm", verbAllowances); strings.Count(section, "\n") > screen {
		t.Errorf("the differences under Helm's verbs take more than %d lines", screen)
	}
}

// documented returns the section of a page that must have a row for each allowance.
func documented(t *testing.T, name, heading string, all []allowance) string {
	t.Helper()
	page, err := os.ReadFile("../../docs/" + name)
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(page), "\n## "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	for _, a := range all {
		if !strings.Contains(section, "\n| "+a.row+" |") {
			t.Errorf("the table of differences in docs/%s has no row %q", name, a.row)
		}
	}
	return section
}
