package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

func outdatedHeadline(releases []model.Outlook) string {
	behind := slices.DeleteFunc(slices.Clone(releases), func(o model.Outlook) bool { return o.Newest == "" || o.Newest == o.Installed })
	unknown := slices.DeleteFunc(slices.Clone(releases), func(o model.Outlook) bool { return o.Unknown == "" })
	line := "Outdated: " + model.Number(len(behind)) + " of " + model.Count(len(releases), "release")
	if len(unknown) > 0 {
		line += ", and " + model.Number(len(unknown)) + " unknown"
	}
	return line + "."
}

// outlookRows is the table of `refit outdated`, or nil.
func outlookRows(releases []model.Outlook) [][]string {
	if len(releases) == 0 {
		return nil
	}
	rows := [][]string{{"NAMESPACE", "RELEASE", "CHART", "INSTALLED", "SAFE NOW", "NEWEST", "THEN"}}
	for _, o := range releases {
		var then []string
		if len(o.Stops) > 1 {
			then = append(then, strings.Join(o.Stops[1:], ", then "))
		}
		if o.Blocked != "" {
			checks := distinct(o.Blockers, func(f model.Finding) string { return f.Check })
			then = append(then, o.Blocked+" is blocked: "+strings.Join(checks, ", "))
		}
		rows = append(rows, []string{o.Namespace, o.Release, o.Chart, o.Installed, cmp.Or(cmp.Or(o.Stops...), "-"), cmp.Or(o.Newest, "?"), cmp.Or(strings.Join(then, "; "), "-")})
	}
	return rows
}

// outlookReasons say what the table has no room for.
func outlookReasons(releases []model.Outlook, verbose bool) (lines []string) {
	for _, o := range releases {
		name := o.Namespace + "/" + o.Release
		if o.Unknown != "" {
			lines = append(lines, name+" is unknown: "+strings.TrimSuffix(o.Unknown, ".")+".")
		}
		for i, f := range o.Blockers {
			if i > 0 && !verbose {
				lines[len(lines)-1] += " --verbose lists " + model.Count(len(o.Blockers)-1, "more blocker") + "."
				break
			}
			subject := name + " at " + o.Blocked
			if f.Object.Name != "" {
				subject += ", " + f.Object.String()
			}
			lines = append(lines, subject+": "+f.Message)
		}
	}
	return model.Map(lines, oneLine)
}
