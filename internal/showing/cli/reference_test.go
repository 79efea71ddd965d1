package cli

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"github.com/mitchellh/go-wordwrap"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

var update = flag.Bool("update", false, "rewrite the generated pages of the manual")

// generatedMark ends the part of a page that is not generated.
const generatedMark = "<!-- The rest is generated: go test ./internal/showing/cli -run TestReference -update -->\n\n"

func TestReference(t *testing.T) {
	withoutHelmVariables(t)
	_, checks, _ := run(t, "explain", "-o", "markdown")
	for name, generated := range map[string]string{"checks.md": checks, "commands.md": commandReference()} {
		file := "../../../docs/" + name
		page, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		head, _, _ := strings.Cut(string(page), generatedMark)
		want := head + generatedMark + generated
		if *update {
			err = os.WriteFile(file, []byte(want), 0o600)
		} else if string(page) != want {
			err = fmt.Errorf("%s is out of date; run this test with -update\n%s", name, udiff.Unified("page", "code", string(page), want))
		}
		if err != nil {
			t.Error(err)
		}
	}
}

// withoutHelmVariables keeps them from setting flags' defaults.
func withoutHelmVariables(t *testing.T) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "HELM_") || name == "NO_COLOR" {
			t.Setenv(name, "")
		}
	}
}

// reference is the page of commands, as it is being written.
type reference struct {
	strings.Builder
	// users counts the commands that show a flag, by its description.
	users map[string]int
	// shared are the flags that so many commands show alike that they are described once, and unused those that none shows.
	shared, unused map[string]*pflag.Flag
}

func described(f *pflag.Flag) string { return f.Name + " " + f.Usage + " " + f.DefValue }

func commandReference() string {
	groups := append(commandGroups(), commandGroup{"About refit", []*cobra.Command{newVersion()}})
	root := &cobra.Command{Use: "refit"}
	for _, group := range groups {
		root.AddCommand(group.commands...)
	}
	r := &reference{users: map[string]int{}, shared: map[string]*pflag.Flag{}, unused: map[string]*pflag.Flag{}}
	r.count(family(root))
	for _, group := range groups {
		fmt.Fprintf(r, "## %s\n\n", group.title)
		for _, top := range group.commands {
			for _, cmd := range family(top) {
				r.command(cmd)
			}
		}
	}
	fmt.Fprintf(r, "## Shared flags\n\n%s\n", flagBlock(r.shared))
	fmt.Fprintf(r, "## Flags without effect\n\nThese are taken, so that command lines for Helm and helm-diff still work.\n\n%s", flagBlock(r.unused))
	return r.String()
}

func (r *reference) count(commands []*cobra.Command) {
	shown := map[string]bool{}
	for _, cmd := range commands {
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
			if f.Hidden {
				r.unused[f.Name] = &pflag.Flag{Name: f.Name, Shorthand: f.Shorthand, Usage: f.Usage, Value: f.Value, DefValue: f.DefValue}
				return
			}
			r.users[described(f)]++
			shown[f.Name] = true
		})
	}
	maps.DeleteFunc(r.unused, func(name string, _ *pflag.Flag) bool { return shown[name] })
}

func (r *reference) command(cmd *cobra.Command) {
	const many = 5
	text := strings.TrimSuffix(cmd.Long, "\n\n"+sourceHelp) // the page's head has that
	fmt.Fprintf(r, "### %s\n\n%s.\n\n```text\n%s\n", cmd.CommandPath(), cmd.Short, cmd.UseLine())
	if text != "" {
		fmt.Fprintf(r, "\n%s\n", text)
	}
	fmt.Fprintf(r, "\nExamples:\n%s\n", cmd.Example)
	var own pflag.FlagSet
	var shared []string
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		switch {
		case f.Hidden:
		case r.users[described(f)] < many:
			own.AddFlag(f)
		default:
			r.shared[f.Name] = f
			shared = append(shared, "`--"+f.Name+"`")
		}
	})
	if own.HasFlags() {
		fmt.Fprintf(r, "\nFlags:\n%s", own.FlagUsages())
	}
	r.WriteString("```\n\n")
	if len(shared) > 0 {
		fmt.Fprintf(r, "<details><summary>Shared flags</summary>\n\n%s\n\n</details>\n\n", wordwrap.WrapString(strings.Join(shared, " "), 120))
	}
}

func flagBlock(flags map[string]*pflag.Flag) string {
	var set pflag.FlagSet
	for _, name := range slices.Sorted(maps.Keys(flags)) {
		set.AddFlag(flags[name])
	}
	return "```text\n" + set.FlagUsages() + "```\n"
}
