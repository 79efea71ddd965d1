package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/mitchellh/go-wordwrap"
	"github.com/spf13/cobra"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/checks"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

func newExplain() *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:   "explain [CHECK]",
		Short: "List the checks, or explain one",
		Long: `A finding is a blocker, a warning or a note, and only a blocker stops a run.
--allow CHECK lifts a check that has an override. --allow CHECK=OBJECT lifts it for
one object, as [KIND/][NAMESPACE/]NAME, or for one risk. Repeat the flag, or
separate with commas. Any character of a name can be written as in a URL (%2C).`,
		Example: "  refit explain\n  refit explain field-in-use",
		Args:    takes(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return explainAll(cmd.OutOrStdout(), output)
			}
			c, err := checks.Named(args[0])
			if err != nil {
				return err
			}
			return explainOne(cmd.OutOrStdout(), c, output)
		},
	}
	for _, c := range checks.All() {
		cmd.ValidArgs = append(cmd.ValidArgs, c.Name+"\t"+c.Summary)
	}
	cmd.Flags().StringVarP(&output, "output", "o", "text", "print as text, json or markdown")
	return cmd
}

func explainAll(w io.Writer, output string) error {
	var b strings.Builder
	for _, subject := range checks.Subjects {
		if output == "markdown" {
			fmt.Fprintf(&b, "## %s\n\n", subject.Title)
			b.WriteString(strings.Join(model.Map(subject.Checks(), checkMarkdown), ""))
			continue
		}
		fmt.Fprintf(&b, "%s:\n", subject.Title)
		for _, c := range subject.Checks() {
			fmt.Fprintf(&b, "  %-18s %s\n", c.Name, c.Summary)
		}
		b.WriteString("\n")
	}
	return printChecks(w, checks.All(), b.String(), output)
}

func explainOne(w io.Writer, c check.Check, output string) error {
	text := wordwrap.WrapString(fmt.Sprintf("%s: %s\n\n%s\n\n%s", c.Name, c.Summary, c.Doc, overrideOf(c)), 80)
	if output == "markdown" {
		text = checkMarkdown(c)
	}
	return printChecks(w, []check.Check{c}, text, output)
}

func checkMarkdown(c check.Check) string {
	text := c.Summary + " " + c.Doc + "\n\n"
	if c.Override != "" {
		text += overrideOf(c) + "\n\n"
	}
	return "### " + c.Name + "\n\n" + wordwrap.WrapString(text, 110)
}

func overrideOf(c check.Check) string {
	if c.Override == "" {
		return "There is no override."
	}
	return fmt.Sprintf("With `--allow %s`: %s", c.Name, c.Override)
}

// printChecks prints the checks as JSON, or else their text.
func printChecks(w io.Writer, listed []check.Check, text, output string) error {
	switch output {
	case "json":
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(listed)
	case "text", "markdown":
		_, err := fmt.Fprintln(w, strings.TrimRight(text, "\n"))
		return err
	}
	return fmt.Errorf("--output %s: use text, json, markdown", output)
}
