package report

import (
	"cmp"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// operatorRows is the table of operators, with its heading and a row for each or, if verbose, for each CRD.
func operatorRows(operators []model.Operator, verbose bool) [][]string {
	rows := [][]string{{"RELEASE", "CHART", "GROUP", "CRDS", "OBJECTS"}}
	if verbose {
		rows[0][2], rows[0][3] = "CRD", "VERSIONS"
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
		_, group, _ := strings.Cut(crd.Name, ".")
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
	total := 0
	unknown := 0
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
		for i := range row {
			row[i] = oneLine(row[i])
		}
		_, _ = w.Write([]byte(strings.Join(row, "\t") + "\n")) // a Builder cannot fail
	}
	_ = w.Flush()
	return b.String()
}

func markdownTable(rows [][]string) string {
	var b strings.Builder
	for n, row := range rows {
		for _, cell := range row {
			b.WriteString("| " + escape(cell) + " ")
		}
		b.WriteString("|\n")
		if n == 0 {
			b.WriteString(strings.Repeat("| --- ", len(row)) + "|\n")
		}
	}
	return b.String()
}
