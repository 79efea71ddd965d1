package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fatih/color"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

var (
	marks   = map[model.Severity]string{model.Blocker: "✗", model.Warning: "!", model.Note: "·"}
	colours = map[string]color.Attribute{
		"✗": color.FgRed, "!": color.FgYellow, "·": color.FgCyan,
		"+": color.FgGreen, "~": color.FgYellow, "±": color.FgMagenta, "»": color.FgMagenta, "-": color.FgRed, "@": color.FgCyan,
	}
)

// A summary aims at one screen of this size.
const screenLines, screenColumns = 50, 120

// density says how much room the parts of a report get.
type density struct {
	// changes is for all but those that delete or replace, which have losses.
	changes, losses grain
	// rows is the most for one topic, and entries for one warning or note.
	rows, entries int
	// wraps is the most lines for one row or change.
	wraps int
	// briefNotes gives the notes of each check one line.
	briefNotes bool
}

// densities are tried in turn until a report fits. What matters least shrinks first.
var densities = []density{
	{rows: unlimited, entries: unlimited, wraps: 4, changes: byChange},
	{rows: unlimited, entries: unlimited, wraps: 4, briefNotes: true, changes: byChange},
	{rows: unlimited, entries: 8, wraps: 2, briefNotes: true, changes: byChange},
	{rows: unlimited, entries: 8, wraps: 4, briefNotes: true, changes: byAction},
	{rows: unlimited, entries: 8, wraps: 3, briefNotes: true, changes: byAction},
	{rows: unlimited, entries: 8, wraps: 2, briefNotes: true, changes: byAction},
	{rows: 12, entries: 8, wraps: 1, briefNotes: true, changes: byAction},
	{rows: 8, entries: 6, wraps: 1, briefNotes: true, changes: byAction},
	{rows: 8, entries: 4, wraps: 1, briefNotes: true, changes: byAction, losses: byKind},
	{rows: 6, entries: 4, wraps: 1, briefNotes: true, changes: byAction, losses: byKind},
	{rows: 4, entries: 3, wraps: 1, briefNotes: true, changes: byAction, losses: byKind},
	{rows: 3, entries: 2, wraps: 1, briefNotes: true, changes: byAction, losses: byKind},
	{rows: 2, entries: 2, wraps: 1, briefNotes: true, changes: byAction, losses: byAction},
}

// page prints one result at one density.
type page struct {
	*model.Result
	density
	colour  bool
	verbose bool
	width   int
	// shortened says that --verbose would show more.
	shortened bool
}

func text(r *model.Result, style Style) string {
	p := &page{Result: r, density: densities[0], colour: style.Colour, verbose: style.Verbose, width: min(max(cmp.Or(style.Columns, screenColumns), 60), screenColumns)}
	if p.verbose {
		p.width = unlimited
	}
	verdict := p.paint(color.Bold, oneLine(headline(r))) + "\n"
	counts := ""
	if all := countChanges(r); all != "" && listsChanges(r) {
		counts = all + "\n"
	}
	if len(r.Units) > 0 {
		counts = strings.TrimSpace(countUnits(r)+" "+counts) + "\n"
	}
	var body []string
	switch {
	case !style.PlanShown || r.Action == "doctor":
		body = p.fitted()
	case r.Status == model.Blocked:
		body = model.Map(slices.DeleteFunc(folded(r.Findings), func(g group) bool { return g[0].Severity != model.Blocker }), p.finding)
		counts = ""
	}
	body = append(body, p.afterRun()...)
	if ran(r) {
		return strings.Join(append(body, counts+verdict), "\n")
	}
	return strings.Join(append([]string{verdict + counts}, body...), "\n")
}

// fitted returns the fullest sections that fit a screen together with the verdict. Diffs are read in a pager anyway.
func (p *page) fitted() (sections []string) {
	for _, p.density = range densities {
		sections = p.sections()
		if p.verbose || hasDiffs(p.Result) || strings.Count(strings.Join(sections, "\n"), "\n")+3 <= p.room() {
			break
		}
	}
	return sections
}

// room is the lines that a summary aims at. A pull request that changes one unit and raises nothing gets fewer.
func (p *page) room() int {
	const harmless, perUnit = 20, 5
	if len(p.Units) == 0 || slices.ContainsFunc(p.Findings, func(f model.Finding) bool { return f.Severity != model.Note }) {
		return screenLines
	}
	return min(screenLines, harmless+perUnit*max(0, len(concerned(p.Result))-2))
}

// sections come in the order in which a reviewer wants them.
func (p *page) sections() (all []string) {
	p.shortened = false
	all = append(all, textTable(operatorRows(p.Operators, p.verbose)), textTable(backupRows(p.Result)))
	all = append(all, textTable(outlookRows(p.Releases)))
	for _, reason := range outlookReasons(p.Releases, p.verbose) {
		all = append(all, strings.Join(wrap(reason, p.width), "\n")+"\n")
	}
	all = append(all, strings.Join(model.Map(p.Guards, guardLine), ""), p.unitLines())
	notes, serious := partition(folded(p.Findings), group.isNote)
	all = append(all, model.Map(serious, p.finding)...)
	if hint := allowHint(p.Result); hint != "" {
		all = append(all, strings.Join(wrap(hint, p.width), "\n")+"\n")
	}
	switch {
	case p.Status == model.Blocked && p.Findings[0].Check == check.PlanDiffers.Name:
		all = append(all, p.changeLines(slices.DeleteFunc(slices.Clone(p.Changes), func(c model.Change) bool { return c.Diff == "" }), byObject))
	case listsChanges(p.Result):
		gone, rest := partition(p.Changes, removes)
		all = append(all, p.changeLines(gone, p.losses), p.topicLines(), p.changeLines(rest, p.changes))
	}
	all = append(all, p.notes(notes)...)
	if p.shortened {
		all = append(all, "--verbose lists everything.\n")
	}
	return slices.DeleteFunc(all, func(section string) bool { return section == "" })
}

// afterRun is what a run leaves to know.
func (p *page) afterRun() (sections []string) {
	if p.Status == model.Undone {
		undone := p.changeLines(p.Undone, byObject)
		sections = append(sections, "Undone:\n"+cmp.Or(undone, "No object had been changed.\n")+undoLimits+"\n")
	}
	for _, archive := range written(p.Result) {
		section := "Backup: " + archive.String() + "\n  " + contents(archive) + "\n"
		if archive.Path == "" { // it is in the cluster
			section += "  To put that back: " + model.Command("refit", "restore", "--saved", archive.Name, "-n", archive.Namespace) + "\n"
		}
		sections = append(sections, Plain(section))
	}
	if notes := strings.TrimSpace(p.Notes); notes != "" {
		sections = append(sections, "NOTES:\n"+Plain(notes)+"\n")
	}
	return sections
}

// paint makes text plain, and then perhaps colours it.
func (p *page) paint(attribute color.Attribute, s string) string {
	if !p.colour {
		return Plain(s)
	}
	c := color.New(attribute)
	c.EnableColor()
	return c.Sprint(Plain(s))
}

// line makes one line of what follows a prefix of some width.
func (p *page) line(prefix int, s string) string {
	s = oneLine(s)
	short := cut(s, p.width-prefix)
	p.shortened = p.shortened || short != s
	return short + "\n"
}

// wrapped is line for what is worth several, of which the later ones get a margin.
func (p *page) wrapped(margin int, s string) string {
	rows := wrap(oneLine(s), p.width-margin-2)
	if cells.StringWidth(oneLine(s)) <= p.width-margin {
		rows = []string{oneLine(s)}
	}
	if len(rows) > p.wraps {
		rows = rows[:p.wraps]
		p.shortened = true
		rows[p.wraps-1] += " …"
	}
	return strings.Join(model.Map(rows, func(row string) string { return p.line(margin, row) }), strings.Repeat(" ", margin))
}

// names is the function of that name, for what room is left on a line.
func (p *page) names(ids []model.ObjectID, used int) string {
	some := names(ids, p.width-used)
	p.shortened = p.shortened || some != names(ids, unlimited)
	return some
}

func (p *page) topicLines() string {
	var b strings.Builder
	for _, topic := range topics(p.Result, p.verbose) {
		b.WriteString(p.paint(color.Bold, topic.title+":") + "\n")
		rows := topic.rows
		if len(rows) > p.rows {
			rows = append(rows[:p.rows-1:p.rows-1], "and "+model.Number(len(rows)-p.rows+1)+" more")
			p.shortened = true
		}
		for _, row := range rows {
			b.WriteString("  " + p.wrapped(4, row))
		}
	}
	return b.String()
}
