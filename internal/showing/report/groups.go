package report

import (
	"strings"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// groupHeadline is that of a command that goes by API groups, or "" for any other.
func groupHeadline(r *model.Result) string {
	groups := strings.Join(r.APIGroups, ", ")
	switch {
	case r.Action == "guards" && r.Status == model.Blocked:
		return "Something needs action."
	case r.Action == "guards" && len(r.Guards) == 0:
		return "No API group is guarded."
	case r.Action == "guards":
		return "The API server refuses to delete the CRDs of " + model.Count(len(r.Guards), "API group") + "."
	case groups == "" || r.Status == model.Blocked:
		return ""
	case r.Status == model.Failed:
		return "Failed: the " + strings.Replace(r.Action, "unguard", "lifting of the guard", 1) + " of " + groups + " did not finish."
	}
	words := groupWords[r.Action]
	return strings.Replace(map[model.Status]string{model.Planned: words.planned, model.Unchanged: words.unchanged, model.Done: words.done}[r.Status], "GROUPS", groups, 1)
}

var groupWords = map[string]struct{ planned, unchanged, done string }{
	"guard":   {"Plan: guard GROUPS.", "No changes: the API server refuses to delete the CRDs of GROUPS.", "Guarded: the API server refuses to delete the CRDs of GROUPS."},
	"unguard": {"Plan: lift the guard of GROUPS.", "No changes: there is no guard of GROUPS.", "Lifted the guard of GROUPS."},
	"purge":   {"Plan: purge GROUPS.", "No changes: there is nothing of GROUPS to purge.", "Purged GROUPS."},
	"backup":  {planned: "Plan: back up GROUPS.", done: "Backed up GROUPS."},
}

// guardLines read "Guarded: cert-manager.io (6 CRDs)".
func guardLines(guards []model.GuardedGroup) (lines []string) {
	for _, g := range guards {
		lines = append(lines, "Guarded: "+oneLine(g.Group)+" ("+model.Count(len(g.CRDs), "CRD")+")")
	}
	return lines
}

func textGuards(guards []model.GuardedGroup) string {
	return strings.Join(guardLines(guards), "\n") + "\n"
}

func markdownGuards(guards []model.GuardedGroup) (list string) {
	for _, line := range guardLines(guards) {
		list += "- " + escape(line) + "\n"
	}
	return list
}
