package cli

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

// family returns a command and all those below it.
func family(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, sub := range cmd.Commands() {
		all = append(all, family(sub)...)
	}
	return all
}

var exampleLine = regexp.MustCompile(`(?m)^  refit ([^|&\n]*)`)

func TestEachCommandHasExamplesThatItTakes(t *testing.T) {
	for _, cmd := range family(newRoot()) {
		examples := exampleLine.FindAllStringSubmatch(strings.ReplaceAll(cmd.Example, "\\\n", ""), -1)
		if len(examples) == 0 {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
		for _, example := range examples {
			found, rest, err := newRoot().Find(strings.Fields(example[1]))
			if err == nil {
				err = found.ParseFlags(rest)
			}
			if err == nil {
				err = found.ValidateArgs(found.Flags().Args())
			}
			if err != nil || !strings.HasPrefix(found.CommandPath(), cmd.CommandPath()) {
				t.Errorf("%q reaches %s: %v", example[0], found.CommandPath(), err)
			}
		}
	}
}

func TestHelpHasRefitsCommandsFirst(t *testing.T) {
	_, help, _ := run(t, "--help")
	if !regexp.MustCompile(`(?s)\nDeploy:\n  apply .*\nCheck:\n  check .*\nIn Helm's place:\n  diff `).MatchString(help) {
		t.Errorf("got\n%s", help)
	}
}

func TestHelpHasRefitsFlagsFirst(t *testing.T) {
	_, help, _ := run(t, "upgrade", "--help")
	if !regexp.MustCompile(`(?s)\nFlags:.*--allow.*\nHelm's flags:.*--values.*\nHelm's rarer flags:.*--qps`).MatchString(help) || strings.Count(help, "\n") > 65 {
		t.Errorf("got\n%s", help)
	}
}

func TestHelpLeavesOutFlagsThatAreOnlyTaken(t *testing.T) {
	for _, row := range []struct{ command, shown, taken string }{
		{"plan", "--read-only", "--dry-run --atomic --force"},
		{"apply", "--atomic", "--force --cleanup-on-fail --hide-secret"},
		{"upgrade", "--cleanup-on-fail", "--force --recreate-pods"},
		{"prepare", "--wait", "--no-hooks --wait-for-jobs"},
		{"backups", "--delete", "--diff --detailed-exitcode"},
		{"diff upgrade", "--suppress", "--three-way-merge --show-secrets"},
	} {
		_, help, _ := run(t, append(strings.Fields(row.command), "--help")...)
		_, flags, _ := strings.Cut(help, "\nFlags:")
		listed := strings.Fields(flags)
		taken := strings.Fields(row.taken)
		if !slices.Contains(listed, row.shown) || slices.ContainsFunc(taken, func(flag string) bool { return slices.Contains(listed, flag) }) {
			t.Errorf("%s lists\n%s", row.command, flags)
		}
		cmd, _, _ := newRoot().Find(strings.Fields(row.command))
		if err := cmd.ParseFlags(taken); err != nil {
			t.Errorf("%s: %v", row.command, err)
		}
	}
}
