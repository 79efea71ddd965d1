package crdchange

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/review"
)

func object(t *testing.T, text string) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(text), obj); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return obj
}

// definition reads "v1* size, v2- size colour | webhook": the versions and their fields.
// A star marks the storage version, and a dash one that is not served.
func definition(t *testing.T, text string) *unstructured.Unstructured {
	fields := map[string]string{"size": "size: {type: integer}", "small": "size: {type: integer, maximum: 5}", "colour": "colour: {type: string}", "status": "status: {type: string}"}
	text, webhook := strings.CutSuffix(text, " | webhook")
	var versions []string
	for version := range strings.SplitSeq(text, ",") {
		words := strings.Fields(version)
		var properties []string
		for _, word := range words[1:] {
			properties = append(properties, fields[word])
		}
		versions = append(versions, fmt.Sprintf("{name: %s, storage: %t, served: %t, schema: {openAPIV3Schema: {type: object, properties: {%s}}}}",
			strings.Trim(words[0], "*-"), strings.Contains(words[0], "*"), !strings.Contains(words[0], "-"), strings.Join(properties, ", ")))
	}
	conversion := "{strategy: None}"
	if webhook {
		conversion = "{strategy: Webhook, webhook: {clientConfig: {service: {namespace: ns, name: web}}}}"
	}
	return object(t, fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.a.test},
		spec: {group: a.test, scope: Namespaced, names: {kind: Widget, plural: widgets}, conversion: %s, versions: [%s]}}`, conversion, strings.Join(versions, ", ")))
}

func TestAssess(t *testing.T) {
	const down = "conversion webhook for a.test/v1, Kind=Widget failed"
	for name, c := range map[string]struct {
		live, next string
		// widget has the fields of the one object, if there is one. failure is the error of every listing.
		widget, failure string
		findings        string
		route           Route
		backUp          bool
	}{
		"a new field needs no listing": {live: "v1* size", next: "v1* size colour", failure: "no"},
		"an unused field goes":         {live: "v1* size colour", next: "v1* size", widget: "size: 1", findings: "note schema-change"},
		"a used field goes":            {live: "v1* size colour", next: "v1* size", widget: "colour: red", findings: "blocker field-in-use", backUp: true},
		"the status goes":              {live: "v1* status", next: "v1*", widget: "status: fine", findings: "warning field-in-use", backUp: true},
		"a limit is met":               {live: "v1* size", next: "v1* small", widget: "size: 5", findings: "note schema-change"},
		"a limit is broken":            {live: "v1* size", next: "v1* small", widget: "size: 6", findings: "blocker object-invalid", backUp: true},
		"an old fault stays":           {live: "v1* small colour", next: "v1* small", widget: "size: 6", findings: "note schema-change"},
		"another version narrows":      {live: "v1* size, v2 size", next: "v1* size, v2 small", widget: "size: 6", findings: "blocker object-invalid", backUp: true},
		"storage moves to less":        {live: "v1* colour", next: "v1 colour, v2*", widget: "colour: red", findings: "blocker field-in-use", backUp: true},
		"a webhook moves it":           {live: "v1* colour", next: "v1 colour, v2* | webhook", widget: "colour: red", findings: "note schema-change"},
		"the objects are unreadable":   {live: "v1* size", next: "v1* small", failure: "no", findings: "blocker unreadable", backUp: true},
		"no version is served":         {live: "v1*- size", next: "v1* small", findings: "blocker unreadable", backUp: true},
		"a version stops being served": {live: "v1, v2*", next: "v1-, v2*", failure: "no", findings: "warning version-unserved"},
		"a downgrade":                  {live: "v1, v2*", next: "v1*", findings: "blocker downgrade, warning version-unserved", route: AtCommit},

		"a stored version goes": {live: "v1* size", next: "v2* size", widget: "size: 1", findings: "warning version-unserved", route: AtCommit, backUp: true},
		"a migration makes one invalid": {
			live: "v1* size", next: "v2* small", widget: "size: 6", findings: "blocker object-invalid, warning version-unserved", route: AtCommit, backUp: true,
		},
		"the old webhook converts": {
			live: "v1* colour, v2 size | webhook", next: "v2* size", widget: "size: 1", findings: "note schema-change, warning version-unserved", route: BeforeChange, backUp: true,
		},
		"the old webhook is down": {
			live: "v1*, v2 | webhook", next: "v2*", failure: down, findings: "blocker conversion-down, warning version-unserved", route: BeforeChange, backUp: true,
		},
		"the new webhook converts": {live: "v1*", next: "v2* | webhook", widget: "size: 1", findings: "warning version-unserved", route: ByNewWebhook, backUp: true},
		"no webhook knows both": {
			live: "v1*, v2 | webhook", next: "v3*", widget: "size: 1", findings: "blocker version-gap, warning version-unserved", route: AtCommit, backUp: true,
		},
		"an unserved version is no way across": {
			live: "v1 size, v2* size | webhook", next: "v2- size, v3* size", widget: "size: 1", findings: "blocker version-gap, warning version-unserved", backUp: true,
		},
		"a served one is":     {live: "v1 size, v2* size | webhook", next: "v2 size, v3* size", widget: "size: 1", findings: "warning version-unserved"},
		"no object needs one": {live: "v1 size, v2* size | webhook", next: "v2- size, v3* size", findings: "warning version-unserved"},

		"one version loses its webhook":          {live: "v1* size | webhook", next: "v1* size", failure: down},
		"one version gains a webhook":            {live: "v1* size", next: "v1* size | webhook", failure: down},
		"one version with a webhook is replaced": {live: "v1* size | webhook", next: "v2* size", widget: "size: 1", findings: "warning version-unserved", route: AtCommit, backUp: true},
	} {
		t.Run(name, func(t *testing.T) {
			ask := func(questions ...facts.Question) {
				for _, question := range questions {
					question.Fail(nil)
					switch q := question.(type) {
					case *facts.OneServer:
						q.Value = true
					case *facts.Scan:
						if c.failure != "" {
							q.Fail(errors.New(c.failure))
						} else if c.widget != "" {
							q.Visit(object(t, fmt.Sprintf("{apiVersion: a.test/%s, kind: Widget, metadata: {name: w}, %s}", q.Version, c.widget)))
						}
					}
				}
			}
			a := Assessor{Cluster: facts.Cluster{Catalog: &model.Catalog{}, Ask: ask}, Report: &review.Report{}}
			write := model.Write{Live: definition(t, c.live), Object: definition(t, c.next)}
			next, err := crd.Parse(write.Object)
			if err != nil {
				t.Fatal(err)
			}
			change, err := Parse(write, next)
			if err != nil {
				t.Fatal(err)
			}
			change, blocker := a.Compare(change, false)
			verdict := a.Assess([]Change{change})[0]
			var findings []string
			for _, f := range a.Findings() {
				findings = append(findings, fmt.Sprint(f.Severity, " ", f.Check))
			}
			got := strings.Join(slices.Compact(slices.Sorted(slices.Values(findings))), ", ")
			if blocker != nil || got != c.findings || change.Route != c.route || verdict.BackUp != c.backUp {
				t.Errorf("got %q, route %d, backup %t; want %q, route %d, backup %t", got, change.Route, verdict.BackUp, c.findings, c.route, c.backUp)
			}
		})
	}
}
