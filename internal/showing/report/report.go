// Package report prints results and progress.
package report

import (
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
var Formats = []string{"text", "json", "yaml", "markdown"}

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

var pastTense = map[string]string{
	"install": "Installed", "upgrade": "Upgraded", "move": "Moved", "rollback": "Rolled back", "uninstall": "Uninstalled", "migrate": "Migrated",
	"prepare": "Prepared", "backup": "Backed up", "restore": "Restored",
}

// headline is the one line that says how a command ended.
func headline(r *model.Result) string {
	if r.Action == "backups" {
		return backupsHeadline(r)
	}
	if line := groupHeadline(r); line != "" {
		return line
	}
	subject := map[string]string{"migrate": "stored objects", "restore": "the backup", "repair": "CRDs and releases"}[r.Action]
	if r.Release != "" {
		subject = "release " + r.Namespace + "/" + r.Release
	}
	revision := ""
	if r.Release != "" && r.Action != "uninstall" && r.Action != "prepare" {
		revision = fmt.Sprintf(" (revision %d, %s)", r.Revision, strings.TrimSuffix(r.Chart+" "+r.ChartVersion, " "+model.NoVersion))
	}
	switch {
	case r.Action == "doctor" && r.Status == model.Blocked:
		return "Something needs action."
	case r.Action == "doctor":
		return "Nothing needs action."
	case r.Action == "drift" && r.Status == model.Blocked:
		return "Unknown: " + subject + " could not be compared in full."
	case r.Action == "drift" && r.Status == model.Planned:
		return "Drift: the cluster differs from " + subject + revision + "."
	case r.Action == "drift":
		return "No changes: nothing has drifted from " + subject + revision + "."
	case r.Action == "check" && r.Status == model.Blocked:
		return "Blocked: this change must not be applied as it is."
	case r.Action == "check":
		return "Checked: nothing blocks this change."
	case r.Status == model.Blocked:
		return "Blocked: nothing was changed."
	case r.Status == model.Unchanged && r.Release == "":
		return "No changes: there is nothing to " + r.Action + "."
	case r.Status == model.Unchanged && r.Action == "uninstall":
		return "No changes: " + subject + " does not exist."
	case r.Status == model.Unchanged && r.Action == "prepare":
		return "No changes: " + subject + " is ready for Helm."
	case r.Status == model.Unchanged:
		return "No changes: " + subject + " is up to date" + revision + "."
	case r.Status == model.Planned:
		return "Plan: " + strings.Replace(r.Action, "rollback", "roll back", 1) + " " + subject + revision + "."
	case r.Status == model.Undone:
		return "Failed: the " + r.Action + " of " + subject + " was undone."
	case r.Status == model.Failed:
		return "Failed: the " + r.Action + " of " + subject + " did not finish."
	}
	return pastTense[r.Action] + " " + subject + revision + "."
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

// tally reads "2 to create, 1 hook to run, 14 unchanged."
func tally(r *model.Result) string {
	var parts []string
	for _, a := range actions {
		n := 0
		for _, c := range r.Changes {
			if c.Action == a.name {
				n++
			}
		}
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
	return r.Status == model.Planned || r.Status == model.Done || r.Action == "doctor" || r.Action == "drift" ||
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
