package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/spf13/cobra"

	"github.com/refit-k8s/refit"
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/showing/plain"
	"github.com/refit-k8s/refit/internal/showing/report"
)

func newDiff() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "diff",
		Short:   "Show the plan as the helm-diff plugin would be asked for it",
		Example: "  refit diff upgrade widgets ./chart",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return fmt.Errorf("usage: %s upgrade RELEASE SOURCE; helm-diff's other commands need that plugin", cmd.CommandPath())
		},
	}
	// Unlike Helm's --color, this one is a switch.
	cmd.PersistentFlags().Bool("color", false, "colour the output")
	cmd.PersistentFlags().Bool("no-color", false, "do not colour the output")
	cmd.AddCommand(newDiffUpgrade())
	return cmd
}

func newDiffUpgrade() *cobra.Command {
	opts := &refit.ApplyOptions{}
	c := connected(&cobra.Command{
		Use:   "upgrade RELEASE SOURCE",
		Short: "Show what upgrade would change, with helm-diff's flags",
		Long: `Show the plan with its diffs, as helmfile asks for it. With no change nothing is
printed. A blocked plan fails, but a namespace or a custom kind that is still
missing only warns. Secrets' values stay hidden whatever the flags.

It takes the flags of upgrade and of helm-diff, and runs even where that plugin is
installed. It compares with the live objects, and prints refit's report in place of
helm-diff's layout. The outputs json, structured and template are helm-diff's, and
leave findings to standard error. It reads HELM_DIFF_OUTPUT, HELM_DIFF_TPL,
HELM_DIFF_OUTPUT_CONTEXT, HELM_DIFF_COLOR and HELM_DIFF_IGNORE_UNKNOWN_FLAGS.`,
		Example: "  refit diff upgrade widgets ./chart --allow-unreleased --detailed-exitcode",
		Args:    takes(2, 2),

		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: os.Getenv("HELM_DIFF_IGNORE_UNKNOWN_FLAGS") == "true"},
	}, &opts.Options)
	c.deployFlags(opts)
	c.helmCRDFlags(opts)
	view := &diffView{command: c}
	c.show = view.show

	f := c.Flags()
	f.Bool("allow-unreleased", false, "plan an install if the release does not exist")
	f.BoolP("install", "i", false, "the same as --allow-unreleased")
	f.Bool("disable-validation", false, "the same as --allow "+check.Rejected.Name)
	f.StringVar(&view.format, "output", cmp.Or(os.Getenv("HELM_DIFF_OUTPUT"), "diff"), "print as diff, simple, json, structured or template")
	opts.DiffContext = f.IntP("context", "C", contextLines(), "the lines to show around a change; -1 shows all")
	f.StringArrayVar(&view.kinds, "suppress", nil, "show no diffs of this kind")
	f.BoolP("suppress-secrets", "q", false, "the same as --suppress Secret")
	f.StringArrayVar(&view.patterns, "suppress-output-line-regex", nil, "leave out the diffs' lines that match")
	// The plan is that of upgrade, which asks the cluster and compares parsed objects with the live ones.
	c.alwaysFlags("include-crds", "normalize-manifests", "strip-trailing-cr", "three-way-merge")
	f.Bool("include-tests", false, "no effect")
	f.Bool("show-secrets", false, "no effect")
	f.Bool("show-secrets-decoded", false, "no effect")
	f.Float32P("find-renames", "D", 0, "no effect")
	f.StringArrayP("api-versions", "a", nil, "no effect: the cluster is asked")
	f.String("kube-version", "", "no effect: the cluster is asked")
	c.ignores("include-tests", "show-secrets", "show-secrets-decoded", "find-renames", "api-versions", "kube-version", "dry-run", "hide-notes")
	c.ignores(onlyInARun...)

	return c.run(func(args []string) (*refit.Result, error) {
		if err := view.prepare(); err != nil {
			return nil, err
		}
		if c.on("disable-validation") {
			opts.Allow = append(opts.Allow, check.Rejected.Name)
		}
		opts.UpgradeOnly = !c.on("allow-unreleased") && !c.on("install") && !opts.DryRun
		opts.Diff = view.diffs()
		opts.DiffFields = view.format == "structured"
		opts.AssumeComing = true
		return refit.Plan(c.Context(), args[0], args[1], *opts)
	})
}

func contextLines() int {
	if lines, err := strconv.Atoi(os.Getenv("HELM_DIFF_OUTPUT_CONTEXT")); err == nil {
		return lines
	}
	return 3
}

// diffView prints a plan as helm-diff's flags ask.
type diffView struct {
	*command
	format          string
	kinds, patterns []string

	lines    []*regexp.Regexp
	template *template.Template
}

// diffEntry is an item of helm-diff's JSON, and of its templates' input.
type diffEntry struct {
	API       string `json:"api"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Change    string `json:"change"`
}

func (v *diffView) diffs() bool { return v.format == "diff" || v.format == "dyff" }

func (v *diffView) prepare() error {
	if !v.diffs() && !slices.Contains([]string{"simple", "json", "structured", "template"}, v.format) {
		return fmt.Errorf("--output %s: use diff, simple, json, structured, template", v.format)
	}
	if v.on("suppress-secrets") {
		v.kinds = append(v.kinds, "Secret")
	}
	for _, pattern := range v.patterns {
		line, err := regexp.Compile(pattern)
		if err != nil {
			return fmt.Errorf("--suppress-output-line-regex: %w", err)
		}
		v.lines = append(v.lines, line)
	}
	if file := os.Getenv("HELM_DIFF_TPL"); file != "" && v.format == "template" {
		last := func(i int, entries []diffEntry) bool { return i == len(entries)-1 }
		text, err := os.ReadFile(file)
		if err == nil {
			v.template, err = template.New(file).Funcs(template.FuncMap{"last": last}).Parse(string(text))
		}
		if err != nil {
			return fmt.Errorf("HELM_DIFF_TPL: %w", err)
		}
	}
	return nil
}

// show keeps standard output for changes, since scripts take an empty one to mean that there are none.
func (v *diffView) show(result *refit.Result) error {
	nameAllCRDsFlag(result)
	for i, change := range result.Changes {
		result.Changes[i].Diff = v.unsuppressed(change)
	}
	result.Effects = nil // they would tell what is suppressed, and scripts take a line that starts with + or - for a diff's
	data := v.format == "json" || v.format == "structured" || v.format == "template"
	if !data && result.Status != refit.Unchanged {
		return v.text(v.OutOrStdout(), result)
	}
	if len(result.Findings) > 0 {
		if err := v.text(v.ErrOrStderr(), result); err != nil {
			return err
		}
	}
	switch {
	case !data || result.Status == refit.Blocked:
		return nil
	case v.template != nil:
		return v.template.Execute(v.OutOrStdout(), diffEntries(result))
	}
	encoder := json.NewEncoder(plain.NewJSONWriter(v.OutOrStdout()))
	encoder.SetIndent("", "  ")
	if v.format == "structured" {
		return encoder.Encode(v.structured(result))
	}
	return encoder.Encode(diffEntries(result))
}

func (v *diffView) text(w io.Writer, result *refit.Result) error {
	coloured, err := strconv.ParseBool(os.Getenv("HELM_DIFF_COLOR"))
	if v.Flags().Changed("color") {
		coloured = v.on("color")
	} else if err != nil {
		coloured = v.colours(w)
	}
	return report.Write(w, result, report.Style{Colour: coloured && !v.on("no-color"), Verbose: true})
}

func (v *diffView) unsuppressed(change refit.Change) string {
	if slices.Contains(v.kinds, change.Object.Kind) {
		return ""
	}
	var kept strings.Builder
	for line := range strings.Lines(change.Diff) {
		if text := strings.TrimSuffix(line[1:], "\n"); !slices.ContainsFunc(v.lines, func(r *regexp.Regexp) bool { return r.MatchString(text) }) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

// diffWords are helm-diff's for each action. Hooks and migrations have none, since they are no changes to the manifest.
var diffWords = map[string]string{"create": "ADD", "update": "MODIFY", "replace": "MODIFY", "adopt": "OWNERSHIP", "delete": "REMOVE"}

func diffEntries(result *refit.Result) []diffEntry {
	entries := []diffEntry{}
	for _, c := range result.Changes {
		if id := c.Object; diffWords[c.Action] != "" {
			entries = append(entries, diffEntry{cmp.Or(id.Group, "v1"), id.Kind, cmp.Or(id.Namespace, result.Namespace), id.Name, diffWords[c.Action]})
		}
	}
	return entries
}
