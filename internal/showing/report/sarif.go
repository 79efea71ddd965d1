package report

import (
	"io"
	"net/url"
	"strings"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"

	"github.com/refit-k8s/refit/internal/deciding/checks"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/showing/plain"
)

var levels = map[model.Severity]string{model.Blocker: "error", model.Warning: "warning", model.Note: "note"}

// writeSARIF puts each finding on its line, for a forge's code scanning.
func writeSARIF(w io.Writer, r *model.Result) error {
	run := sarif.NewRunWithInformationURI("refit", "https://github.com/refit-k8s/refit")
	run.Results = []*sarif.Result{} // none says that the check did not run
	for _, f := range r.Findings {
		c, _ := checks.Named(f.Check) // every finding is of a listed check
		run.AddRule(f.Check).WithDescription(c.Summary).WithMarkdownHelp(c.Doc)
		text := f.Message
		if f.Object.Name != "" {
			text = f.Object.String() + ": " + text
		}
		if f.Fix != "" {
			text += "\nFix: " + f.Fix
		}
		// In SARIF's messages, brackets make links and braces placeholders.
		text = strings.NewReplacer("[", `\[`, "]", `\]`, "{", "{{", "}", "}}").Replace(Plain(text))
		result := run.CreateResultForRule(f.Check).WithLevel(levels[f.Severity]).WithMessage(sarif.NewTextMessage(text))
		if f.File == "" && len(r.Units) > 0 { // GitHub refuses a result with no place
			f.File = r.Units[0].File
		}
		if f.File != "" {
			file := sarif.NewSimpleArtifactLocation((&url.URL{Path: f.File}).String())
			line := max(1, f.Line)
			result.AddLocation(sarif.NewLocationWithPhysicalLocation(sarif.NewPhysicalLocation().WithArtifactLocation(file).WithRegion(sarif.NewSimpleRegion(line, line))))
		}
	}
	return sarif.NewReport().AddRun(run).PrettyWrite(plain.NewJSONWriter(w))
}
