package report

import (
	"slices"
	"strings"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// label returns a group's mark and name, and their width.
func (p *page) label(g group) (string, int) {
	mark := marks[g[0].Severity]
	return p.paint(colours[mark], mark+" "+g[0].Check), len(g[0].Check) + 2
}

// finding has the objects in its first line if it says one thing, or is about one object. Otherwise it has a list.
func (p *page) finding(g group) string {
	label, used := p.label(g)
	entries := g.entries(p.verbose)
	objects := objectsOf(g)
	suffix := ""
	if g[0].Allowed {
		suffix = " (allowed)"
	}
	alike := !slices.ContainsFunc(entries, func(e entry) bool { return !slices.Equal(e.objects, objects) })
	if alike && len(objects) > 0 {
		label += "  " + p.names(objects, used+2+len(suffix))
	}
	text := label + suffix + "\n"
	if where := place(g[0]); where != "" {
		text += "  " + oneLine(where) + "\n"
	}
	if len(entries) == 1 {
		return text + p.paragraph(g, "  ", entries[0].message) + p.fixes(g, "  ", entries[0].fixes)
	}
	fixes := fixesOf(g)
	more := 0
	oneFix := len(fixes) == 1 && !slices.ContainsFunc(entries, func(e entry) bool { return len(e.fixes) == 0 })
	if len(entries) > p.entries && g[0].Severity != model.Blocker {
		more = len(entries) - p.entries + 1
		entries = entries[:p.entries-1]
		p.shortened = true
	}
	for _, e := range entries {
		if !alike && len(e.objects) > 0 {
			e.message = p.names(e.objects, 20) + ": " + e.message
		}
		text += "  - " + p.paragraph(g, "    ", e.message)[4:]
		if !oneFix {
			text += p.fixes(g, "    ", e.fixes)
		}
	}
	if more > 0 {
		text += "  and " + model.Number(more) + " more\n"
	}
	if oneFix {
		text += p.fixes(g, "  ", fixes)
	}
	return text
}

// paragraph indents a message. A blocker's lines stay whole, to be searched for and pasted.
func (p *page) paragraph(g group, margin, message string) string {
	var b strings.Builder
	for line := range strings.SplitSeq(strings.TrimRight(Plain(message), "\n"), "\n") {
		rows := []string{line}
		if g[0].Severity != model.Blocker {
			rows = wrap(line, p.width-len(margin))
		}
		for _, row := range rows {
			b.WriteString(margin + row + "\n")
		}
	}
	return b.String()
}

// fixes breaks a command only as a shell would join it again, and never one with a quoted word.
func (p *page) fixes(g group, margin string, fixes []string) (text string) {
	for _, fix := range fixes {
		fix = "Fix: " + Plain(fix)
		switch {
		case strings.Contains(fix, ": kubectl "), strings.Contains(fix, " '"):
			text += margin + oneLine(fix) + "\n"
		case strings.Contains(fix, ": refit ") && g[0].Severity != model.Blocker:
			text += margin + strings.Join(wrap(oneLine(fix), p.width-len(margin)-4), " \\\n  "+margin) + "\n"
		default:
			text += p.paragraph(g, margin, fix)
		}
	}
	return text
}

// notes gives one line to the harmless schema changes, to the objects that are marked for keeping and, if room is short, to each other kind.
func (p *page) notes(groups []group) (sections []string) {
	brief := ""
	for _, g := range groups {
		label, used := p.label(g)
		entries := g.entries(false)
		objects := objectsOf(g)
		switch {
		case g[0].Check == check.SchemaChange.Name && !p.verbose:
			const harmless = "No object is hurt in "
			used += 2 + len(harmless)
			where := p.names(objects, used+1)
			if used+len(where) >= p.width {
				where = strings.Join(countKinds(objects), ", ")
			}
			brief += label + "  " + harmless + p.line(used, where+".")
			p.shortened = true
		case g[0].Check == check.KeepAdded.Name && !p.verbose && len(g[0].Affected) > 1:
			kept := strings.Join(countKinds(g[0].Affected), ", ")
			brief += label + "  " + p.line(used+2, "refit has Helm keep "+kept+" on uninstall, which the source does not ask for.")
			p.shortened = true
		case p.briefNotes:
			message, _, _ := strings.Cut(entries[0].message, "\n")
			if len(entries) > 1 {
				message = "(1 of " + model.Number(len(entries)) + ") " + strings.TrimPrefix(brieflyNamed(entries[0].objects)+": "+message, ": ")
			} else if len(objects) > 0 {
				message = brieflyNamed(objects) + ": " + message
			}
			brief += label + "  " + p.line(used+2, strings.TrimSuffix(message, ":"))
			p.shortened = true
		default:
			sections = append(sections, p.finding(g))
		}
	}
	return append(sections, brief)
}

// brieflyNamed names one object, and counts more.
func brieflyNamed(ids []model.ObjectID) string {
	if len(ids) < 2 {
		return names(ids, unlimited)
	}
	return strings.Join(countKinds(ids), ", ")
}

// countKinds has "3 Services" and "1 Job".
func countKinds(ids []model.ObjectID) []string {
	of := map[string]int{}
	for _, id := range ids {
		of[shortKind(id)]++
	}
	return model.Map(distinct(ids, shortKind), func(kind string) string { return model.Count(of[kind], kind) })
}
