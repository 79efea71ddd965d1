package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// contents reads "It holds 1,480 Widgets, 1 Secret."
func contents(archive model.Archive) string {
	if archive.Encrypted {
		return "It is encrypted, and holds " + holdings(archive) + "."
	}
	return "It holds " + holdings(archive) + "."
}

func holdings(archive model.Archive) string {
	var counts []string
	for _, kind := range slices.Sorted(maps.Keys(archive.Objects)) {
		name, _, _ := strings.Cut(kind, ".")
		counts = append(counts, model.Count(archive.Objects[kind], name))
	}
	return cmp.Or(strings.Join(counts, ", "), "nothing")
}

// written returns the backups that a command has made, as opposed to listed.
func written(r *model.Result) []model.Archive {
	if r.Action == "backups" {
		return nil
	}
	return r.Archives
}

// restoreCommand is that for a backup in the cluster, and empty for a file.
func restoreCommand(archive model.Archive) string {
	if archive.Path != "" {
		return ""
	}
	return model.Command("refit", "restore", "--saved", archive.Name, "-n", archive.Namespace)
}

// backupRows is the table of `refit backups`, or nil.
func backupRows(r *model.Result) [][]string {
	if r.Action != "backups" || len(r.Archives) == 0 {
		return nil
	}
	rows := [][]string{{"NAMESPACE", "RELEASE", "NAME", "SIZE", "HOLDS"}}
	for _, a := range r.Archives {
		holds := holdings(a)
		if a.Incomplete {
			holds = "incomplete, and cannot be restored"
		} else if a.Encrypted {
			holds += " (encrypted)"
		}
		rows = append(rows, []string{a.Namespace, a.Release, a.Name, model.Bytes(a.Size), holds})
	}
	return rows
}

func backupsHeadline(r *model.Result) string {
	switch {
	case r.Status == model.Blocked:
		return "Blocked: nothing was changed."
	case r.Status == model.Planned:
		return "Plan: delete the backup."
	case r.Status == model.Done:
		return "Deleted the backup."
	case r.Status == model.Failed:
		return "Failed: the backup was not wholly deleted."
	case len(r.Archives) == 0:
		return "No backups."
	}
	return model.Count(len(r.Archives), "backup") + ", the oldest first."
}
