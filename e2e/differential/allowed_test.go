package differential_test

import (
	"os"
	"slices"
	"strings"
	"testing"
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

func TestAllowancesAreDocumented(t *testing.T) {
	page, err := os.ReadFile("../../docs/helm.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(page), "\n## Where the result differs from Helm's\n")
	section, _, _ = strings.Cut(section, "\n## ")
	for _, a := range allowances {
		if !strings.Contains(section, "\n| "+a.row+" |") {
			t.Errorf("the table of differences in docs/helm.md has no row %q", a.row)
		}
	}
}
