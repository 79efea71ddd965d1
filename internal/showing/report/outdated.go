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
		later := model.Map(o.Stops, func(stop string) string { return marked(o, stop) })
		now := "-"
		if len(later) > 0 && later[0] == o.Stops[0] {
			now = later[0]
			later = later[1:]
		}
		var then []string
		if len(later) > 0 {
			then = append(then, strings.Join(later, ", then "))
		}
		if o.Blocked != "" {
			checks := distinct(o.Blockers, func(f model.Finding) string { return f.Check })
			then = append(then, o.Blocked+" is blocked: "+strings.Join(checks, ", "))
		}
		rows = append(rows, []string{o.Namespace, o.Release, o.Chart, o.Installed, now, cmp.Or(o.Newest, "?"), cmp.Or(strings.Join(then, "; "), "-")})
	}
	return rows
}

// marked names a stop with what keeps it from being simply safe.
func marked(o model.Outlook, stop string) string {
	switch {
	case slices.Contains(o.OneWay, stop):
		return stop + " (one-way)"
	case len(o.Migrate[stop]) > 0:
		return stop + " (migrate first)"
	}
	return stop
}

// outlookReasons say what the table has no room for.
func outlookReasons(releases []model.Outlook, verbose bool) (lines []string) {
	for _, o := range releases {
		name := o.Namespace + "/" + o.Release
		if o.Unknown != "" {
			lines = append(lines, name+" is unknown: "+strings.TrimSuffix(o.Unknown, ".")+".")
		}
		for _, stop := range o.Stops {
			if slices.Contains(o.OneWay, stop) {
				lines = append(lines, name+" at "+stop+": The API version that objects are stored in stops being served, and no rollback brings it back.")
			}
			if crds := o.Migrate[stop]; len(crds) > 0 {
				lines = append(lines, name+" at "+stop+": A stored version goes, so first run: "+model.Command(append([]string{"refit", "migrate"}, crds...)...))
			}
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
