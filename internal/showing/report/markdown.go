package report

import (
	"fmt"
	"html"
	"regexp"
	"strings"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// mostMarkdown is what a GitHub comment holds, less room to say what was left out. It
// counts bytes, of which there are at least as many as characters.
const mostMarkdown = 65536 - 1024

// document takes parts, the most important first, for as long as they fit.
type document struct {
	strings.Builder
	unlimited bool
	left      []string
}

// add writes as many items as fit between a head and a tail. Those that do not are counted as nouns.
func (d *document) add(head string, items []string, tail, noun string) {
	var kept strings.Builder
	missing := 0
	for _, item := range items {
		if d.unlimited || d.Len()+len(head)+kept.Len()+len(item)+len(tail) < mostMarkdown {
			kept.WriteString(item)
		} else {
			missing++
		}
	}
	if kept.Len() > 0 {
		d.WriteString("\n" + head + kept.String() + tail)
	}
	if missing > 0 {
		d.left = append(d.left, model.Count(missing, noun))
	}
}

// fold is add, behind a summary that opens on a click.
func (d *document) fold(summary, head string, items []string, noun string) {
	d.add("<details><summary>"+html.EscapeString(summary)+"</summary>\n\n"+head, items, "\n</details>\n", noun)
}

// table is add for rows, of which the first is the heading.
func (d *document) table(rows [][]string, noun string) {
	if lines := model.Map(rows, markdownRow); len(lines) > 0 {
		d.add(lines[0]+strings.Repeat("| --- ", len(rows[0]))+"|\n", lines[1:], "", noun)
	}
}

func markdownRow(cells []string) string {
	return "| " + strings.Join(model.Map(cells, escape), " | ") + " |\n"
}

func bullet(line string) string { return "- " + escape(line) + "\n" }

func markdown(r *model.Result, verbose bool) string {
	d := &document{unlimited: verbose}
	d.WriteString("## " + escape(cut(headline(r), 1000)) + "\n")
	if counts := strings.TrimSpace(countUnits(r) + " " + countChanges(r)); counts != "" && listsChanges(r) {
		d.WriteString("\n" + counts + "\n")
	}
	if len(r.Guards) > 0 {
		d.add("", []string{strings.Join(model.Map(model.Map(r.Guards, guardLine), bullet), "")}, "", "table of guards")
	}
	if r.Error != "" {
		d.add("", []string{fenced("text", r.Error)}, "", "error")
	}
	notes, serious := partition(folded(r.Findings), group.isNote)
	d.add("### Findings\n\n", markdownFindings(serious, verbose), "", "finding")
	if hint := allowHint(r); hint != "" {
		d.add("", []string{escape(hint) + "\n"}, "", "hint")
	}
	d.table(unitRows(r), "unit")
	d.table(operatorRows(r.Operators, verbose), "operator")
	d.table(backupRows(r), "backup")
	d.table(outlookRows(r.Releases), "release")
	d.add("", model.Map(outlookReasons(r.Releases, verbose), bullet), "", "reason")
	for _, archive := range written(r) {
		d.add("", []string{"Backup: " + escape(archive.String()+". "+contents(archive)) + "\n"}, "", "backup")
	}
	if r.Status == model.Undone {
		d.WriteString("\n### Undone\n\n" + undoLimits + "\n")
		d.add(changesHead, markdownChanges(r, r.Undone), "", "undone change")
	}
	if listsChanges(r) {
		markdownSummary(d, r)
	}
	d.fold("Notes", "", markdownFindings(notes, verbose), "note")
	if listsChanges(r) {
		d.fold("All changes", changesHead, markdownChanges(r, r.Changes), "change")
		d.fold("Diffs", "", markdownDiffs(r.Changes), "diff")
	}
	if notes := strings.TrimSpace(r.Notes); notes != "" {
		d.fold("The chart's notes", "", []string{fenced("text", notes)}, "chart note")
	}
	if len(d.left) > 0 {
		d.WriteString("\n**Left out to fit a comment:** " + strings.Join(d.left, ", ") + ". `--verbose` and `-o json` have everything.\n")
	}
	return d.String()
}

// markdownSummary has what goes, and the effects. A long list is folded.
func markdownSummary(d *document, r *model.Result) {
	gone, _ := partition(r.Changes, removes)
	d.add("### Deleted or replaced\n\n"+changesHead, markdownChanges(r, gone), "", "deletion")
	for _, topic := range topics(r, true) {
		items := model.Map(topic.rows, bullet)
		if len(items) > 12 {
			d.fold(fmt.Sprintf("%s (%d)", topic.title, len(items)), "", items, topic.noun)
		} else {
			d.add("### "+topic.title+"\n\n", items, "", topic.noun)
		}
	}
}

func markdownFindings(groups []group, verbose bool) (items []string) {
	for _, g := range groups {
		severity := string(g[0].Severity)
		if g[0].Allowed {
			severity = "allowed"
		}
		head := fmt.Sprintf("- **%s** `%s`", severity, g[0].Check)
		if where := place(g[0]); where != "" {
			head += " in " + escape(where) + "."
		}
		entries := g.entries(verbose)
		for i, e := range entries {
			width := 1000
			if verbose {
				width = unlimited
			}
			item := escape(strings.TrimPrefix(names(e.objects, width)+": "+e.message, ": "))
			for _, fix := range e.fixes {
				item += " **Fix:** " + escape(fix)
			}
			switch {
			case len(entries) == 1:
				item = head + " " + item
			case i == 0:
				item = head + "\n  - " + item
			default:
				item = "  - " + item
			}
			items = append(items, item+"\n")
		}
	}
	return items
}

const changesHead = "| Action | Object | Detail |\n| --- | --- | --- |\n"

func markdownChanges(r *model.Result, changes []model.Change) (rows []string) {
	changed := changedFields(r)
	for _, c := range changes {
		detail := c.Detail
		if c.VersionOnly {
			detail = "only version labels"
		} else if detail == "" {
			detail = model.Few(changed[c.Object])
		}
		rows = append(rows, markdownRow([]string{word(r, c.Action), c.Object.String(), detail}))
	}
	return rows
}

func markdownDiffs(changes []model.Change) (items []string) {
	for _, c := range changes {
		if c.Diff != "" {
			items = append(items, fmt.Sprintf("#### %s\n\n%s\n", escape(c.Object.String()), fenced("diff", c.Diff)))
		}
	}
	return items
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
