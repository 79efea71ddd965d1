package report

import (
	"strings"
	"testing"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

func printed(t *testing.T, r model.Result, format string, colour bool) string {
	t.Helper()
	var b strings.Builder
	if err := Write(&b, &r, Style{Format: format, Colour: colour}); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

var (
	web     = model.NewID(model.Deployment, "shop", "web")
	planned = model.Result{
		Action: "upgrade", Status: model.Planned, Release: "op", Namespace: "shop", Revision: 2, Chart: "c", ChartVersion: "1.0.0", Unchanged: 1480,
		Findings: []model.Finding{{Check: "field-conflict", Severity: model.Warning, Object: web, Field: "f", Message: "One.\nTwo.", Fix: "do so."}},
		Changes:  []model.Change{{Action: "update", Object: web, Detail: "why", Diff: "-a\n+b\n"}},
	}
)

// The JSON is an interface: this text may grow, and never lose or rename a key.
func TestFormats(t *testing.T) {
	const object = `"object":{"group":"apps","kind":"Deployment","namespace":"shop","name":"web"}`
	for format, want := range map[string]string{
		"text": "Plan: upgrade release shop/op (revision 2, c 1.0.0).\n1 to update, 1,480 unchanged.\n\n" +
			"! field-conflict  Deployment shop/web\n  One.\n  Two.\n  Fix: do so.\n\n~ update  Deployment shop/web (why)\n    -a\n    +b\n",
		"markdown": "## Plan: upgrade release shop/op (revision 2, c 1.0.0).\n\n1 to update, 1,480 unchanged.\n\n### Findings\n\n" +
			"- **warning** `field-conflict` Deployment shop/web: One. Two. **Fix:** do so.\n\n<details><summary>All changes</summary>\n\n" +
			"| Action | Object | Detail |\n| --- | --- | --- |\n| update | Deployment shop/web | why |\n\n</details>\n\n" +
			"<details><summary>Diffs</summary>\n\n#### Deployment shop/web\n\n```diff\n-a\n+b\n```\n\n\n</details>\n",
		"json": `{"action":"upgrade","status":"planned","release":"op","namespace":"shop","revision":2,"chart":"c","chartVersion":"1.0.0",` +
			`"findings":[{"check":"field-conflict","severity":"warning",` + object + `,"field":"f","message":"One.\nTwo.","fix":"doso."}],` +
			`"changes":[{"action":"update",` + object + `,"detail":"why","diff":"-a\n+b\n"}],"unchanged":1480}`,
	} {
		got := printed(t, planned, format, false)
		if format == "json" {
			got = strings.Join(strings.Fields(got), "")
		}
		if got != want {
			t.Errorf("%s: got\n%s\nwant\n%s", format, got, want)
		}
	}
	if got := printed(t, planned, "text", true); !strings.Contains(got, "\x1b[32m+b\x1b[0m") {
		t.Errorf("no colour in %q", got)
	}
}

func TestTextStaysText(t *testing.T) {
	const hostile = "\x1b[2J\r\u202e<b>|[x](y)\n```\n# h"
	r := planned
	r.Status, r.Notes = model.Done, hostile
	r.Findings = []model.Finding{{Check: "kept", Severity: model.Note, Message: hostile, Fix: hostile}}
	r.Changes = []model.Change{{Action: "create", Object: model.ObjectID{Kind: "K", Name: hostile}, Detail: hostile, Diff: hostile + "\n"}}
	for _, format := range []string{"text", "markdown"} {
		if got := printed(t, r, format, false); strings.ContainsAny(got, "\x1b\r\u202e") || !strings.Contains(got, "x1b") {
			t.Errorf("%s: got %q", format, got)
		}
	}
	r.Notes, r.Chart = "", hostile
	if got := printed(t, r, "text", false); strings.Contains(got, "\n# h") {
		t.Errorf("a name starts a line of its own:\n%s", got)
	}
	r.Notes = hostile
	got := printed(t, r, "markdown", false)
	for _, want := range []string{`\<b\>\|\[x\](y) \` + "`", "````diff\n", "````text\n"} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in\n%s", want, got)
		}
	}
}

func TestPipeGetsPlainLines(t *testing.T) {
	var b strings.Builder
	progress := NewProgress(&b, false)
	progress.Show(model.Event{Message: "over in a moment", Waiting: true})
	progress.Show(model.Event{Message: "Applying\n\x1bCRDs"})
	progress.Close()
	if got := b.String(); got != "Applying \\x1bCRDs\n" {
		t.Errorf("got %q", got)
	}
}

func TestAnAdoptedCRDShowsWhatChanges(t *testing.T) {
	id := model.NewID(model.CRD, "", "widgets.a.test")
	marks := []string{"metadata.annotations.meta.helm.sh/release-name", "metadata.annotations.meta.helm.sh/release-namespace", "metadata.labels.app.kubernetes.io/managed-by"}
	for want, paths := range map[string][]string{
		"(it had no owner)\n":                    nil,
		"(it had no owner): labels.team\n":       {"metadata.labels.team", "metadata.labels.app.kubernetes.io/version"},
		"(it had no owner): spec, labels.team\n": {"metadata.labels.team", "spec"},
	} {
		r := model.Result{Action: "install", Status: model.Planned, Changes: []model.Change{{Action: "adopt", Object: id, Detail: "it had no owner"}}}
		for _, path := range append(paths, marks...) {
			r.Effects = append(r.Effects, model.Effect{Topic: model.OfField, Object: id, Name: path})
		}
		if got := printed(t, r, "text", false); !strings.HasSuffix(got, "widgets.a.test "+want) {
			t.Errorf("want %q at the end of\n%s", want, got)
		}
	}
}
