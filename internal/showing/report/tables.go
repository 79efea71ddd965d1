package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// operatorRows is the table of operators, with its heading and a row for each or, if verbose, for each CRD.
func operatorRows(operators []model.Operator, verbose bool) [][]string {
	if len(operators) == 0 {
		return nil
	}
	rows := [][]string{{"RELEASE", "CHART", "GROUP", "CRDS", "OBJECTS"}}
	if verbose {
		rows[0] = []string{"RELEASE", "CHART", "CRD", "VERSIONS", "OBJECTS"}
	}
	for _, op := range operators {
		owner := []string{cmp.Or(op.Release, op.Owner, "-"), cmp.Or(strings.TrimSpace(op.Chart+" "+op.ChartVersion), "-")}
		if !verbose {
			rows = append(rows, append(owner, mainGroup(op.CRDs), model.Number(len(op.CRDs)), objectCount(op.CRDs...)))
			continue
		}
		for _, crd := range op.CRDs {
			rows = append(rows, slices.Concat(owner, []string{crd.Name, strings.Join(crd.Versions, ","), objectCount(crd)}))
			owner = []string{"", ""}
		}
	}
	return rows
}

// mainGroup reads "cert-manager.io +1": the API group with the most CRDs, and how many others there are.
func mainGroup(crds []model.Definition) (most string) {
	counts := map[string]int{}
	for _, crd := range crds {
		group := model.GroupOf(crd.Name)
		counts[group]++
		if counts[group] > counts[most] {
			most = group
		}
	}
	if len(counts) > 1 {
		return most + " +" + model.Number(len(counts)-1)
	}
	return most
}

// objectCount reads "12", "?", or "12+?" if only some could be counted.
func objectCount(crds ...model.Definition) string {
	var total, unknown int
	for _, crd := range crds {
		if crd.Objects == nil {
			unknown++
		} else {
			total += *crd.Objects
		}
	}
	switch unknown {
	case 0:
		return model.Number(total)
	case len(crds):
		return "?"
	}
	return model.Number(total) + "+?"
}

func textTable(rows [][]string) string {
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		_, _ = w.Write([]byte(strings.Join(model.Map(row, oneLine), "\t") + "\n")) // a Builder cannot fail
	}
	_ = w.Flush()
	return b.String()
}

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

// guardLine reads "Guarded: cert-manager.io (6 CRDs)".
func guardLine(g model.GuardedGroup) string {
	return "Guarded: " + oneLine(g.Group) + " (" + model.Count(len(g.CRDs), "CRD") + ")\n"
}
