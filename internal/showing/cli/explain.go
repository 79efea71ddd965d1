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
)

func newExplain() *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:     "explain [CHECK]",
		Short:   "List the checks, or explain one",
		Example: "  refit explain\n  refit explain field-in-use",
		Args:    takes(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			listed := checks.All()
			if len(args) == 1 {
				c, err := checks.Named(args[0])
				if err != nil {
					return err
				}
				listed = []check.Check{c}
			}
			return explain(cmd.OutOrStdout(), listed, output)
		},
	}
	for _, c := range checks.All() {
		cmd.ValidArgs = append(cmd.ValidArgs, c.Name+"\t"+c.Summary)
	}
	cmd.Flags().StringVarP(&output, "output", "o", "text", "print as text, json or markdown")
	return cmd
}

func explain(w io.Writer, listed []check.Check, output string) error {
	var b strings.Builder
	for _, c := range listed {
		override := "There is no override."
		if c.Override != "" {
			override = fmt.Sprintf("With `--allow %s`: %s", c.Name, c.Override)
		}
		switch {
		case output == "markdown":
			fmt.Fprintf(&b, "## %s\n\n%s\n\n", c.Name, wordwrap.WrapString(c.Summary+" "+c.Doc, 110))
			if c.Override != "" {
				fmt.Fprintf(&b, "%s\n\n", wordwrap.WrapString(override, 110))
			}
		case len(listed) > 1:
			fmt.Fprintf(&b, "%-18s %s\n", c.Name, c.Summary)
		default:
			b.WriteString(wordwrap.WrapString(fmt.Sprintf("%s: %s\n\n%s\n\n%s\n", c.Name, c.Summary, c.Doc, override), 80))
		}
	}
	switch output {
	case "json":
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(listed)
	case "text", "markdown":
		_, err := fmt.Fprintln(w, strings.TrimRight(b.String(), "\n"))
		return err
	}
	return fmt.Errorf("--output %s: use text, json, markdown", output)
}
