package report

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

func markdown(r *model.Result) string {
	sections := []string{"## " + escape(headline(r)) + "\n"}
	if counts := tally(r); counts != "" && listsChanges(r) {
		sections = append(sections, counts+"\n")
	}
	if len(r.Operators) > 0 {
		sections = append(sections, markdownOperators(r.Operators))
	}
	if len(r.Guards) > 0 {
		sections = append(sections, markdownGuards(r.Guards))
	}
	if r.Error != "" {
		sections = append(sections, fenced("text", r.Error))
	}
	if len(r.Findings) > 0 {
		sections = append(sections, "### Findings\n", markdownFindings(r.Findings))
	}
	if listsChanges(r) && len(r.Changes) > 0 {
		sections = append(sections, "### Changes\n", markdownChanges(r.Changes))
	}
	if r.Status == model.Undone {
		sections = append(sections, "### Undone\n", markdownChanges(r.Undone), undoLimits+"\n")
	}
	for _, archive := range r.Archives {
		sections = append(sections, "Backup: "+escape(archive.Path+". "+contents(archive))+"\n")
	}
	if notes := strings.TrimSpace(r.Notes); notes != "" {
		sections = append(sections, "### Notes\n", fenced("text", notes))
	}
	return strings.Join(sections, "\n")
}

func markdownFindings(findings []model.Finding) string {
	var b strings.Builder
	for _, group := range grouped(findings) {
		f := group[0]
		var subjects []string
		for _, f := range group {
			subjects = append(subjects, subject(f))
		}
		severity := string(f.Severity)
		if f.Allowed {
			severity = "allowed"
		}
		b.WriteString(strings.TrimRight(fmt.Sprintf("- **%s** `%s` %s", severity, f.Check, escape(strings.Join(subjects, ", "))), " "))
		b.WriteString(": " + escape(f.Message))
		if f.Fix != "" {
			b.WriteString(" **Fix:** " + escape(f.Fix))
		}
		b.WriteString("\n")
	}
	return b.String()
}

func markdownChanges(changes []model.Change) string {
	table := "| Action | Object | Detail |\n| --- | --- | --- |\n"
	var diffs strings.Builder
	for _, c := range changes {
		table += fmt.Sprintf("| %s | %s | %s |\n", c.Action, escape(c.Object.String()), escape(c.Detail))
		if c.Diff != "" {
			fmt.Fprintf(&diffs, "\n#### %s\n\n%s", escape(c.Object.String()), fenced("diff", c.Diff))
		}
	}
	return table + diffs.String()
}

var special = regexp.MustCompile("[\\\\`*_\\[\\]<>|~&#$@!]")

// escape keeps text on one line and free of markup.
func escape(s string) string {
	return special.ReplaceAllString(oneLine(s), `\$0`)
}

// fenced puts text between fences that it cannot close.
func fenced(language, s string) string {
	fence := "```"
	for strings.Contains(s, fence) {
		fence += "`"
	}
	return fence + language + "\n" + strings.TrimRight(Plain(s), "\n") + "\n" + fence + "\n"
}
