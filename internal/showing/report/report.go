// Package report prints results and progress.
package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/showing/plain"
)

// Formats are the values of --output.
var Formats = []string{"text", "json", "yaml", "markdown", "sarif"}

// Style says how a result is printed. JSON and YAML are always complete.
type Style struct {
	Format  string // one of the Formats; text if it is empty
	Colour  bool   // only text is coloured
	Verbose bool   // everything, in place of a summary
	Columns int    // of the terminal, or 0
	// PlanShown says that the user has just seen the plan, so text leaves it out.
	PlanShown bool
}

// Write prints a result.
func Write(w io.Writer, r *model.Result, style Style) error {
	var out string
	switch style.Format {
	case "json":
		encoder := json.NewEncoder(plain.NewJSONWriter(w))
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		return encoder.Encode(r)
	case "yaml":
		data, err := yaml.Marshal(r)
		if err != nil {
			return err
		}
		out = plain.YAML("---\n" + string(data))
	case "markdown":
		out = markdown(r, style.Verbose)
	case "sarif":
		return writeSARIF(w, r)
	default:
		out = text(r, style)
	}
	_, err := io.WriteString(w, out)
	return err
}

// Plain makes text from charts and clusters safe for a terminal: control
// characters other than line breaks and tabs are spelt out.
func Plain(s string) string {
	var b strings.Builder
	for _, r := range s {
		if plain.IsControl(r) {
			b.WriteString(plain.Spell(r))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// oneLine is Plain for text that must not start a line of its own.
func oneLine(s string) string { return strings.Join(strings.Fields(Plain(s)), " ") }

// headlines has the words for each action and status. "" stands for any other.
var headlines = map[string]map[model.Status]string{
	"": {
		model.Blocked:   "Blocked: nothing was changed.",
		model.Unchanged: "No changes: {subject} is up to date{revision}.",
		model.Planned:   "Plan: {action} {subject}{revision}.",
		model.Undone:    "Failed: the {action} of {subject} was undone.",
		model.Failed:    "Failed: the {action} of {subject} did not finish.",
	},
	"install":   {model.Done: "Installed {subject}{revision}."},
	"upgrade":   {model.Done: "Upgraded {subject}{revision}."},
	"move":      {model.Done: "Moved {subject}{revision}."},
	"rollback":  {model.Done: "Rolled back {subject}{revision}.", model.Planned: "Plan: roll back {subject}{revision}."},
	"uninstall": {model.Done: "Uninstalled {subject}.", model.Unchanged: "No changes: {subject} does not exist."},
	"prepare":   {model.Done: "Prepared {subject}.", model.Unchanged: "No changes: {subject} is ready for Helm."},
	"migrate":   {model.Done: "Migrated {subject}{revision}."},
	"restore":   {model.Done: "Restored {subject}{revision}."},
	"backup":    {model.Done: "Backed up {subject}{revision}.", model.Planned: "Plan: back up {subject}{revision}."},
	"repair":    {model.Done: "Repaired {subject}."},
	"purge":     {model.Done: "Purged {subject}.", model.Unchanged: "No changes: there is nothing of {subject} to purge."},
	"guard":     {model.Done: "Guarded: " + refuses + "{subject}.", model.Unchanged: "No changes: " + refuses + "{subject}."},
	"guards":    {model.Blocked: "Something needs action."},
	"doctor":    {model.Blocked: "Something needs action.", "": "Nothing needs action."},
	"check":     {model.Blocked: "Blocked: this change must not be applied as it is.", "": "Checked: nothing blocks this change."},
	"backups":   {model.Done: "Deleted the backup.", model.Planned: "Plan: delete the backup.", model.Failed: "Failed: the backup was not wholly deleted."},
	"unguard": {
		model.Done:      "Lifted the guard of {subject}.",
		model.Planned:   "Plan: lift the guard of {subject}.",
		model.Unchanged: "No changes: there is no guard of {subject}.",
		model.Failed:    "Failed: the lifting of the guard of {subject} did not finish.",
	},
	"drift": {
		model.Blocked: "Unknown: {subject} could not be compared in full.",
		model.Planned: "Drift: the cluster differs from {subject}{revision}.",
		"":            "No changes: nothing has drifted from {subject}{revision}.",
	},
}

const refuses = "the API server refuses to delete the CRDs of "

// headline is the one line that says how a command ended.
func headline(r *model.Result) string {
	line := cmp.Or(headlines[r.Action][r.Status], headlines[r.Action][""])
	switch {
	case len(r.Units) > 0 && r.Status == model.Blocked:
		return "Blocked: this change must not be merged as it is."
	case line != "" || r.Status == model.Blocked:
	case r.Action == "outdated":
		return outdatedHeadline(r.Releases)
	case r.Action == "backups" && len(r.Archives) == 0:
		return "No backups."
	case r.Action == "backups":
		return model.Count(len(r.Archives), "backup") + ", the oldest first."
	case r.Action == "guards" && len(r.Guards) == 0:
		return "No API group is guarded."
	case r.Action == "guards":
		return "The API server refuses to delete the CRDs of " + model.Count(len(r.Guards), "API group") + "."
	case r.Status == model.Unchanged && r.Release == "":
		return "No changes: there is nothing to " + r.Action + "."
	}
	subject := cmp.Or(strings.Join(r.APIGroups, ", "), map[string]string{"migrate": "stored objects", "restore": "the backup", "repair": "CRDs and releases"}[r.Action])
	if r.Release != "" {
		subject = "release " + r.Namespace + "/" + r.Release
	}
	revision := ""
	if r.Release != "" && r.Action != "uninstall" && r.Action != "prepare" {
		version := r.ChartVersion
		if r.InstalledVersion != "" && r.Status == model.Planned {
			version = r.InstalledVersion + " → " + version
		}
		revision = fmt.Sprintf(" (revision %d, %s)", r.Revision, strings.TrimSuffix(r.Chart+" "+version, " "+model.NoVersion))
	}
	return strings.NewReplacer("{action}", r.Action, "{subject}", subject, "{revision}", revision).Replace(cmp.Or(line, headlines[""][r.Status]))
}

// action is how one kind of change reads.
type action struct{ name, done, sign string }

var actions = []action{
	{"create", "created", "+"}, {"update", "updated", "~"}, {"adopt", "adopted", "~"}, {"replace", "replaced", "±"},
	{"migrate", "migrated", "»"}, {"delete", "deleted", "-"}, {"hook", "run", "!"},
}

// word names an action. Drift has happened, so it reads as a state.
func word(r *model.Result, action string) string {
	if r.Action != "drift" {
		return action
	}
	return map[string]string{"create": "missing", "update": "changed"}[action]
}

// countChanges reads "2 to create, 1 hook to run, 14 unchanged."
func countChanges(r *model.Result) string {
	var parts []string
	counts := map[string]int{}
	for _, c := range r.Changes {
		counts[c.Action]++
	}
	for _, a := range actions {
		n := counts[a.name]
		count := model.Number(n)
		pending := a.name
		if a.name == "hook" {
			count = model.Count(n, "hook")
			pending = "run"
		}
		switch {
		case n == 0:
		case r.Action == "drift":
			parts = append(parts, count+" "+word(r, a.name))
		case r.Status == model.Done || r.Action == "doctor":
			parts = append(parts, count+" "+a.done)
		default:
			parts = append(parts, count+" to "+pending)
		}
	}
	if len(parts) == 0 {
		return ""
	}
	if r.Unchanged > 0 {
		parts = append(parts, model.Number(r.Unchanged)+" unchanged")
	}
	return strings.Join(parts, ", ") + "."
}

// listsChanges reports whether the planned changes are what happened, or what would.
func listsChanges(r *model.Result) bool {
	return r.Status == model.Planned || r.Status == model.Done || r.Action == "doctor" || r.Action == "drift" || len(r.Units) > 0 ||
		r.Status == model.Blocked && r.Findings[0].Check == check.Unconfirmed.Name ||
		r.Status == model.Blocked && hasDiffs(r)
}

func hasDiffs(r *model.Result) bool {
	return slices.ContainsFunc(r.Changes, func(c model.Change) bool { return c.Diff != "" })
}

// ran reports whether the result is that of a run, and not of a plan or a diagnosis.
func ran(r *model.Result) bool {
	return r.Action != "doctor" && slices.Contains([]model.Status{model.Done, model.Undone, model.Failed}, r.Status)
}

const undoLimits = "CRDs stay as the run left them, and only a chart's rollback hooks reverse what its other hooks did."
