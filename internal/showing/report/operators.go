package report

import (
	"cmp"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// operatorRows is the table of operators, with its heading and a row for each CRD.
func operatorRows(operators []model.Operator) [][]string {
	rows := [][]string{{"RELEASE", "CHART", "CRD", "VERSIONS", "OBJECTS"}}
	for _, op := range operators {
		owner := []string{cmp.Or(op.Release, op.Owner, "-"), cmp.Or(strings.TrimSpace(op.Chart+" "+op.ChartVersion), "-")}
		for _, crd := range op.CRDs {
			objects := "?"
			if crd.Objects != nil {
				objects = model.Number(*crd.Objects)
			}
			rows = append(rows, slices.Concat(owner, []string{crd.Name, strings.Join(crd.Versions, ","), objects}))
			owner = []string{"", ""}
		}
	}
	return rows
}

func textOperators(operators []model.Operator) string {
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	for _, row := range operatorRows(operators) {
		for i := range row {
			row[i] = oneLine(row[i])
		}
		_, _ = w.Write([]byte(strings.Join(row, "\t") + "\n")) // a Builder cannot fail
	}
	_ = w.Flush()
	return b.String()
}

func markdownOperators(operators []model.Operator) string {
	var b strings.Builder
	for n, row := range operatorRows(operators) {
		for _, cell := range row {
			b.WriteString("| " + escape(cell) + " ")
		}
		if b.WriteString("|\n"); n == 0 {
			b.WriteString(strings.Repeat("| --- ", len(row)) + "|\n")
		}
	}
	return b.String()
}
