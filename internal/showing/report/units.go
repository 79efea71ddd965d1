package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/refit-k8s/refit/internal/deciding/merge"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// concerned returns the units that a change concerns.
func concerned(r *model.Result) []model.Unit {
	return slices.DeleteFunc(slices.Clone(r.Units), func(u model.Unit) bool { return u.Action == "" })
}

// countUnits reads "It concerns 2 of 15 units.", and is empty for a result that is not a repository's.
func countUnits(r *model.Result) string {
	if len(r.Units) == 0 {
		return ""
	}
	return fmt.Sprintf("It concerns %s of %s.", model.Number(len(concerned(r))), model.Count(len(r.Units), "unit"))
}

func position(file string, line int) string {
	if line == 0 {
		return file
	}
	return fmt.Sprintf("%s:%d", file, line)
}

// place reads "apps/shop.yaml:12, HelmRelease shop/web". Notes have none, so that equal ones of many units are one.
func place(f model.Finding) string {
	if f.Unit == "" || f.Severity == model.Note {
		return ""
	}
	if f.Unit == f.Object.String() {
		return position(f.File, f.Line)
	}
	return strings.TrimPrefix(position(f.File, f.Line)+", "+f.Unit, ", ")
}

func unitRows(r *model.Result) (rows [][]string) {
	for _, u := range concerned(r) {
		rows = append(rows, []string{u.Action, u.Name, u.Detail, position(u.File, u.Line)})
	}
	if len(rows) == 0 {
		return nil
	}
	return append([][]string{{"Action", "Unit", "Chart", "File"}}, rows...)
}

func (p *page) unitLines() string {
	var b strings.Builder
	units := concerned(p.Result)
	for i, u := range units {
		if i >= max(p.rows, 8) {
			p.shortened = true
			return b.String() + "and " + model.Count(len(units)-i, "more unit") + "\n"
		}
		line := strings.TrimSuffix(u.Name+": "+u.Detail, ": ")
		if u.File != "" {
			line += " (" + position(u.File, u.Line) + ")"
		}
		fmt.Fprintf(&b, "%-9s %s", u.Action, p.wrapped(10, line))
	}
	return b.String()
}

// allowHint says, once for a repository, how a pull request can accept its own blockers.
func allowHint(r *model.Result) string {
	if len(r.Units) == 0 || !slices.ContainsFunc(r.Findings, func(f model.Finding) bool { return f.Severity == model.Blocker && strings.Contains(f.Fix, "--allow") }) {
		return ""
	}
	return "What --allow takes can also go into the annotation " + merge.AllowAnnotation + " of the unit or, if that is removed, of the one above it."
}
