package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fatih/color"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// paint makes text plain, and then perhaps colours it.
type paint func(color.Attribute, string) string

func palette(on bool) paint {
	return func(attribute color.Attribute, s string) string {
		if !on {
			return Plain(s)
		}
		c := color.New(attribute)
		c.EnableColor()
		return c.Sprint(Plain(s))
	}
}

var (
	marks   = map[model.Severity]string{model.Blocker: "✗", model.Warning: "!", model.Note: "·"}
	colours = map[string]color.Attribute{
		"✗": color.FgRed, "!": color.FgYellow, "·": color.FgCyan,
		"+": color.FgGreen, "~": color.FgYellow, "±": color.FgMagenta, "»": color.FgMagenta, "-": color.FgRed, "@": color.FgCyan,
	}
)

func text(r *model.Result, paint paint) string {
	head := paint(color.Bold, oneLine(headline(r))) + "\n"
	if counts := tally(r); counts != "" && listsChanges(r) {
		head += counts + "\n"
	}
	sections := []string{head}
	if len(r.Operators) > 0 {
		sections = append(sections, textOperators(r.Operators))
	}
	if len(r.Guards) > 0 {
		sections = append(sections, textGuards(r.Guards))
	}
	for _, group := range grouped(r.Findings) {
		sections = append(sections, textFinding(group, paint))
	}
	if listsChanges(r) && len(r.Changes) > 0 {
		sections = append(sections, textChanges(r.Changes, paint))
	}
	if r.Status == model.Undone {
		sections = append(sections, "Undone:\n"+cmp.Or(textChanges(r.Undone, paint), "No object had been changed.\n")+undoLimits+"\n")
	}
	for _, archive := range r.Archives {
		sections = append(sections, "Backup: "+Plain(archive.Path)+"\n"+indent(Plain(contents(archive)), "  "))
	}
	if notes := strings.TrimSpace(r.Notes); notes != "" {
		sections = append(sections, "NOTES:\n"+Plain(notes)+"\n")
	}
	return strings.Join(sections, "\n")
}

func textFinding(group []model.Finding, paint paint) string {
	var b strings.Builder
	f := group[0]
	for _, f := range group {
		mark := marks[f.Severity]
		b.WriteString(strings.TrimRight(paint(colours[mark], mark+" "+f.Check)+"  "+oneLine(subject(f)), " "))
		if f.Allowed {
			b.WriteString(" (allowed)")
		}
		b.WriteString("\n")
	}
	b.WriteString(indent(Plain(f.Message), "  "))
	if f.Fix != "" {
		b.WriteString(indent("Fix: "+Plain(f.Fix), "  "))
	}
	return b.String()
}

func textChanges(changes []model.Change, paint paint) string {
	var b strings.Builder
	for _, c := range changes {
		sign := actions[slices.IndexFunc(actions, func(a action) bool { return a.name == c.Action })].sign
		fmt.Fprintf(&b, "%s %s", paint(colours[sign], fmt.Sprintf("%s %-7s", sign, c.Action)), oneLine(c.Object.String()))
		if c.Detail != "" {
			fmt.Fprintf(&b, " (%s)", oneLine(c.Detail))
		}
		b.WriteString("\n")
		for line := range strings.Lines(c.Diff) {
			b.WriteString("    " + paint(colours[line[:1]], strings.TrimSuffix(line, "\n")) + "\n")
		}
	}
	return b.String()
}

func indent(s, by string) string {
	return by + strings.ReplaceAll(strings.TrimRight(s, "\n"), "\n", "\n"+by) + "\n"
}
